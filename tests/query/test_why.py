"""Why an edge is missing, and edges that have stopped being reported."""

import shlex

import pytest

from tests.cli.commands import run
from tests.support.events import at, column, dataset, event, fqn, mapped, table, under
from tests.support.reading import short


def findings(api, source, target):
    return {each["reason"]: each for each in api.get("/why", source=fqn(source), target=fqn(target))["findings"]}


def apply(api, finding):
    for command in finding["fix"]:
        run(api, *command[1:])
    api.lineway.settle()


@pytest.fixture(scope="module")
def shop(api):
    two_ways = [mapped(table(out), {"x": [column(table(source), "x")]}) for source, out in ["kl", "mn"]]
    api.send(
        event(["old"], ["b"], job="ab", hour=1),
        event(["a"], ["b"], job="ab", hour=2),
        event(["b"], ["c"], job="bc"),
        event(["e"], ["f"], "FAIL", job="ef"),
        event(["g"], job="collect", run_facets=under("app", "app-1")),
        event([], ["h"], job="save", run_facets=under("app", "app-1")),
        event(["k", "m"], two_ways, job="split"),
    )
    return api


@pytest.mark.parametrize(
    ("source", "target", "reasons"),
    [
        ("a", "b", ["exists"]),
        ("old", "b", ["superseded", "other sources"]),
        ("a", "c", ["indirect"]),
        ("c", "a", ["unconnected", "backwards"]),
        ("a", "e", ["unconnected", "never written"]),
        ("c", "f", ["unconnected", "never read", "failed", "other sources"]),
        ("g", "h", ["unconnected", "same pipeline"]),
        ("k", "n", ["unconnected", "same pipeline", "other sources"]),
    ],
)
def test_each_cause_is_named(shop, source, target, reasons):
    assert list(findings(shop, source, target)) == reasons


def test_a_suppressed_edge_names_the_correction_that_brings_it_back(api):
    api.send(event(["s1"], ["s2"], job="s"))
    run(api, "correct", "suppress-edge", fqn("s1"), fqn("s2"), "--reason", "A test run")
    api.lineway.settle()
    (finding,) = findings(api, "s1", "s2").values()
    assert finding["text"].endswith("suppressed it: A test run")
    apply(api, finding)
    assert list(findings(api, "s1", "s2")) == ["exists"]


@pytest.mark.parametrize(
    ("namespace", "name"),
    [("postgres://new.example.com", "dw.public.moved"), ("postgres://old.example.com", "moved")],
    ids=["another host", "a shorter name"],
)
def test_one_table_under_two_names_is_noticed_and_the_fix_joins_them(lineway, namespace, name):
    lineway.send(
        event(["origin"], [dataset("postgres://old.example.com", "dw.public.moved")], job="write"),
        event([dataset(namespace, name)], ["report"], job="read"),
        event([dataset(namespace, "dw.other.unrelated")], ["report"], job="join"),
    )
    assert len(lineway.get("/impact", asset=fqn("origin"))["namesakes"]) == 1
    assert "They are not counted" in run(lineway, "impact", "origin")
    answer = run(lineway, "why", "origin", "report")
    commands = [shlex.split(line)[2:] for line in answer.splitlines() if line.startswith("  $ ")]
    assert commands, answer
    if "new" in namespace:
        alike = {each["namespace"]: each["sameTablesAs"] for each in lineway.get("/unresolved")["namespaces"]}
        assert alike["postgres://old.example.com:5432"] == ["postgres://new.example.com:5432"]
    for command in commands:
        run(lineway, *command)
    lineway.settle()
    assert "data gets there in 2 steps" in run(lineway, "why", "origin", "report")
    assert lineway.get("/impact", asset=fqn("origin"))["namesakes"] == []


def test_a_step_that_was_taken_out_shows_once_its_pipeline_completes_without_it(api):
    def night(hour, steps, ending="COMPLETE"):
        parent = under("dag", f"dag-{hour}")
        api.send(
            event(job="dag", hour=hour, kind="START"),
            *(event([f"in_{n}"], [f"out_{n}"], job=f"dag.{n}", hour=hour + 1, run_facets=parent) for n in steps),
            event(job="dag", run=f"dag-{hour}", hour=hour + 2, kind=ending),
        )

    def stopped(start, **more):
        found = api.every("/changes/stopped", "changes", limit=1, **{"from": at(start)}, **more)
        return sorted(short(edge["target"]) for edge in found)

    night(100, "xyz")
    night(110, "x", "FAIL")
    assert stopped(105) == []
    night(120, "x")
    assert stopped(105) == stopped(115) == ["out_y", "out_z"]
    assert stopped(115, asset=fqn("in_y")) == ["out_y"]
    night(130, "x")
    assert stopped(125) == []
    apply(api, findings(api, "in_y", "out_y")["stopped"])
    assert stopped(105) == ["out_z"]


def test_a_job_that_has_moved_its_table_is_not_offered_for_retirement(api):
    for hour, host in [(200, "here"), (210, "there")]:
        api.send(event(["feed"], [dataset(f"postgres://{host}", "dw.sales.facts")], job="mover", hour=hour))
    reply = api.get("/changes/stopped", **{"from": at(205)})
    assert reply["sameTables"] == {"postgres://here:5432": ["postgres://there:5432"]}
    (edge,) = reply["changes"]
    _, stopped = api.get("/why", source=edge["source"], target=edge["target"])["findings"]
    assert (stopped["reason"], stopped["fix"]) == ("stopped", [])
