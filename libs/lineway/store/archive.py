"""Reads raw events from the archive, which keeps them in compressed chunks, numbered by position."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from itertools import accumulate, groupby

from asyncpg import Record

from lineway.rules.lineage.archive import parse_line, run_marker, unpack
from lineway.rules.lineage.resolve import run_key_of
from lineway.rules.openlineage.events import Event, InvalidEventError
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)
_EVENTS_PER_FETCH = 2000


@asynccontextmanager
async def using_index_of_runs(connection: Connection) -> AsyncIterator[None]:
    """The planner underrates the cost of comparing two long arrays, and would otherwise do that for every chunk."""
    async with connection.transaction():
        await connection.execute("SET LOCAL enable_seqscan = off")
        yield


async def chunks_of_runs(connection: Connection, keys: Iterable[bytes]) -> list[Record]:
    """Returns the position and number of events of each chunk that may hold these runs, oldest first."""
    async with using_index_of_runs(connection):
        return await connection.fetch(_SQL["of_runs"], list(map(run_marker, keys)))


async def read_chunks(connection: Connection, chunks: list[Record]) -> AsyncIterator[tuple[Record, list[bytes]]]:
    """Yields the row and the events of each of these chunks that still exists."""
    totals = accumulate(chunk["events"] for chunk in chunks)
    for _, group in groupby(zip(totals, chunks, strict=True), lambda pair: pair[0] // _EVENTS_PER_FETCH):
        for row in await connection.fetch(_SQL["bodies"], [chunk["position"] for _, chunk in group]):
            yield row, unpack(row["body"])
            await asyncio.sleep(0)  # The process serves reads meanwhile.


async def chunks_of_run(connection: Connection, key: bytes, start: int, limit: int) -> list[int]:
    """Returns the positions, from `start` on, of the chunks that may hold the run's events."""
    return [row["position"] for row in await connection.fetch(_SQL["of_run"], run_marker(key), start, limit)]


async def events_in_chunk(connection: Connection, key: bytes, position: int) -> list[bytes]:
    chunk = await connection.fetchval("SELECT body FROM chunk WHERE position = $1", position)
    events = await asyncio.to_thread(lambda: parse_readable(unpack(chunk))) if chunk else []
    return [event.body for event in events if run_key_of(event) == key]


def parse_readable(bodies: Iterable[bytes]) -> list[Event]:
    """Leaves out the events that today's code refuses."""
    events = []
    for body in bodies:
        with suppress(InvalidEventError):
            events.append(parse_line(body))
    return events
