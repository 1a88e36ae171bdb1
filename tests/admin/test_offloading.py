"""Offloading to a folder. `test_offloading_s3.py` has the cases that need a server."""

import asyncio
import json
import shutil
import socket
import uuid
from datetime import timedelta

import pytest
import zstandard

from lineway.admin import offloading
from lineway.admin.chunk_merging import merge_small_chunks
from lineway.admin.offloading import offload_round
from lineway.admin.replay.steps import ReplayRequest, replay_step
from lineway.admin.retention import apply_retention
from lineway.admin.retraction.steps import take_step
from lineway.admin.upgrade.events import redo_events
from lineway.base.config import Config, load_config
from lineway.base.errors import LinewayError
from lineway.local.ports import LOOPBACK
from lineway.query.events import run_events
from lineway.rules.naming.ids import run_key, token_number
from lineway.store.archive import ALL_POSITIONS, chunks_of_run, read_chunks
from lineway.store.archive_files import ArchiveFile, ArchiveFileError
from tests.support.events import event
from tests.support.graph import open_graph

WEEK = timedelta(7)
GOOD, BAD = token_number("good"), token_number("bad")


class Archive:
    """It has three old chunks of which two are merged, then an old chunk of the next day, and then a new one."""

    def __init__(self, graph, url, folder):
        self.graph, self.connection, self.url, self.folder = graph, graph.connection, url, folder
        self.old = [
            event(["a"], ["b"], "START", run="r", hour=0),
            event(["x"], ["b"], run="r", hour=1),
            event(["né\u2028e"], ["c"], job="other"),
            event(["a"], ["b"], run="next", hour=24),
        ]

    async def fill(self):
        for each, token, days in zip(self.old, (GOOD, BAD, GOOD, GOOD), (20, 20, 19.9, 10), strict=True):
            await self.graph.send(each, token=token)
            await self.connection.execute(
                "UPDATE chunk SET arrived = date_trunc('day', now(), 'UTC') - $1::interval"
                " WHERE position = (SELECT max(position) FROM chunk)",
                timedelta(days),
            )
        await self.graph.send(event(job="new"))
        await merge_small_chunks(self.connection)
        self.before = await self.read()

    async def offload(self):
        await offload_round(self.url, str(self.folder), WEEK)

    async def read(self):
        listed = await self.connection.fetch("SELECT position, events FROM chunk")
        return [chunk async for chunk in read_chunks(self.connection, listed)]

    async def in_postgres(self):
        return await self.connection.fetchval("SELECT sum(events) FROM chunk WHERE body IS NOT NULL")

    def files(self):
        return sorted(path for path in self.folder.rglob("*") if path.is_file())

    def in_files(self):
        texts = [zstandard.open(path.open("rb"), closefd=True).read() for path in self.files()]
        return [json.loads(line) for line in b"".join(texts).splitlines()]


@pytest.fixture
async def archive(graph, graph_url, tmp_path):
    (tmp_path / "archive").mkdir()
    filled = Archive(graph, graph_url, tmp_path / "archive")
    await filled.fill()
    return filled


async def test_old_events_become_plain_json_lines_by_day_and_read_as_before(archive):
    raw = await run_events(archive.connection, run_key("jobs", "r"), 10, None)
    for _ in range(2):
        await archive.offload()
        assert (archive.in_files(), await archive.in_postgres()) == (archive.old, 1)
    assert [path.parent.name for path in archive.files()] == [
        f"arrived={archive.before[number].arrived.date()}" for number in (0, 3)
    ]
    assert await archive.read() == archive.before
    assert await run_events(archive.connection, run_key("jobs", "r"), 10, None) == raw
    assert not await chunks_of_run(archive.connection, run_key("jobs", "r"), 0, 10, offloaded=False)


async def test_a_file_ends_at_its_size(archive, monkeypatch):
    monkeypatch.setattr(offloading, "_FILE_BYTES", 1)
    await archive.offload()
    assert (len(archive.files()), archive.in_files(), await archive.read()) == (3, archive.old, archive.before)


async def test_a_rebuild_the_upgrade_and_a_retraction_read_offloaded_events(archive):
    await archive.offload()
    graph, export = archive.graph, await archive.graph.export()
    step = await replay_step(graph.connection, Config(database_url=archive.url), ReplayRequest(rebuild=True))
    assert (step.events, step.rebuilt, step.failed, await graph.export()) == (5, 4, 0, export)
    assert (await redo_events(graph.connection, range(ALL_POSITIONS.stop - 1)))[1] == 0
    assert await graph.export() == export

    await graph.correct(kind="retract-token", token="bad")  # Its run is made anew from the other token's event.
    while await take_step(graph.connection):
        pass
    assert "x>b" not in await graph.edges() + await graph.edges(current=False)
    assert await graph.connection.fetchval("SELECT tokens FROM run WHERE run_id = 'r'") == [GOOD]
    assert [len(chunk.bodies) for chunk in await archive.read()] == [1, 0, 1, 1, 1]


