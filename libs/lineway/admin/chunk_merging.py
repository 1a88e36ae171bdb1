"""Merges small chunks of the archive. Events that arrive one by one would otherwise take several times the space.

Only neighbours are merged, each chunk at most once and in one statement, so any number of processes can do it beside
writers, readers and retention.
"""

import asyncio
from collections.abc import Iterator, Sequence
from datetime import timedelta

import zstandard
from asyncpg import Record

from lineway.base.tasks import Worker
from lineway.ingest.stages import CHUNK_BYTES, CHUNK_EVENTS
from lineway.rules.lineage.archive import compress_thoroughly
from lineway.store.archive import describe_parts, settled_end
from lineway.store.database import Connection, connect_worker, load_queries

_ROUND_SECONDS = 60
_SMALL_BYTES = 16 << 10  # A chunk costs about 2 KB whatever it holds, which matters little above this compressed size.
_LONGEST_SPAN = timedelta(hours=1)  # A chunk expires with its newest event, so merging delays retention by this much.
_CHUNKS_AT_A_TIME = 2 * CHUNK_EVENTS + 1
_SQL = load_queries(__file__)


async def merge_chunks_forever(dsn: str, worker: Worker) -> None:
    while not worker.stopping:
        async with connect_worker(dsn) as connection:
            worker.beat()
            await merge_small_chunks(connection)
        await asyncio.sleep(_ROUND_SECONDS)


async def merge_small_chunks(connection: Connection) -> None:
    """Goes on to the end of the archive, or until it meets another process that is changing the same chunks."""
    end = await settled_end(connection)
    while rows := await connection.fetch(_SQL["next"], end, _CHUNKS_AT_A_TIME, _SMALL_BYTES, _LONGEST_SPAN):
        groups = list(_groups(rows))
        at_end = len(rows) < _CHUNKS_AT_A_TIME
        if not at_end or groups[-1][0]["recent"]:
            groups.pop()  # Later chunks may join the last group.
        for group in groups:
            if len(group) > 1 and not await _merge(connection, group):
                return
        if groups:
            await connection.execute(_SQL["advance"], groups[-1][-1]["position"] + 1)
        if at_end:
            return


def _groups(rows: Sequence[Record]) -> Iterator[list[Record]]:
    """Cuts the rows into groups that fit in one chunk. A row without a body is not small, and stays alone."""
    group: list[Record] = []
    events = size = 0
    for row in rows:
        row_size = CHUNK_BYTES + 1 if row["body"] is None else zstandard.frame_content_size(row["body"])
        events, size = events + row["events"], size + row_size
        if group and (
            events > CHUNK_EVENTS or size > CHUNK_BYTES or row["arrived"] > group[0]["arrived"] + _LONGEST_SPAN
        ):
            yield group
            group, events, size = [], row["events"], row_size
        group.append(row)
    yield group


async def _merge(connection: Connection, group: list[Record]) -> bool:
    def joined() -> bytes:
        return compress_thoroughly(b"\n".join(zstandard.decompress(row["body"]) for row in group))

    positions, body = [row["position"] for row in group], await asyncio.to_thread(joined)
    return bool(await connection.fetchval(_SQL["merge"], positions, describe_parts(group), body))
