import asyncio
import json
from datetime import timedelta
from types import SimpleNamespace

import pytest

from lineway.admin.replay import steps, sweep
from lineway.admin.retention import apply_retention
from tests.cli.commands import run
from tests.support.events import at, dataset, event, fqn, schema, symlink, table
from tests.support.poison import refusing
from tests.support.running import running
from tests.support.servers import fetch
from tests.support.workload import archived, identities, workload

RUN_ROWS = """
    SELECT key, listed_at, first_time, last_time, first_arrived, last_arrived, job, pipeline_claim, variant, state,
        application, child_failed, parent, mentioned_as, query FROM run ORDER BY key
"""
JOB_EVENT = {key: value for key, value in event(["x"], ["y"], job="view").items() if key not in ("run", "eventType")}
DATASET_EVENT = {"eventTime": at(1), "dataset": table("z", schema=schema("id"))}


def send_in_chunks(lineway, events, size=25):
    for start in range(0, len(events), size):
        assert lineway.call("POST", "/lineage/batch", events[start : start + size])["status"] == "success"
    lineway.settle()


def exported(lineway, *options):
    return [json.loads(line) for line in run(lineway, "archive", *options).splitlines() if line.startswith("{")]


def test_replay_rebuild_and_the_archive_sent_elsewhere_each_give_the_same_graph(lineway, new_database, tmp_path):
    dsn, events = lineway.config.dsn, [*workload(200, jobs=5), JOB_EVENT, DATASET_EVENT]
    send_in_chunks(lineway, events)
    graph, rows, chunks = lineway.export(), fetch(dsn, RUN_ROWS), fetch(dsn, "SELECT id FROM chunk")

    after, rebuilt = None, 0
    while (step := lineway.call("POST", "/replay", {"rebuild": True, "limit": 30, "after": after}))["next"]:
        after, rebuilt = step["next"], rebuilt + step["rebuilt"]
    assert rebuilt + step["rebuilt"] == 100  # each once, though its events are on several pages
    assert (step["swept"], lineway.export()) == (0, graph)
    assert [row for row in fetch(dsn, RUN_ROWS) if row[9] is not None] == [row for row in rows if row[9] is not None]

    assert "Replayed 202 events." in run(lineway, "replay")
    assert (lineway.export(), fetch(dsn, "SELECT id FROM chunk")) == (graph, chunks)

    assert "Wrote 202 events" in run(lineway, "archive", "-o", tmp_path / "events.jsonl")
    with new_database() as url, running(url) as empty:
        run(empty, "send", tmp_path / "events.jsonl")
        assert empty.export() == graph


def test_events_are_selected_by_time_namespace_pipeline_and_run(lineway):
    events = workload(40, jobs=2)
    other = event(["a"], ["b"], namespace="other", run="run-0-3", hour=30)
    send_in_chunks(lineway, [*events, other, JOB_EVENT], size=7)
    lone = [each for each in events if each["run"]["runId"] == "run-0-3"]
    second = [each for each in events if each["eventTime"] == at(0.001)]
    for options, expected in (
        (["--since", "2026-03-02"], [other]),
        (["--since", "20260302"], [other]),
        (["--since", at(0.0005), "--until", "2026-03-01 01:00:07+01:00"], second),
        (["--namespace", "other"], [other]),
        (["--run", "run-0-3"], [*lone, other]),
        (["--run", "run-0-3", "--namespace", "jobs"], lone),
        (["--pipeline", "openlineage.jobs-app1"], [each for each in events if each["job"]["name"].startswith("app1")]),
        (["--pipeline", "openlineage.jobs-view"], [JOB_EVENT]),
    ):
        assert expected
        assert exported(lineway, *options) == expected
        assert f"Would replay {len(expected)} event" in run(lineway, "replay", "--dry-run", *options)
    assert "rebuilt 2 runs" in run(lineway, "replay", "--rebuild", "--since", at(0.0005), "--until", at(0.0015))
    assert [entry["detail"]["rebuild"] for entry in lineway.get("/audit", action="replay")] == [True]
    for options, cause in (
        (["replay", "--pipeline", "nope"], "No pipeline is named 'nope'"),
        (["archive", "--pipeline", "nope"], "No pipeline is named 'nope'"),
        (["replay", "--since", "last week"], "Expected an ISO 8601 time"),
        (["archive", "--since", "2026-02-01", "--until", "2026-01-01"], "since must be before until"),
        (["replay", "--resume", "kafka.1-2"], "not a place to resume"),
        (["replay", "--from", "kafka"], "runs without Kafka"),
    ):
        assert cause in run(lineway, *options, status=1)


