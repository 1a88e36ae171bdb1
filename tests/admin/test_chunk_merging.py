import asyncio
import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lineway.admin import chunk_merging
from lineway.admin.chunk_merging import merge_small_chunks
from lineway.admin.replay.selection import Selection
from lineway.admin.replay.sources import archive_page
from lineway.admin.replay.steps import ReplayRequest, replay_step
from lineway.admin.retention import apply_retention
from lineway.base.config import Config
from lineway.ingest.stages import admit, store_events
from lineway.query.events import run_events
from lineway.rules.lineage.archive import split_line
from lineway.rules.naming.ids import run_key
from lineway.store.archive import chunks_of_runs, read_chunks, settled_end
from lineway.store.database import connect_worker
from lineway.store.evidence import EvidenceWriter
from tests.support.events import at, event


@pytest.fixture(autouse=True)
def chunks_of_five(monkeypatch):
    monkeypatch.setattr(chunk_merging, "CHUNK_EVENTS", 5)
    monkeypatch.setattr(chunk_merging, "_CHUNKS_AT_A_TIME", 11)


def of_one_run(count):
    return [event(["a"], ["b"], "RUNNING", run="long", hour=hour) for hour in range(count)]


async def send_singly(graph, events):
    for each in events:
        await graph.send(each)


async def sizes(graph):
    return await graph.connection.fetchval("SELECT ARRAY(SELECT events FROM chunk ORDER BY position)")


async def age(graph, hours):
    await graph.connection.execute("UPDATE chunk SET arrived = arrived - $1::interval", timedelta(hours=hours))


async def test_neighbours_are_merged_once_they_fill_a_chunk_or_an_hour_has_passed(graph):
    await send_singly(graph, of_one_run(23))
    await merge_small_chunks(graph.connection)
    assert await sizes(graph) == [5, 5, 5, 5, 1, 1, 1]
    await age(graph, 2)
    await graph.send(event(["c"], ["d"]))
    await merge_small_chunks(graph.connection)
    assert await sizes(graph) == [5, 5, 5, 5, 3, 1]


async def test_large_chunks_stay_as_they_are(graph):
    noise = {"noise": {"text": "".join(f"{hash((number, 1)):x}" for number in range(4000))}}
    await send_singly(graph, [*of_one_run(2), event(job="large", run_facets=noise), event(job="x"), event(job="y")])
    await age(graph, 2)
    await merge_small_chunks(graph.connection)
    assert await sizes(graph) == [2, 1, 2]


@settings(max_examples=15, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.integers(1, 14), st.integers(1, 6), st.integers(0, 4), st.booleans())
async def test_a_cursor_reads_each_event_once_whenever_merging_happens(graph, count, limit, merge_after, by_run):
    await graph.clear()
    events, selection = of_one_run(count + 3), Selection(namespace="jobs", run="long") if by_run else Selection()
    await send_singly(graph, events[:count])
    pages = [await archive_page(graph.connection, selection, None, limit)]
    await send_singly(graph, events[count:])  # These come after the cursor's end, and are merged with earlier ones.
    while pages[-1].next.remaining:
        if len(pages) > merge_after:
            await merge_small_chunks(graph.connection)
        pages.append(await archive_page(graph.connection, selection, pages[-1].next, limit))
    assert [json.loads(split_line(line)[0]) for page in pages for line in page.bodies] == events[:count]


async def test_chunks_that_are_merged_after_they_were_listed_are_read_with_their_own_arrival(graph):
    await send_singly(graph, of_one_run(7))
    listed = await chunks_of_runs(graph.connection, [run_key("jobs", "long")])
    before = [chunk async for chunk in read_chunks(graph.connection, listed)]
    await merge_small_chunks(graph.connection)
    assert await sizes(graph) == [5, 1, 1]
    assert [chunk async for chunk in read_chunks(graph.connection, listed)] == before


async def test_the_pages_of_a_runs_events_fit_together_across_a_merge(graph):
    events, key = of_one_run(7), run_key("jobs", "long")
    await send_singly(graph, events)
    first = await run_events(graph.connection, key, 3, None)
    await merge_small_chunks(graph.connection)
    second = await run_events(graph.connection, key, 100, first.next)
    assert [json.loads(bytes(each)) for each in (*first.events, *second.events)] == events


async def test_a_rebuild_of_a_range_of_time_misses_no_run_that_was_merged_meanwhile(graph, graph_url):
    early, late = event(["a"], ["b"], "START", run="r", hour=0), event(["a"], ["b"], run="r", hour=9)
    await send_singly(graph, [early, *(event(job="other", hour=hour) for hour in range(5, 9)), late])
    config, request = Config(database_url=graph_url), ReplayRequest(rebuild=True, since=at(5), limit=4)
    first = await replay_step(graph.connection, config, request)
    await merge_small_chunks(graph.connection)
    second = await replay_step(graph.connection, config, request.model_copy(update={"after": first.next}))
    assert (await sizes(graph), first.rebuilt, second.rebuilt) == ([5, 1], 4, 1)


async def test_merging_waits_for_a_writer_whose_chunk_lies_among_the_others(graph, graph_url):
    events = of_one_run(7)
    async with connect_worker(graph_url) as slow, connect_worker(graph_url) as merging:
        await graph.send(events[0])
        async with slow.transaction():
            await store_events(EvidenceWriter(slow), [admit(json.dumps(event(job="slow")).encode())])
            await send_singly(graph, events[1:])
            end = asyncio.create_task(settled_end(merging))
            assert not (await asyncio.wait([end], timeout=0.1))[0]
        await end
        await asyncio.gather(merge_small_chunks(merging), merge_small_chunks(slow))
    assert await sizes(graph) == [5, 1, 1, 1]


async def test_a_merged_chunk_expires_with_its_newest_event(migrated_url):
    async with connect_worker(migrated_url) as connection:
        for each, minutes in zip(of_one_run(2), (90, 40), strict=True):
            await store_events(EvidenceWriter(connection), [admit(json.dumps(each).encode())])
            arrived = datetime.now(UTC) - timedelta(minutes=minutes)
            await connection.execute("UPDATE chunk SET arrived = $1 WHERE arrived > now() - interval '9 min'", arrived)
        await merge_small_chunks(connection)
        for minutes, left in ((60, [2]), (30, [])):
            await apply_retention(migrated_url, timedelta(minutes=minutes), None)
            assert await connection.fetchval("SELECT ARRAY(SELECT events FROM chunk)") == left
