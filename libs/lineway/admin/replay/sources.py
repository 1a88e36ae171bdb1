"""Reads past events a page at a time, from the archive or from Kafka. The caller's cursor holds all the state."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer

from lineway.admin.replay.selection import Selection
from lineway.base.config import KafkaConfig
from lineway.base.errors import LinewayError, UnavailableError
from lineway.rules.lineage.archive import line_of, split_line
from lineway.rules.lineage.resolve import run_key_of
from lineway.rules.openlineage.events import Event
from lineway.store.archive import chunks_of_runs, read_chunks
from lineway.store.database import Connection, load_queries
from lineway.store.retractions import Retraction, without_retracted
from lineway.stream.kafka import KAFKA_ERRORS
from lineway.stream.lag import LagReader
from lineway.stream.messages import appended_at, token_of

_SQL = load_queries(__file__)
_PAGE_BYTES = 32 << 20
_POSITIONS_PER_PAGE = 100_000  # A page looks no further, so that a narrow selection still reports progress.
_KAFKA_SECONDS = 60
_CURSOR = re.compile(r"(archive|kafka)(\.[0-9]{1,18}-[0-9]{1,18})+")


class Cursor(NamedTuple):
    """Holds the unread range of each partition, or of the archive. Ranges never grow, so a replay always ends."""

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

    def leave_out(self, retractions: Sequence[Retraction]) -> None:
        events = zip(self.bodies, self.arrivals, strict=True)
        kept = [(body, arrived) for body, arrived in events if without_retracted([body], arrived, retractions)]
        self.bodies, self.arrivals = [body for body, _ in kept], [arrived for _, arrived in kept]


async def archive_page(connection: Connection, selection: Selection, after: Cursor | None, limit: int) -> Page:
    """Reads whole chunks until it has `limit` events. They may include events that `selection` leaves out."""
    (extent,) = await connection.fetch(_SQL["extent"])
    start = after or Cursor("archive", [range(extent["start"], extent["stop"])])
    left = start.left[0]
    if selection.run_key is None:
        end = min(left.stop, left.start + _POSITIONS_PER_PAGE)
        chunks = await connection.fetch(_SQL["next_chunks"], left.start, end, selection.since, selection.until, limit)
        if len(chunks) == limit:
            end = min(end, chunks[-1]["position"] + 1)
    else:
        end, chunks = left.stop, await chunks_of_runs(connection, [selection.run_key])
    page = Page(start, start)
    async for chunk in read_chunks(connection, chunks, range(left.start, end)):
        page.add(chunk.bodies, chunk.arrived)
        if len(page.bodies) >= limit or page.size >= _PAGE_BYTES:
            end = chunk.position + 1
            break
    page.next = Cursor("archive", [range(end, left.stop)])
    return page


async def not_archived(connection: Connection, events: Sequence[Event]) -> list[Event]:
    """Returns those of the events that the archive lacks. Events that have no run are looked up by their time."""
    chunks = set(await chunks_of_runs(connection, set(filter(None, map(run_key_of, events)))))
    if times := {event.time for event in events if not run_key_of(event)}:
        chunks.update(await connection.fetch(_SQL["at_times"], min(times), max(times), times))
    missing = {line_of(event.body, event.token): event for event in events}
    async for chunk in read_chunks(connection, chunks):
        for body in chunk.bodies:
            missing.pop(line_of(*split_line(body)), None)  # This spells a line of an older format as it is now.
    return list(missing.values())


async def kafka_page(config: KafkaConfig, after: Cursor | None, limit: int) -> Page:
    """Reads the events topic up to where the resolvers were when the replay began. They process the rest anyway."""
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
    """Fills `page`, and shortens the ranges in `left` by what it has read."""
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
                    page.add([line_of(record.value or b"", token_of(record))], appended_at(record))
            left[partition] = range(await consumer.position(partition), part.stop)