def test_replay_adds_and_only_a_rebuild_takes_away(lineway):
    lineway.configure(eventTypeFilter=["COMPLETE"])
    lineway.send(event(["a"], ["b"], "START", run="unfinished"), event(["c"], ["d"], job="done"))
    lineway.call("POST", "/corrections", {"kind": "add-edge", "source": fqn("d"), "target": fqn("c")})
    narrow = [(fqn("c"), fqn("d")), (fqn("d"), fqn("c"))]
    lineway.configure(eventTypeFilter=[])
    run(lineway, "replay", "--dry-run")
    assert lineway.edges() == narrow
    run(lineway, "replay")
    lineway.configure(eventTypeFilter=["COMPLETE"])
    run(lineway, "replay")
    assert "rebuild 2 runs" in run(lineway, "replay", "--rebuild", "--dry-run")
    assert lineway.edges() == [(fqn("a"), fqn("b")), *narrow]
    run(lineway, "replay", "--rebuild")
    assert lineway.edges() == narrow
    assert [each["runId"] for each in lineway.export("run")] == ["done-0"]


def folder_of(name):
    return dataset("s3://lake", "stock", symlinks=symlink("hive://metastore:9083", f"shop.{name}"))


# Without START events the folder is `stock`, and there is no table `draft` and no `scratch`.
MOVES = [
    event([folder_of("old")], ["report"], hour=0),
    event([folder_of("stock")], ["report"], hour=1, job="second"),
    event([folder_of("old")], ["report"], "START", hour=2),
    event([folder_of("draft")], [table("scratch", schema=schema("id"))], "START", hour=0.5),
    event([dataset("s3://lake", "stock")], ["copy"], hour=3, job="bare"),
]


def test_a_rebuild_gives_the_graph_of_a_fresh_start_with_the_same_filter(lineway, new_database):
    with new_database() as url, running(url) as fresh:
        fresh.configure(eventTypeFilter=["COMPLETE"])
        for each in (fresh, lineway):
            each.register({"fqn": "erp.shop.public.unused", "columns": [{"name": "id"}]})
            send_in_chunks(each, [*MOVES, JOB_EVENT, DATASET_EVENT], size=2)
        expected = fresh.export()
    assert lineway.export() != expected
    lineway.configure(eventTypeFilter=["COMPLETE"])
    assert "No schema or symlink was dropped" in run(lineway, "replay", "--rebuild", "--namespace", "jobs")
    assert lineway.export() != expected
    assert "Dropped or redated" in run(lineway, "replay", "--rebuild")
    assert lineway.export() == expected
    assert "Dropped" not in run(lineway, "replay", "--rebuild")


def test_a_rebuild_drops_declared_lineage_that_the_archive_no_longer_gives(lineway):
    lineway.send(JOB_EVENT)
    fetch(lineway.config.dsn, "DELETE FROM chunk")  # as if a new version made nothing of the event
    lineway.send(event(["a"], ["b"]))
    run(lineway, "replay", "--rebuild")
    assert lineway.edges() == [(fqn("a"), fqn("b"))]


def test_a_rebuild_drops_nothing_that_expired_events_may_have_said(lineway):
    lineway.send(JOB_EVENT, DATASET_EVENT)
    graph = lineway.export()
    asyncio.run(apply_retention(lineway.config.dsn, timedelta(microseconds=1), None))
    assert "No schema or symlink was dropped" in run(lineway, "replay", "--rebuild")
    assert lineway.export() == graph


def test_an_event_that_arrives_just_before_the_sweep_keeps_what_it_says(lineway, monkeypatch):
    lineway.send(event(["a"], [], "START"))
    lineway.configure(eventTypeFilter=["COMPLETE"])
    sweep_now = sweep._sweep

    async def after_an_event(connection):
        await asyncio.to_thread(lineway.send, DATASET_EVENT, JOB_EVENT, {"eventTime": at(0), "dataset": table("a")})
        return await sweep_now(connection)

    monkeypatch.setattr(sweep, "_sweep", after_an_event)
    run(lineway, "replay", "--rebuild")
    assert [each["fqn"] for each in lineway.export("asset")] == [fqn(name) for name in "axyz"]


