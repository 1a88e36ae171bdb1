"""Past events a page at a time, from the archive or from Kafka. A cursor is all the state there is."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import datetime
from itertools import accumulate
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer

from lineway.admin.replay.selection import Selection
from lineway.base.config import KafkaConfig
from lineway.base.errors import LinewayError, UnavailableError
from lineway.rules.lineage import archive
from lineway.rules.lineage.resolve import run_key_of
from lineway.rules.openlineage.events import Event
from lineway.store.database import Connection, load_queries
from lineway.stream.kafka import KAFKA_ERRORS
from lineway.stream.lag import LagReader
from lineway.stream.messages import appended_at

_SQL = load_queries(__file__)
_PAGE_BYTES = 32 << 20
_CHUNKS_LOOKED_AT = 100_000  # by one page, so that a narrow selection still reports progress
_EVENTS_PER_FETCH = 2000
_KAFKA_SECONDS = 60
_CURSOR = re.compile(r"(archive|kafka)(\.[0-9]{1,18}-[0-9]{1,18})+")


class Cursor(NamedTuple):
    """What is left of each partition; the archive has one. The ends are fixed at the start, so a replay ends."""

    source: str
    left: list[range]

    @classmethod
    def parse(cls, text: str, source: str) -> "Cursor":
        if not _CURSOR.fullmatch(text) or not text.startswith(source):
            raise LinewayError(f"{text[:80]!r} is not a place to resume a replay from the {source} source")
        return cls(source, [range(*map(int, part.split("-"))) for part in text.split(".")[1:]])

    def __str__(self) -> str:
        return self.source + "".join(f".{part.start}-{part.stop}" for part in self.left)

    @property
    def remaining(self) -> int:
        return sum(map(len, self.left))


@dataclass
class Page:
    start: Cursor
    next: Cursor
    bodies: list[bytes] = field(default_factory=list)
    arrivals: list[datetime] = field(default_factory=list)
    size: int = 0

    def add(self, bodies: Sequence[bytes], arrived: datetime) -> None:
        self.bodies += bodies
        self.arrivals += [arrived] * len(bodies)
        self.size += sum(map(len, bodies))


async def archive_page(connection: Connection, selection: Selection, after: Cursor | None, limit: int) -> Page:
    """Whole chunks, until there are `limit` events. They may hold events that `selection` does not mean."""
    start = after or Cursor("archive", [range(*(await connection.fetch(_SQL["extent"]))[0])])
    left = start.left[0]
    if selection.marker is None:
        end = min(left.stop, left.start + _CHUNKS_LOOKED_AT)
        rows = await connection.fetch(_SQL["next_chunks"], left.start, end, selection.since, selection.until, limit)
        chunks = [(position, events) for position, events in rows]
    else:
        end = left.stop
        chunks = [chunk for chunk in await chunks_of_runs(connection, [selection.marker]) if chunk[0] in left]
    page = Page(start, start)
    async for position, arrived, bodies in read_chunks(connection, chunks):
        page.add(bodies, arrived)
        if len(page.bodies) >= limit or page.size >= _PAGE_BYTES:
            end = position + 1
            break
    else:
        if len(chunks) >= limit:  # retention has deleted some of them meanwhile
            end = chunks[-1][0] + 1
    page.next = Cursor("archive", [range(end, left.stop)])
    return page


async def chunks_of_runs(connection: Connection, markers: Iterable[int]) -> list[tuple[int, int]]:
    """The position and number of events of each, oldest first."""
    async with by_index(connection):
        return sorted((position, events) for position, events in await connection.fetch(_SQL["of_runs"], list(markers)))


@asynccontextmanager
async def by_index(connection: Connection) -> AsyncIterator[None]:
    """The planner takes comparing two long arrays for cheap, and would do it for every chunk."""
    async with connection.transaction():
        await connection.execute("SET LOCAL enable_seqscan = off")
        yield


async def read_chunks(
    connection: Connection, chunks: Sequence[tuple[int, int]]
) -> AsyncIterator[tuple[int, datetime, list[bytes]]]:
    fetches: dict[int, list[int]] = {}
    for (position, _), total in zip(chunks, accumulate(events for _, events in chunks), strict=True):
        fetches.setdefault(total // _EVENTS_PER_FETCH, []).append(position)
    for positions in fetches.values():
        for position, arrived, body in await connection.fetch(_SQL["bodies"], positions):
            yield position, arrived, archive.unpack(body)
            await asyncio.sleep(0)  # reads share this process


async def not_archived(connection: Connection, events: Sequence[Event]) -> list[Event]:
    keys = [run_key_of(event) for event in events]
    chunks = set(await chunks_of_runs(connection, {archive.run_marker(key) for key in keys if key}))
    if times := {event.time for event, key in zip(events, keys, strict=True) if not key}:
        chunks.update(map(tuple, await connection.fetch(_SQL["at_times"], min(times), max(times), times)))
    missing = {event.body.replace(b"\n", b" ").replace(b"\r", b" "): event for event in events}
    async for _, _, bodies in read_chunks(connection, sorted(chunks)):
        for body in bodies:
            missing.pop(body, None)
    return list(missing.values())


async def kafka_page(config: KafkaConfig, after: Cursor | None, limit: int) -> Page:
    """Of the events topic, as far as the resolvers had come; they will see to the rest."""
    if not config.bootstrap_servers:
        raise LinewayError("This Lineway runs without Kafka: replay from the archive")
    try:
        async with asyncio.timeout(_KAFKA_SECONDS), LagReader.open(config) as reader:
            partitions = await reader.partitions([reader.names.events])
            starts, ends = await reader.extent(partitions)
            resolved = await reader.resolved_up_to()
            start = after or Cursor("kafka", [range(starts[each], resolved.get(each, 0)) for each in partitions])
            left = {
                partition: range(max(part.start, starts[partition]), min(part.stop, ends[partition]))
                for partition, part in zip(partitions, start.left, strict=False)
            }
            page = Page(start, start)
            await _read(reader.consumer, left, page, limit)
    except KAFKA_ERRORS as error:
        raise UnavailableError(f"Cannot read the events topic ({error!r})") from None
    page.next = Cursor("kafka", list(left.values()))
    return page


async def _read(consumer: AIOKafkaConsumer, left: dict[object, range], page: Page, limit: int) -> None:
    """Takes from `left` what it adds to `page`."""
    for partition in left:
        if left[partition]:
            consumer.assign([partition])
            consumer.seek(partition, left[partition].start)
        while part := left[partition]:
            if len(page.bodies) >= limit or page.size >= _PAGE_BYTES:
                return
            batch = await consumer.getmany(timeout_ms=500, max_records=min(16, limit - len(page.bodies)))
            for record in batch.get(partition, ()):
                if record.offset < part.stop:
                    page.add([record.value or b""], appended_at(record))
            left[partition] = range(await consumer.position(partition), part.stop)
