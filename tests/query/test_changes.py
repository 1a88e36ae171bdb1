"""Each change of a period: edges that came and went, and runs that failed."""

import csv
import random
from datetime import datetime

import pytest

from lineway.query import all_changes, edge_history
from tests.support.events import at, column, event, fqn, mapped, schema, table, under
from tests.support.reading import short


def listed(api, route, start, end, **params):
    return api.every(f"/changes/{route}", "changes", **{"from": at(start), "to": at(end)}, **params)


def hour(change):
    return (datetime.fromisoformat(change["at"]) - datetime.fromisoformat(at(0))).total_seconds() / 3600


def test_a_wrong_source_that_was_put_right_shows_both_changes(api):
    sources = {0: "right", 7: "wrong", 12: "right", 13: "right"}
    api.send(*(event([source], ["daily"], job="daily", hour=time) for time, source in sources.items()))
    expected = [(7, "added", "wrong"), (7, "removed", "right"), (12, "added", "right"), (12, "removed", "wrong")]
    for params in ({}, {"limit": 1}, {"asset": fqn("daily"), "downstream": 0}):
        found = [(hour(each), each["change"], short(each["source"])) for each in listed(api, "edges", 1, 24, **params)]
        assert sorted(found) == expected
        assert [time for time, *_ in found] == [12, 12, 7, 7]
    assert listed(api, "edges", 1, 24, asset=fqn("daily"), upstream=0) == listed(api, "edges", 12, 24) == []
    assert len(listed(api, "edges", 1, 24, asset=fqn("wrong"), upstream=0)) == 2


def random_runs(chance, name, first):
    """Two jobs of one pipeline write a table. Their runs overlap, fail, and change their sources and columns."""
    for began in range(first, first + 10):
        sources = [table(f"{name}_{each}") for each in chance.sample("abc", chance.randint(1, 2))]
        target = mapped(table(name), {"x": [column(each, chance.choice("ppq")) for each in sources]})
        run = {"job": f"{name}_{chance.choice('iij')}", "run": f"{name}-{began}"}
        run["run_facets"] = under(name, f"{name}-dag-{began - chance.choice([0, 0, 1])}")
        ending = chance.choice(["COMPLETE"] * 3 + ["FAIL"])
        yield event(sources, [target], "START", hour=began, **run)
        yield event(sources, [target], ending, hour=began + chance.choice([0, 0, 0.5, 1.5]), **run)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_the_changes_are_the_differences_between_the_graphs_of_each_moment(api, seed):
    first = -100 * (seed + 1)
    api.send(*random_runs(random.Random(seed), f"random{seed}", first))
    moments = [first + step / 2 for step in range(3, 24)]
    expected = [
        change | {"at": time}
        for time in moments
        for change in api.get("/changes", **{"from": at(time - 0.5), "to": at(time)})["changes"]
    ]
    found = [each | {"at": hour(each)} for each in listed(api, "edges", first + 1, moments[-1], limit=4)]
    assert found == expected[::-1] != []


def test_the_history_has_no_gap_where_one_batch_of_variants_ends(api, monkeypatch):
    monkeypatch.setattr(edge_history, "_UNITS_AT_ONCE", 2)
    began = [4001, 4002, 4002, 4002, 4002, 4002, 4003, 4004]
    api.send(
        *(event([f"batch_in{n}"], [f"batch_out{n}"], job=f"batch{n}", hour=time) for n, time in enumerate(began)),
        *(event(["batch_in0"], job=f"only_reads{n}", hour=4005 + n) for n in range(3)),
    )
    whole = listed(api, "edges", 4000, 4010)
    assert list(map(hour, whole)) == began[::-1]
    assert listed(api, "edges", 4000, 4010, limit=1) == listed(api, "edges", 4000, 4010, limit=3) == whole


def test_failed_runs_are_those_of_the_period_newest_first_and_a_step_stands_in_for_a_run_that_goes_on(api):
    crash = {"errorMessage": {"message": "Out of disk"}}
    api.send(
        *(event(kind="FAIL", job=f"a_old{number}", hour=1900) for number in range(7)),
        event(["in"], ["rerun"], "FAIL", job="rerun", hour=2001, run_facets=crash),
        event(["in"], ["rerun"], job="rerun", hour=2002),
        event(kind="START", job="overnight", run="overnight", hour=1999),
        event(kind="ABORT", job="overnight", run="overnight", hour=2003),
        event(kind="START", job="stream", run="stream", hour=1900),
        event(kind="FAIL", job="batch", hour=2004, run_facets=under("stream", "stream") | crash),
        event(kind="FAIL", job="task", hour=2005, run_facets=under("dag", "dag-2006") | crash),
        event(job="dag", hour=2006),
        event(kind="FAIL", job="later", hour=2030),
    )
    found = listed(api, "failed", 2000, 2024, limit=2)
    assert [(hour(each), each["run"]["job"], each["succeededSince"]) for each in found] == [
        (2006, "dag", False),
        (2004, "batch", False),
        (2003, "overnight", False),
        (2001, "rerun", True),
    ]
    assert (found[0]["failedStep"]["job"], found[0]["failedStep"]["error"]) == ("task", "Out of disk")
    assert [each["run"]["job"] for each in listed(api, "failed", 2000, 2005.5, limit=1)][:2] == ["task", "batch"]
    assert [each["run"]["job"] for each in listed(api, "failed", 2000, 2024, asset=fqn("in"))] == ["rerun"]
    assert listed(api, "failed", 2000, 2024, asset=fqn("in"), downstream=0) == []


def test_a_document_holds_every_kind_of_change_or_is_refused(api, monkeypatch):
    api.send(
        event(["doc_in"], [table("doc", schema=schema("a"))], job="doc", hour=3000),
        event(["doc_in"], [table("doc", schema=schema("b"))], job="doc", hour=3001),
        event(kind="FAIL", job="doc", hour=3002, run_facets={"errorMessage": {"message": "=1+1"}}),
    )
    period = {"from": at(2999), "to": at(3003)}
    text = api.lineway.http.get("/api/v1/changes/all", params=period | {"format": "csv"}).text
    assert [(row["Change"], row["Asset"], row["Detail"]) for row in csv.DictReader(text.splitlines())] == [
        ("run failed", "", "'=1+1"),
        ("columns changed", fqn("doc"), "removed a; added b"),
        ("edge added", fqn("doc"), ""),
    ]
    monkeypatch.setattr(all_changes, "MOST_CHANGES", 2)
    assert api.refusal("/changes/all", **period) == (
        413,
        "Over 2 changes lie in this period; shorten it, or give `asset`",
    )
