"""The resolver: events to facts, and (as the binder) facts to the graph."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition

from lineway.binder.loop import bind_forever
from lineway.ingest.stages import admit, give_up, resolve_events
from lineway.lineage.evidence import encode
from lineway.openlineage.events import parse_event
from lineway.openlineage.secret_text import scrub_text
from lineway.runtime.config import Config
from lineway.runtime.serving import Process
from lineway.runtime.tasks import Worker
from lineway.store.database import DATABASE_ERRORS, Connection, connect
from lineway.store.settings import load_event_types
from lineway.stream.consume import Batch, consume, report_expired
from lineway.stream.kafka import KAFKA_ERRORS, Names, new_producer, started
from lineway.stream.messages import HEADERS, Resolved, appended_at, is_scrubbed, origin

_PUBLISH_SECONDS = 20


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
        started(new_producer(config.kafka, _PUBLISH_SECONDS * 1000)) as producer,
    ):
        await consume(
            config.kafka, names.resolver_group, [names.events], _Resolving(connection, producer, names), worker
        )


@dataclass
class _Resolving:
    connection: Connection
    producer: AIOKafkaProducer
    names: Names
    batch_bytes: int = 10 << 20

    async def assigned(self, consumer: AIOKafkaConsumer, partitions: Collection[TopicPartition]) -> None:
        """The group's committed offsets are the only ones. Kafka drops them with a topic that is deleted."""
        for partition, start in (await consumer.beginning_offsets(list(partitions))).items():
            if (committed := await consumer.committed(partition)) is not None:
                report_expired(partition, committed, start)

    async def process(self, consumer: AIOKafkaConsumer, batch: Batch) -> None:
        event_types = await load_event_types(self.connection)
        if not batch:
            return
        events, letters = [], []
        for records in batch.values():
            for record in records:
                body = record.value or b""
                try:
                    events.append(parse_event(body) if is_scrubbed(record) else admit(body))
                except Exception as error:
                    letters.append(give_up(scrub_text(body), "resolver", error, origin(record)))
        resolved, unresolved = resolve_events(events, event_types)
        accepted_at = min(appended_at(records[0]) for records in batch.values())
        messages = [(self.names.resolved, encode(Resolved(accepted_at, facts))) for facts in resolved]
        messages += [(self.names.dead_letters, encode(letter)) for letter in letters + unresolved]
        async with asyncio.timeout(_PUBLISH_SECONDS):
            await asyncio.gather(*[await self.producer.send(*message, headers=HEADERS) for message in messages])