@pytest.mark.parametrize("written", ["nothing", "a draft", "everything"])
async def test_the_round_after_a_crash_leaves_each_event_in_one_file(archive, monkeypatch, written):
    write = ArchiveFile.write

    async def crash(file, content):
        if written != "nothing":
            await write(file, content)
        if written == "a draft":
            (archive.folder / file.name).rename(archive.folder / f"{file.name}#1")
        raise ConnectionResetError

    with monkeypatch.context() as patch, pytest.raises(ConnectionResetError):
        patch.setattr(ArchiveFile, "write", crash)
        await archive.offload()
    assert (await archive.in_postgres(), await archive.read()) == (5, archive.before)
    await archive.offload()
    assert (archive.in_files(), await archive.read()) == (archive.old, archive.before)


async def test_postgres_keeps_its_copy_if_the_file_reads_back_otherwise(archive, monkeypatch):
    monkeypatch.setattr(ArchiveFile, "_flush", lambda file: (archive.folder / file.name).write_bytes(b"cut short"))
    with pytest.raises(ArchiveFileError, match="differs"):
        await archive.offload()
    assert await archive.in_postgres() == 5


async def test_a_file_is_given_up_if_one_of_its_chunks_goes_meanwhile(archive, monkeypatch):
    write = ArchiveFile.write

    async def expire_one(file, content):
        await write(file, content)
        await archive.connection.execute("DELETE FROM chunk WHERE events = 2")

    with monkeypatch.context() as patch:
        patch.setattr(ArchiveFile, "write", expire_one)
        await archive.offload()
    assert await archive.in_postgres() == 3
    await archive.offload()
    assert archive.in_files() == archive.old[2:]


async def test_two_processes_write_each_event_once(archive):
    await asyncio.gather(archive.offload(), archive.offload())
    assert (archive.in_files(), await archive.read()) == (archive.old, archive.before)


@pytest.mark.parametrize("fault", ["missing", "damaged", "cut short"])
async def test_a_file_that_cannot_be_read_stops_its_readers_and_changes_nothing(archive, fault):
    await archive.offload()
    export, path = await archive.graph.export(), archive.files()[0]
    content = path.read_bytes()
    path.unlink()
    if fault != "missing":
        path.write_bytes(content[:-5] if fault == "cut short" else content[:60] + b"!!" + content[62:])
    config = Config(database_url=archive.url)
    with pytest.raises(ArchiveFileError, match=path.name):
        await replay_step(archive.connection, config, ReplayRequest(rebuild=True))
    with pytest.raises(ArchiveFileError, match=path.name):
        await redo_events(archive.connection, range(ALL_POSITIONS.stop - 1))
    assert await archive.graph.export() == export


async def test_nothing_goes_to_a_folder_that_is_missing_or_has_lost_the_last_file(archive):
    with pytest.raises(ArchiveFileError, match="unmounted"):
        await offload_round(archive.url, str(archive.folder / "unmounted"), WEEK)
    await offload_round(archive.url, str(archive.folder), timedelta(15))
    shutil.rmtree(archive.files()[0].parent)
    with pytest.raises(ArchiveFileError, match="Cannot find"):
        await archive.offload()
    assert await archive.in_postgres() == 2


async def test_a_file_is_deleted_once_all_of_its_chunks_have_expired(migrated_url, tmp_path):
    async with open_graph(migrated_url) as graph:
        archive = Archive(graph, migrated_url, tmp_path)
        await archive.fill()
        await archive.offload()
        now = await graph.connection.fetchval("SELECT now()")
        for oldest_kept, in_files in ((2, archive.old), (3, archive.old[3:]), (4, [])):
            keep = now - archive.before[oldest_kept].arrived + timedelta(hours=1)
            await apply_retention(migrated_url, keep, None, str(tmp_path))
            assert (archive.in_files(), await archive.read()) == (in_files, archive.before[oldest_kept:])
        assert not await graph.connection.fetch("SELECT FROM archive_file")


async def test_a_copy_of_the_database_deletes_none_of_the_originals_files(migrated_url, tmp_path):
    async with open_graph(migrated_url) as graph:
        archive = Archive(graph, migrated_url, tmp_path)
        await archive.fill()
        await archive.offload()
        # The copy was taken before the last file was verified.
        await graph.connection.execute("UPDATE archive_file SET verified = id = (SELECT min(id) FROM archive_file)")
        (own := tmp_path / "staging").mkdir()
        await offload_round(migrated_url, str(own), WEEK)
        for location in (None, str(own)):
            await apply_retention(migrated_url, timedelta(1), None, location)
        assert archive.in_files() == archive.old


@pytest.mark.parametrize(("scheme", "key"), [("", "key"), ("http://", "key\n")])
async def test_a_setting_that_makes_the_s3_client_panic_counts_as_an_outage(monkeypatch, scheme, key):
    with socket.create_server((LOOPBACK, 0)) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"{scheme}{LOOPBACK}:{server.getsockname()[1]}")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", key)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
        with pytest.raises(ArchiveFileError, match="AWS_"):
            await ArchiveFile(f"s3://bucket/{uuid.uuid4().hex}", "file").write(b"")


@pytest.mark.parametrize("url", ["archive", "gs://bucket", "s3://", "s3://key:hunter2@bucket/events"])
def test_the_location_must_be_a_bucket_or_an_absolute_path(monkeypatch, url):
    monkeypatch.setenv("LINEWAY_ARCHIVE_URL", url)
    with pytest.raises(LinewayError, match=r"LINEWAY_ARCHIVE_URL.*s3://BUCKET") as refused:
        load_config()
    assert "hunter2" not in str(refused.value)
