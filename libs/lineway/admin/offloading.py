"""Offloads the events of old chunks to files in S3 or a folder.

Each file takes three steps, and a crash between any two loses nothing:
1. Its name is recorded, so that the next round can delete whatever an interrupted one has left.
2. It is written, and read back.
3. One statement marks it as verified, and drops the bodies of its chunks.
"""

import asyncio
import secrets
from collections.abc import Callable, Sequence
from datetime import UTC, timedelta
from itertools import accumulate

import structlog
from asyncpg import Record
from prometheus_client import Counter

from lineway.base.tasks import Worker
from lineway.rules.lineage.archive import split_line, unpack
from lineway.store.archive_files import ArchiveFile, ArchiveFileError, Frame, from_frame, to_frame
from lineway.store.database import Connection, connect_worker, load_queries

ROUND_SECONDS = 60.0
_FILE_BYTES = 16 << 20  # This bounds the memory that a file takes.
_CHUNKS_A_FILE = 5000
_SQL = load_queries(__file__)
_log = structlog.get_logger()
_OFFLOADED = Counter("lineway_events_offloaded", "Archived events that were moved from Postgres to files.")


async def offload_forever(dsn: str, location: str, after: timedelta, worker: Worker) -> None:
    while not worker.stopping:
        try:
            await offload_round(dsn, location, after, worker.beat)
        except ArchiveFileError:
            await asyncio.sleep(ROUND_SECONDS)  # The worker starts again at once, and each try compresses a whole file.
            raise
        worker.beat()
        await asyncio.sleep(ROUND_SECONDS)


async def offload_round(dsn: str, location: str, after: timedelta, on_file: Callable[[], None] = lambda: None) -> None:
    """Offloads the chunks that arrived longer ago than `after`, unless another process is doing so."""
    async with connect_worker(dsn) as connection:
        # A frozen process loses its session with the lock, and so cannot verify a file that another has deleted.
        await connection.execute("SET idle_session_timeout = '10min'")
        if not await connection.fetchval("SELECT pg_try_advisory_lock(hashtext('lineway.offloading'))"):
            return
        await _delete_unverified(connection, location)
        last = await connection.fetchrow(_SQL["last_file"])
        start = last["last_position"] + 1 if last else 0
        while chunks := await connection.fetch(_SQL["due"], start, after, _CHUNKS_A_FILE, _FILE_BYTES):
            if last and last["location"] == location:
                # If the last file is not there, the folder is not shared by all processes, or does not last.
                await ArchiveFile(location, last["name"]).require()
            if not await _offload(connection, location, chunks):
                return
            start = chunks[-1]["position"] + 1
            on_file()


async def _delete_unverified(connection: Connection, location: str) -> None:
    """Files in other locations stay: this database may be a copy, and the original may have verified them since."""
    for row in await connection.fetch(_SQL["unverified"], location):
        await ArchiveFile(location, row["name"]).delete()
        await connection.execute("DELETE FROM archive_file WHERE id = $1", row["id"])


async def _offload(connection: Connection, location: str, chunks: Sequence[Record]) -> bool:
    """Returns false if one of the chunks has meanwhile expired or been merged. The next round then deletes the file."""
    frames = await asyncio.to_thread(lambda: [_checked_frame(chunk["body"]) for chunk in chunks])
    positions, counts = [chunk["position"] for chunk in chunks], [chunk["events"] for chunk in chunks]
    arrived = max(chunk["arrived"] for chunk in chunks).astimezone(UTC)
    # The random part keeps a database that was restored, or another that shares the location, from overwriting a file.
    file = ArchiveFile(location, f"arrived={arrived:%Y-%m-%d}/{positions[0]:012}-{secrets.token_hex(8)}.jsonl.zst")
    file_id = await connection.fetchval(_SQL["announce"], positions[0], positions[-1], arrived, location, file.name)

    await file.write(b"".join(frame.events for frame in frames))

    bounds = list(accumulate((len(frame.events) for frame in frames), initial=0))
    senders = [frame.senders for frame in frames]
    if not await connection.fetchval(_SQL["let_go"], file_id, positions, counts, bounds[:-1], bounds[1:], senders):
        return False
    _OFFLOADED.inc(sum(counts))
    _log.info("offloaded", file=file.name, events=sum(counts), bytes=bounds[-1])
    return True


def _checked_frame(body: bytes) -> Frame:
    """The frame will be the only copy, so it must be seen to give back every event with its token."""
    lines = unpack(body)
    frame = to_frame(lines)
    if list(map(split_line, from_frame(frame))) != list(map(split_line, lines)):
        raise ArchiveFileError("A chunk of the archive would not be the same in a file, so it stays in Postgres")
    return frame
