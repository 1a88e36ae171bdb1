import json
from datetime import timedelta

import pytest

from lineway.admin import chunk_partitions
from lineway.admin.chunk_merging import merge_small_chunks
from lineway.admin.offloading import offload_round
from lineway.admin.replay.selection import Selection
from lineway.admin.replay.sources import archive_page
from lineway.admin.retention import apply_retention
from lineway.query.events import run_events
from lineway.rules.lineage.archive import split_line
from lineway.rules.naming.ids import run_key
from lineway.store import migrate
from lineway.store.database import connect
from tests.support.events import event
from tests.support.graph import open_graph


class Partitioned:
    """Its events are all of one run, and each one's `hour` is its number."""

    def __init__(self, graph, url):
        self.graph, self.connection, self.url, self.sent = graph, graph.connection, url, []

    async def send(self, *days_ago):
        for days in days_ago:
            self.sent.append(event(["a"], ["b"], "RUNNING", run="long", hour=len(self.sent)))
            await self.graph.send(self.sent[-1])
            await self.connection.execute(
                "UPDATE chunk SET arrived = now() - $1::interval WHERE position = (SELECT max(position) FROM chunk)",
                timedelta(days),
            )

    async def close(self):
        await chunk_partitions.close_full_partition(self.connection, timedelta(2))

    async def sizes(self):
        """Returns the number of events in each partition that has any, oldest first."""
        rows = await self.connection.fetch("SELECT sum(events) FROM chunk GROUP BY tableoid ORDER BY min(arrived)")
        return [row["sum"] for row in rows]

    async def closed(self):
        return await self.connection.fetchval(
            "SELECT count(*) - 1 FROM pg_inherits WHERE inhparent = 'chunk'::regclass"
        )

    async def kept(self):
        page = await archive_page(self.connection, Selection(), None, 100)
        events = [json.loads(split_line(line)[0]) for line in page.bodies]
        of_run = await run_events(self.connection, run_key("jobs", "long"), 100, None)
        assert [json.loads(bytes(each)) for each in of_run.events] == events
        return [self.sent.index(each) for each in events]


@pytest.fixture
async def archive(migrated_url, monkeypatch):
    """It has partitions from 30 to 28 and from 28 to 18 days ago, and a chunk in the open one."""
    async with open_graph(migrated_url) as graph:
        filled = Partitioned(graph, migrated_url)
        await filled.send(30, 29)
        await filled.close()
        assert await filled.closed() == 0  # The open partition is too small.
        with monkeypatch.context() as patch:
            patch.setattr(chunk_partitions, "_LEAST_BYTES", 0)
            await filled.close()
            await filled.send(28.01, 27, 18.01)
            await filled.close()
            await filled.close()  # The open partition is empty.
        await filled.send(18)
        assert (await filled.sizes(), await filled.closed()) == ([3, 2, 1], 2)
        yield filled


async def test_chunks_are_merged_offloaded_and_read_across_partitions(archive, tmp_path):
    await archive.graph.send(archive.sent[-1])  # A batch that comes again is still archived once.
    await merge_small_chunks(archive.connection)
    await offload_round(archive.url, str(tmp_path), timedelta(20))
    assert (await archive.sizes(), await archive.kept()) == ([3, 1, 2], [0, 1, 2, 3, 4, 5])
    await apply_retention(archive.url, timedelta(27.5), None, str(tmp_path))
    assert (await archive.kept(), len(list(tmp_path.rglob("*.zst")))) == ([3, 4, 5], 1)


async def test_events_wait_for_their_partition_for_at_most_a_tenth_of_the_period(archive):
    for days, kept, closed in ((28.5, [0, 1, 2, 3, 4, 5], 2), (26, [4, 5], 1), (1, [], 0)):
        await apply_retention(archive.url, timedelta(days), None)
        assert (await archive.kept(), await archive.closed()) == (kept, closed)


async def test_a_long_reader_holds_up_neither_writers_nor_expiry(archive, monkeypatch):
    monkeypatch.setattr(chunk_partitions, "_LOCK_TRIES", 1)
    monkeypatch.setattr(chunk_partitions, "_PAUSE_SECONDS", 0)
    async with connect(archive.url) as backup, backup.transaction():
        await backup.execute("LOCK TABLE chunk IN ACCESS SHARE MODE")
        await apply_retention(archive.url, timedelta(27.5), None)
        await archive.send(0)
        assert (await archive.kept(), await archive.closed()) == ([3, 4, 5, 6], 2)
    await apply_retention(archive.url, timedelta(27.5), None)
    assert await archive.closed() == 1


async def test_an_event_is_archived_even_if_the_clock_goes_back_past_a_dropped_partition(archive, monkeypatch):
    await apply_retention(archive.url, timedelta(27.5), None)
    await archive.send(40)
    monkeypatch.setattr(chunk_partitions, "_LEAST_BYTES", 0)
    await archive.close()
    assert (await archive.kept(), await archive.closed()) == ([3, 4, 5, 6], 1)


async def test_the_released_table_becomes_the_first_partition_without_a_rewrite(database_url):
    add = (
        "INSERT INTO chunk (id, first_time, last_time, events, runs, body) VALUES ($1, now(), now(), 1, '{}', '')"
        " RETURNING position, pg_relation_filenode(tableoid)"
    )
    async with connect(database_url) as connection:
        await migrate._apply(connection, {path.stem for path in migrate.MIGRATIONS.glob("000[1-7]_*.sql")})
        (_, file), _ = [await connection.fetchrow(add, number) for number in (1, 2)]
        await connection.execute("DELETE FROM chunk WHERE position = 2")
    await migrate.migrate_database(database_url)
    async with connect(database_url) as connection:
        assert tuple(await connection.fetchrow(add, 3)) == (3, file)
