"""Stored states only spare reads work, so a list must be the same before and after they are brought up to date."""

from datetime import UTC, datetime, timedelta

from lineway.query.pipelines import list_pipelines
from lineway.watch.pipeline_states import check_some_pipelines
from tests.support.events import BEGINNING, event

NOW = (datetime.now(UTC) - BEGINNING) / timedelta(hours=1)


def runs(job, *hours_ago, **fields):
    return [event(job=job, hour=NOW - ago, **fields) for ago in hours_ago]


async def troubles(graph):
    """Returns the silent, failed and running pipelines, and leaves every state up to date."""

    async def names():
        filters = (True, None), (False, "FAIL"), (False, "RUNNING")
        pages = [await list_pipelines(graph.connection, "", *each, 50, None) for each in filters]
        return [[each.name for each in page.pipelines] for page in pages]

    await graph.drain()
    unchecked = await names()
    while any(await check_some_pipelines(graph.connection)):
        assert await names() == unchecked
    return unchecked


async def test_a_checked_pipeline_that_is_well_is_ruled_out(graph):
    await graph.send(*runs("daily", 73, 49, 25, 1), *runs("stopped", 9, 8, 7, 6), *runs("once", 1))
    assert await troubles(graph) == [["stopped"], [], []]
    suspects = (
        "SELECT name FROM pipeline_state JOIN pipeline ON id = pipeline WHERE quiet_until < now() OR unsuccessful"
    )
    assert [name for (name,) in await graph.connection.fetch(suspects)] == ["stopped"]
    assert not await graph.connection.fetch("TABLE pipeline_change")


async def test_late_events_can_make_a_checked_pipeline_silent(graph):
    await graph.send(*runs("job", 78, 54, 30, 6))
    assert await troubles(graph) == [[], [], []]
    await graph.send(*runs("job", *range(7, 50)))  # These move neither its first time nor its last.
    assert await troubles(graph) == [["job"], [], []]
    await graph.send(*runs("job", 0))
    assert await troubles(graph) == [[], [], []]


async def test_a_checked_pipeline_follows_its_last_run(graph):
    await graph.send(*runs("job", 3))
    assert await troubles(graph) == [[], [], []]
    await graph.send(*runs("job", 2, kind="START", run="second"))
    assert await troubles(graph) == [[], [], ["job"]]
    await graph.send(*runs("job", 1, kind="FAIL", run="second"))
    assert await troubles(graph) == [[], ["job"], []]
    await graph.send(*runs("job", 0))
    assert await troubles(graph) == [[], [], []]


async def test_a_checked_pipeline_is_silent_again_once_its_correction_is_undone(graph):
    await graph.send(*runs("job", 9, 8, 7, 6))
    for kind in ("retire-pipeline", "delete-pipeline"):
        correction = await graph.correct(kind=kind, pipeline="openlineage.jobs-job")
        assert await troubles(graph) == [[], [], []]
        await graph.undo(correction)
        assert await troubles(graph) == [["job"], [], []]


async def test_a_pipeline_can_fall_silent_when_its_old_runs_are_deleted(graph):
    await graph.send(*runs("job", 900, 600, 300, 9, 8, 7, 6))
    assert await troubles(graph) == [[], [], []]
    await graph.connection.execute("DELETE FROM run WHERE listed_at < now() - interval '1 day'")
    assert await troubles(graph) == [["job"], [], []]
