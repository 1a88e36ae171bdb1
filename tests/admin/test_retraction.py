"""After a retraction, all is as if its events had never arrived. After its undo, all is as before."""

import json
import random
from datetime import UTC, datetime

import pytest

from lineway.admin.replay.steps import ReplayRequest, replay_step
from lineway.admin.retraction import observations, runs
from lineway.admin.retraction.steps import take_step
from lineway.admin.run_expiry import expire_runs
from lineway.base.config import Config
from lineway.base.errors import NotFoundError
from lineway.rules.naming.ids import token_number
from tests.cli.commands import run
from tests.support.events import (
    SPARK_ACTION,
    SPARK_APPLICATION,
    WAREHOUSE,
    at,
    dataset,
    event,
    fqn,
    lifecycle,
    schema,
    symlink,
    table,
    under,
)
from tests.support.running import Lineway

GOOD, BAD = token_number("good"), token_number("bad")
FAR_AHEAD = 640_000  # hours
JUNK = {"schema": schema("junk"), "ownership": {"owners": [{"name": "intruder"}]}}
EVIDENCE = (
    "SELECT * FROM observation ORDER BY subject, location, role, namespace, job, token, profile, ahead",
    """
    SELECT key, reports, listed_at, first_time, last_time, job, parent, pipeline_claim, state, application,
        child_failed, mentioned_as, query, failure, read, written
    FROM run ORDER BY key
    """,
)


def without_run(sent):
    return {key: value for key, value in sent.items() if key != "run"}


def load(hour, source="raw", **more):
    return event([source], [table("pay", schema=schema("id"))], hour=hour, **more)


HISTORY = [
    *((GOOD, load(hour)) for hour in (1, 2, 3)),
    (GOOD, event([], [dataset("s3://lake", "pay")], job="dump")),
    (GOOD, event(job="app", run="app", job_facets=SPARK_APPLICATION)),
    (GOOD, event(["pay"], ["report"], job="app.one", run_facets=under("app", "app"), job_facets=SPARK_ACTION)),
    (BAD, event(["x"], [table("pay", **JUNK)], "START", hour=4, run="bad")),
    (BAD, load(5, "x", run="bad")),
    (BAD, event([], [table("report", **JUNK)], "FAIL", hour=FAR_AHEAD, run="bad")),
    (BAD, event(["y"], ["pay"], "FAIL", run="load-2", hour=2)),
    (BAD, event([], [table("pay", symlinks=symlink(WAREHOUSE, "dw.public.stolen"))], namespace="b", hour=6)),
    (BAD, event([], [table("raw", lifecycleStateChange=lifecycle("DROP"))], namespace="b", hour=7)),
    (BAD, event(["z"], ["w"], "FAIL", namespace="b", job="child", hour=-1, run_facets=under("app", "app"))),
    (BAD, event(["z"], ["v"], namespace="b", job="task", run_facets=under("dag", "d", namespace="b"))),
    (BAD, without_run(event(["j"], ["k"], namespace="b", job="view"))),
    (BAD, {"eventTime": at(9), "dataset": table("report", **JUNK)}),
]
RETRACTIONS = {
    "token": ({"kind": "retract-token", "token": "bad"}, lambda token, sent: token == BAD),
    "namespace": (
        {"kind": "retract-namespace", "namespace": "b"},
        lambda token, sent: sent.get("job", {}).get("namespace") == "b",
    ),
    **{
        f"run {run_id}": (
            {"kind": "retract-run", "namespace": "jobs", "run_id": run_id},
            lambda token, sent, run_id=run_id: sent.get("run", {}).get("runId") == run_id,
        )
        for run_id in ("bad", "load-1", "app", "app.one-0")
    },
}


async def send(graph, history):
    for token, sent in history:
        await graph.send(sent, token=token)


async def state(graph):
    while await take_step(graph.connection):
        pass
    exported = await graph.export()
    assert not await graph.connection.fetch("SELECT FROM work")
    return exported, [list(map(dict, await graph.connection.fetch(query))) for query in EVIDENCE]


async def state_of(graph, history):
    await graph.clear()
    await send(graph, history)
    return await state(graph)


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    for module in (runs, observations):
        monkeypatch.setattr(module, "ROWS_SCANNED", 5)
        monkeypatch.setattr(module, "_RUNS_AT_A_TIME", 2)
    monkeypatch.setattr(observations, "_OBSERVATIONS_SCANNED", 7)


