"""The resolver reads events from Kafka and publishes their facts. Its process also runs the binder."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain

import structlog
from aiokafka import AIOKafkaProducer, ConsumerRecord, TopicPartition
from aiokafka.errors import MessageSizeTooLargeError

from lineway.base.config import Config
from lineway.base.tasks import Worker
from lineway.binder.loop import binder_workers
from lineway.ingest.positions import WorkerPositions
from lineway.ingest.stages import admit, in_thread_if_large, resolve_events, unscrubbed_dead_letter, write_resolved
from lineway.rules.lineage.facts import Facts
from lineway.rules.openlineage.events import parse_event
from lineway.serving.process import Process
from lineway.store.database import DATABASE_ERRORS, Connection, connect, connect_worker
from lineway.store.dead_letters import DeadLetter
from lineway.store.evidence import EvidenceWriter
from lineway.store.settings import load_event_types
from lineway.stream.consume import FetchedRecords, consume
from lineway.stream.kafka import KAFKA_ERRORS, Names, new_producer, started
from lineway.stream.messages import (
    HEADERS,
    Resolved,
    accepted_header,
    appended_at,
    is_scrubbed,
    origin,
    token_of,
    write_message,
)
from lineway.stream.progress import ReachedByPartition

_PUBLISH_SECONDS = 20
_log = structlog.get_logger()


@asynccontextmanager
async def resolver_service(process: Process) -> AsyncIterator[None]:
    config = process.config
    process.workers += [
        Worker("resolver", partial(_resolve_forever, config), DATABASE_ERRORS + KAFKA_ERRORS, drains=True),
        *binder_workers(config.dsn),
    ]
    yield


@asynccontextmanager
async def binder_service(process: Process) -> AsyncIterator[None]:
    """Binders can also run by themselves, for when they fall behind and more resolvers would not be busy."""
    process.workers += binder_workers(process.config.dsn)
    yield


async def _resolve_forever(config: Config, worker: Worker) -> None:
    names = Names(config.kafka)
    async with (
        connect(config.dsn, command_timeout=10) as connection,
        started(new_producer(config.kafka, _PUBLISH_SECONDS * 1000, compression=None)) as producer,
    ):
        stage = _ResolverStage(config.dsn, connection, WorkerPositions(connection, config.kafka), producer, names)
        await consume(config.kafka, names.resolver_group, [names.events], stage, worker)


@dataclass
class _ResolverStage:
    dsn: str
    connection: Connection
    positions: WorkerPositions
    producer: AIOKafkaProducer
    names: Names
    batch_bytes: int = 8 << 20
    gather_ms: int = 75

    async def start(self, partitions: Collection[TopicPartition]) -> ReachedByPartition:
        return await self.positions.start(partitions)

    async def save(self, reached: ReachedByPartition) -> str:
        await self.positions.save(reached)
        return self.positions.generation

    async def process(self, batch: FetchedRecords) -> None:
        await self.positions.require_current()
        if not batch:
            return
        event_types = await load_event_types(self.connection)
        records = list(chain.from_iterable(batch.values()))
        largest = max(record.serialized_value_size for record in records)
        resolved, letters = await in_thread_if_large(largest, partial(_resolve_records, records, event_types))
        accepted_at = min(appended_at(first) for first, *_ in batch.values())
        messages = [(self.names.resolved, write_message(Resolved(accepted_at, facts))) for facts in resolved]
        messages += [(self.names.dead_letters, write_message(letter)) for letter in letters]
        headers = [*HEADERS, accepted_header(accepted_at)]
        try:
            async with asyncio.timeout(_PUBLISH_SECONDS):
                await asyncio.gather(*[await self.producer.send(*message, headers=headers) for message in messages])
        except MessageSizeTooLargeError:
            # A managed broker may allow only small messages, and waiting would stop every later event.
            _log.warning("too large for the internal topics, so stored directly; raise their max.message.bytes")
            async with connect_worker(self.dsn) as connection:
                await write_resolved(EvidenceWriter(connection), resolved, letters, accepted_at=accepted_at)


def _resolve_records(
    records: list[ConsumerRecord], event_types: Collection[str]
) -> tuple[list[Facts], list[DeadLetter]]:
    events, letters = [], []
    for record in records:
        body = record.value or b""
        try:
            events.append(parse_event(body, token_of(record)) if is_scrubbed(record) else admit(body))
        except Exception as error:
            letters.append(unscrubbed_dead_letter(body, "resolver", error, origin(record)))
    resolved, unresolved = resolve_events(events, event_types)
    return resolved, letters + unresolved