def test_rebuilding_a_parent_alone_keeps_what_its_children_said(lineway):
    lineway.send(*workload(80, jobs=2))
    failed = next(each["runId"] for each in lineway.export("run") if each["state"] == "FAIL").removesuffix("-write")
    rows = fetch(lineway.config.dsn, RUN_ROWS)
    assert "rebuilt 1 run." in run(lineway, "replay", "--rebuild", "--run", failed, "--namespace", "jobs")
    assert fetch(lineway.config.dsn, RUN_ROWS) == rows


def test_a_run_that_gains_an_event_during_its_rebuild_keeps_it(lineway, monkeypatch):
    lineway.send(event(["a"], ["b"], "START", run="long"))
    resolve_runs = steps.resolve_runs

    async def then_an_event_arrives(*arguments):
        resolved = await resolve_runs(*arguments)
        await asyncio.to_thread(lineway.send, event(["c"], ["b"], run="long", hour=1))
        return resolved

    monkeypatch.setattr(steps, "resolve_runs", then_an_event_arrives)
    assert "rebuilt 1 run." in run(lineway, "replay", "--rebuild")
    assert lineway.edges() == [(fqn("a"), fqn("b")), (fqn("c"), fqn("b"))]


def test_an_event_that_now_fails_costs_no_lineage(lineway):
    lineway.send(event(["a"], ["b"], run="cursed"), event(["c"], ["d"], job="other"))
    graph = lineway.export()
    with refusing(lineway.config.dsn, "cursed"):
        assert "1 event failed" in run(lineway, "replay", "--rebuild", status=1)
    assert lineway.export() == graph


@pytest.mark.parametrize("options", [[], ["--rebuild"]], ids=["replay", "rebuild"])
def test_what_was_deleted_stays_deleted(lineway, options):
    lineway.send(event(["a"], ["b"]), event(["c"], ["d"], job="gone"), event(["b"], ["e"], job="third"))
    lineway.call("POST", "/corrections", {"kind": "delete-pipeline", "pipeline": "openlineage.jobs-gone"})
    lineway.call("POST", "/corrections", {"kind": "delete-asset", "asset": fqn("e")})
    graph = lineway.export()
    assert lineway.edges() == [(fqn("a"), fqn("b"))]
    run(lineway, "replay", *options)
    assert lineway.export() == graph


def test_an_interrupted_replay_resumes_at_its_rate(lineway, monkeypatch):
    send_in_chunks(lineway, workload(40), size=10)
    pauses = []

    def sleep(seconds):
        pauses.append(seconds)
        if len(pauses) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr("lineway.cli.replay.time", SimpleNamespace(sleep=sleep, monotonic=lambda: 0))
    place = run(lineway, "replay", "--rate", 5, status=1).partition("Stopped after 20 events. To go on, add: ")[2]
    assert pauses == [2, 4]
    assert "Replayed 20 events" in run(lineway, "replay", *place.split()[:2])


def test_replay_from_kafka_archives_only_what_the_archive_lacks(lineway_kafka):
    lineway, dsn, events = lineway_kafka, lineway_kafka.config.dsn, workload(120)
    lineway.settle()  # so that no request meets a cold broker and has to be repeated
    send_in_chunks(lineway, events)
    graph = lineway.export()
    fetch(dsn, "DELETE FROM chunk WHERE position = (SELECT min(position) FROM chunk)")
    fetch(dsn, "DELETE FROM run WHERE parent IS NOT NULL")
    assert "Replayed 120 events" in run(lineway, "replay", "--from", "kafka", "--rate", 100)
    assert (lineway.export(), archived(dsn)) == (graph, identities(events))

    lineway.send(JOB_EVENT)
    assert "Replayed 1 event." in run(lineway, "replay", "--from", "kafka", "--pipeline", "openlineage.jobs-view")
    assert fetch(dsn, "SELECT sum(events) FROM chunk") == [(121,)]