@pytest.mark.parametrize(("request_", "covers"), RETRACTIONS.values(), ids=RETRACTIONS)
async def test_a_retraction_outlasts_replays_and_can_be_undone(graph, graph_url, request_, covers):
    expected = await state_of(graph, [each for each in HISTORY if not covers(*each)])
    before = await state_of(graph, HISTORY)
    assert before != expected
    correction = await graph.correct(**request_)
    assert await state(graph) == expected
    for rebuild in (False, True):
        await replay_step(graph.connection, Config(database_url=graph_url), ReplayRequest(rebuild=rebuild))
        assert await state(graph) == expected
    await graph.undo(correction)
    assert await state(graph) == before
    assert not await graph.connection.fetch("SELECT FROM retraction UNION ALL SELECT FROM retracted_run")


@pytest.mark.parametrize("name", ["token", "namespace", "run bad"])
async def test_later_events_count_whenever_they_arrive_even_if_they_repeat_retracted_ones(graph, graph_url, name):
    request, covers = RETRACTIONS[name]
    later = [each for each in HISTORY if covers(*each)][1::2]
    expected = await state_of(graph, [*(each for each in HISTORY if not covers(*each)), *later])
    await state_of(graph, HISTORY)
    await graph.correct(**request)
    steps = random.Random(name)
    for each in later:
        await send(graph, [each])
        for _ in range(steps.randrange(4)):
            await take_step(graph.connection)
    assert await state(graph) == expected
    await replay_step(graph.connection, Config(database_url=graph_url), ReplayRequest(rebuild=True))
    assert await state(graph) == expected


async def test_an_undo_midway_restores_all(graph):
    before = await state_of(graph, HISTORY)
    correction = await graph.correct(**RETRACTIONS["token"][0])
    for _ in range(3):
        await take_step(graph.connection)
    await graph.undo(correction)
    assert await state(graph) == before


async def test_an_undo_brings_back_nothing_that_another_retraction_covers(graph):
    history = [each for each in HISTORY if each[1].get("job", {}).get("name") != "child"]
    expected = await state_of(graph, [each for each in history if each[0] != BAD])
    before = await state_of(graph, history)
    first, second = [await graph.correct(**RETRACTIONS[name][0]) for name in ("namespace", "token")]
    await state(graph)
    await graph.undo(first)
    assert await state(graph) == expected
    await graph.undo(second)
    assert await state(graph) == before


@pytest.mark.parametrize("request_", [{"kind": "retract-namespace", "namespace": "b"}, RETRACTIONS["token"][0]])
async def test_runs_that_have_expired_are_retracted_and_restored_with_no_archive(graph, request_):
    await graph.connection.execute("INSERT INTO token (id, name, scopes, public_key) VALUES ('bad', '', '{}', '')")
    await send(graph, [(GOOD, load(1)), *((BAD, load(n, f"s{n // 2}", namespace="b")) for n in range(4))])
    before = await graph.export("edge")
    await expire_runs(graph.connection, datetime.now(UTC), 100)
    await graph.connection.execute("DELETE FROM chunk")
    correction = await graph.correct(**request_)
    await state(graph)
    assert await graph.names() == [fqn("pay"), fqn("raw")]
    await graph.undo(correction)
    await state(graph)
    assert await graph.export("edge") == before
    await expire_runs(graph.connection, datetime(2000, 1, 1, tzinfo=UTC), 100)
    assert (await graph.export("edge"), await graph.export("run")) == (before, [])


@pytest.mark.parametrize("name", ["token", "namespace", "run bad"])
async def test_an_unknown_sender_is_refused(graph, name):
    with pytest.raises(NotFoundError):
        await graph.correct(**RETRACTIONS[name][0])


def assert_that_a_token_is_retracted(lineway, *replay):
    issued = lineway.call("POST", "/tokens", {"name": "leaked", "scopes": ["ingest"]})
    lineway.send(load(1))
    before = lineway.export(), lineway.get("/asset", fqn=fqn("pay"))
    Lineway(lineway.url, issued["token"]).call("POST", "/lineage", event(["x"], [table("pay", **JUNK)], hour=2))
    lineway.settle()
    assert "Recorded retract-token" in run(lineway, "correct", "retract-token", issued["id"])
    assert lineway.get("/status/wait")["caughtUp"]
    run(lineway, "replay", *replay)
    assert (lineway.export(), lineway.get("/asset", fqn=fqn("pay"))) == before
    assert lineway.get("/archive") == load(1)
    assert "correction.retract-token" in json.dumps(lineway.get("/audit"))
    assert "Recorded retract-run" in run(lineway, "correct", "retract-run", "jobs", "load-1")
    assert lineway.export() == []


def test_the_command_retracts_in_the_background(lineway):
    assert_that_a_token_is_retracted(lineway, "--rebuild")


@pytest.mark.slow
def test_a_replay_from_kafka_brings_nothing_back(lineway_kafka):
    assert_that_a_token_is_retracted(lineway_kafka, "--from", "kafka")
