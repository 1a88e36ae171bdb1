"""The resolver reads events from Kafka and publishes their facts. Its process also runs the binder."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial

import structlog
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.errors import MessageSizeTooLargeError

from lineway.base.config import Config
from lineway.base.tasks import Worker
from lineway.binder.loop import bind_forever
from lineway.ingest.stages import admit, resolve_events, unscrubbed_dead_letter, write_resolved
from lineway.rules.openlineage.events import parse_event
from lineway.serving.process import Process
from lineway.store.database import DATABASE_ERRORS, Connection, connect, connect_worker
from lineway.store.evidence import EvidenceWriter
from lineway.store.settings import load_event_types
from lineway.stream.consume import FetchedRecords, consume
from lineway.stream.kafka import KAFKA_ERRORS, Names, new_producer, started
from lineway.stream.messages import HEADERS, Resolved, appended_at, is_scrubbed, origin, token_of, write_message
from lineway.stream.progress import report_expired

_PUBLISH_SECONDS = 20
_log = structlog.get_logger()


@asynccontextmanager
async def resolver_service(process: Process) -> AsyncIterator[None]:
    config = process.config
    process.workers += [
        Worker("resolver", partial(_resolve_forever, config), DATABASE_ERRORS + KAFKA_ERRORS, drains=True),
        Worker("binder", partial(bind_forever, config.dsn), DATABASE_ERRORS),
    ]
    yield


async def _resolve_forever(config: Config, worker: Worker) -> None:
    names = Names(config.kafka)
    async with (
        connect(config.dsn, command_timeout=10) as connection,
        started(new_producer(config.kafka, _PUBLISH_SECONDS * 1000, compression=None)) as producer,
    ):
        stage = _ResolverStage(config.dsn, connection, producer, names)
        await consume(config.kafka, names.resolver_group, [names.events], stage, worker)


@dataclass
class _ResolverStage:
    dsn: str
    connection: Connection
    producer: AIOKafkaProducer
    names: Names
    batch_bytes: int = 8 << 20
    gather_ms: int = 75

    async def assigned(self, consumer: AIOKafkaConsumer, partitions: Collection[TopicPartition]) -> None:
        """Resumes from the group's committed offsets, and reports any messages that have expired since."""
        for partition, start in (await consumer.beginning_offsets(list(partitions))).items():
            if (committed := await consumer.committed(partition)) is not None:
                report_expired(partition, committed, start)

    async def process(self, consumer: AIOKafkaConsumer, batch: FetchedRecords) -> None:
        event_types = await load_event_types(self.connection)
        if not batch:
            return
        events, letters = [], []
        for records in batch.values():
            for record in records:
                body = record.value or b""
                try:
                    events.append(parse_event(body, token_of(record)) if is_scrubbed(record) else admit(body))
                except Exception as error:
                    letters.append(unscrubbed_dead_letter(body, "resolver", error, origin(record)))
        resolved, unresolved = resolve_events(events, event_types)
        accepted_at = min(appended_at(records[0]) for records in batch.values())
        messages = [(self.names.resolved, write_message(Resolved(accepted_at, facts))) for facts in resolved]
        letters += unresolved
        messages += [(self.names.dead_letters, write_message(letter)) for letter in letters]
        try:
            async with asyncio.timeout(_PUBLISH_SECONDS):
                await asyncio.gather(*[await self.producer.send(*message, headers=HEADERS) for message in messages])
        except MessageSizeTooLargeError:
            # Topics that `lineway migrate` did not make may be too tight, and waiting would stop every later event.
            _log.warning("too large for the internal topics, so stored directly; raise their max.message.bytes")
            async with connect_worker(self.dsn) as connection:
                await write_resolved(EvidenceWriter(connection), resolved, letters, accepted_at=accepted_at)
