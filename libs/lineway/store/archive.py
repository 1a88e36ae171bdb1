"""Reads raw events from the archive, which keeps them in compressed chunks, numbered by position.

A merged chunk remembers the chunks that it was made of, and readers get those. So an event keeps its position and its
time of arrival for good, and merging disturbs no cursor. The events of an offloaded chunk are read from its file.
"""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, suppress
from datetime import datetime
from itertools import accumulate, groupby, islice
from operator import itemgetter
from typing import NamedTuple

import zstandard
from asyncpg import Record

from lineway.rules.lineage.archive import parse_line, run_marker, unpack
from lineway.rules.lineage.evidence import decode, encode
from lineway.rules.lineage.resolve import run_key_of
from lineway.rules.openlineage.events import Event, InvalidEventError
from lineway.store.database import Connection, load_queries
from lineway.store.retractions import load_retractions, without_retracted

ALL_POSITIONS = range(1 << 63)
_SQL = load_queries(__file__)
_EVENTS_PER_FETCH = 2000
_POLL_SECONDS = 0.02


class ArchivedChunk(NamedTuple):
    """A chunk as a writer stored it."""

    position: int
    arrived: datetime
    bodies: list[bytes]


class _Part(NamedTuple):
    position: int
    arrived: datetime
    events: int


def describe_parts(rows: Iterable[Record]) -> bytes:
    """Returns the `parts` of the chunk that these chunks are merged into."""
    return zstandard.compress(encode([_Part(row["position"], row["arrived"], row["events"]) for row in rows]))


async def _load(connection: Connection, positions: list[int]) -> AsyncIterator[Iterator[ArchivedChunk]]:
    """Yields the parts of each chunk that holds one of these positions."""
    rows = await connection.fetch(_SQL["bodies"], positions)
    for (location, name), group in groupby(rows, itemgetter("location", "name")):
        if name is None:
            for row in group:
                yield _split(row, unpack(row["body"]))
        else:
            # The S3 client takes 4 MB, which workers that never read a file are spared.
            from lineway.store.archive_files import ArchiveFile

            in_file = list(group)
            places = ([row[column] for row in in_file] for column in ("file_start", "file_end", "senders"))
            for row, lines in zip(in_file, await ArchiveFile(location, name).read(*places), strict=True):
                yield _split(row, lines)


def _split(row: Record, lines: list[bytes]) -> Iterator[ArchivedChunk]:
    bodies = iter(lines)
    if row["parts"] is None:
        yield ArchivedChunk(row["position"], row["arrived"], list(bodies))
    else:
        for part in decode(zstandard.decompress(row["parts"]), list[_Part]):
            yield ArchivedChunk(part.position, part.arrived, list(islice(bodies, part.events)))


async def settled_end(connection: Connection) -> int:
    """Returns a position before which no chunk can still appear. It waits for writers, but none waits for it."""
    end: int = await connection.fetchval(_SQL["end"])
    writing = await connection.fetchval(_SQL["writing"], None)
    while writing:
        await asyncio.sleep(_POLL_SECONDS)
        writing = await connection.fetchval(_SQL["writing"], writing)
    return end


@asynccontextmanager
async def using_index_of_runs(connection: Connection) -> AsyncIterator[None]:
    """The planner underrates the cost of comparing two long arrays, and would otherwise do that for every chunk."""
    transaction = connection.transaction()
    await transaction.start()
    try:
        await connection.execute("SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = on")
        yield
    finally:
        await transaction.rollback()  # Unlike a commit, this undoes the settings in the caller's transaction too.


async def chunks_of_runs(connection: Connection, keys: Iterable[bytes]) -> list[Record]:
    """Returns the position and number of events of each chunk that may hold these runs, oldest first."""
    async with using_index_of_runs(connection):
        return await connection.fetch(_SQL["of_runs"], list(map(run_marker, keys)))


async def read_chunks(
    connection: Connection, listed: Iterable[Record], within: range = ALL_POSITIONS
) -> AsyncIterator[ArchivedChunk]:
    """Yields, in order and once each, the listed chunks that still exist and any that were merged with them.

    Retracted events are left out.
    """
    retractions = await load_retractions(connection)
    listed = sorted((row for row in listed if row["position"] >= within.start), key=lambda row: row["position"])
    totals = accumulate(row["events"] for row in listed)
    for _, group in groupby(zip(totals, listed, strict=True), lambda pair: pair[0] // _EVENTS_PER_FETCH):
        wanted = [row["position"] for _, row in group if row["position"] >= within.start]
        async for parts in _load(connection, wanted):
            for chunk in parts:
                if chunk.position in within:
                    within = range(chunk.position + 1, within.stop)
                    yield chunk._replace(bodies=without_retracted(chunk.bodies, chunk.arrived, retractions))
            await asyncio.sleep(0)  # The process serves reads meanwhile.


async def chunks_of_run(
    connection: Connection, key: bytes, start: int, limit: int, offloaded: bool = True
) -> list[int]:
    """Returns the positions, from `start` on, of the chunks that may hold the run's events."""
    rows = await connection.fetch(_SQL["of_run"], run_marker(key), start, limit, offloaded)
    return [row["position"] for row in rows]


async def events_by_place(connection: Connection, key: bytes, position: int) -> dict[tuple[int, int], bytes]:
    """Returns the run's events in one chunk, each under its lasting position and its number at that position."""
    chunks = [chunk async for parts in _load(connection, [position]) for chunk in parts]

    def find() -> dict[tuple[int, int], bytes]:
        return {
            (chunk.position, number): event.body
            for chunk in chunks
            for number, event in enumerate(each for each in parse_readable(chunk.bodies) if run_key_of(each) == key)
        }

    return await asyncio.to_thread(find)


async def events_in_chunk(connection: Connection, key: bytes, position: int) -> list[bytes]:
    return list((await events_by_place(connection, key, position)).values())


def parse_readable(bodies: Iterable[bytes]) -> list[Event]:
    """Leaves out the events that today's code refuses."""
    events = []
    for body in bodies:
        with suppress(InvalidEventError):
            events.append(parse_line(body))
    return events
