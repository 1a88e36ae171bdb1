"""The writer stores facts and dead letters in Postgres, with its offsets in the same transaction."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from functools import partial

import msgspec
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from lineway.base.config import Config
from lineway.base.tasks import Worker
from lineway.ingest.stages import unscrubbed_dead_letter, write_resolved
from lineway.rules.naming.ids import name_id
from lineway.serving.process import Process
from lineway.store.database import DATABASE_ERRORS, connect_worker
from lineway.store.dead_letters import DeadLetter
from lineway.store.evidence import EvidenceWriter, Position
from lineway.stream.consume import FetchedRecords, consume
from lineway.stream.kafka import KAFKA_ERRORS, Names
from lineway.stream.messages import Resolved, origin, read_message
from lineway.stream.progress import report_expired


@asynccontextmanager
async def writer_service(process: Process) -> AsyncIterator[None]:
    process.workers.append(
        Worker("writer", partial(_write_forever, process.config), DATABASE_ERRORS + KAFKA_ERRORS, drains=True)
    )
    yield


async def _write_forever(config: Config, worker: Worker) -> None:
    """Each new connection starts from the offsets stored in Postgres, so a restored database catches up by itself."""
    names = Names(config.kafka)
    async with connect_worker(config.dsn) as connection:
        stage = _WriterStage(EvidenceWriter(connection), names)
        await consume(config.kafka, names.writer_group, [names.resolved, names.dead_letters], stage, worker)


class _WriterStage:
    batch_bytes = 4 << 20
    gather_ms = 35

    def __init__(self, writer: EvidenceWriter, names: Names) -> None:
        self._writer, self._names = writer, names
        self._unconfirmed: dict[TopicPartition, Position] = {}
        self._next_offsets: dict[TopicPartition, int] = {}

    async def assigned(self, consumer: AIOKafkaConsumer, partitions: Collection[TopicPartition]) -> None:
        """Seeks to the last message that was stored, so that `process` can check that the topic was not recreated."""
        stored = {TopicPartition(*position[:2]): position for position in await self._writer.positions()}
        starts, ends = await consumer.beginning_offsets(list(partitions)), await consumer.end_offsets(list(partitions))
        self._unconfirmed.clear()
        self._next_offsets.clear()
        for partition in partitions:
            position = stored.get(partition)
            if position and starts[partition] < position.next_offset <= ends[partition]:
                self._unconfirmed[partition] = position
                consumer.seek(partition, position.next_offset - 1)
            else:
                if position:
                    report_expired(partition, position.next_offset, starts[partition])
                    await self._writer.forget_position(*partition)
                consumer.seek(partition, starts[partition])

    async def process(self, consumer: AIOKafkaConsumer, batch: FetchedRecords) -> None:
        resolved: list[Resolved] = []
        letters: list[DeadLetter] = []
        positions: list[Position] = []
        for partition, records in list(batch.items()):
            if expected := self._unconfirmed.pop(partition, None):
                if _position_after(records[0]) != expected:
                    await self._writer.forget_position(*partition)
                    await consumer.seek_to_beginning(partition)
                    del batch[partition]
                    continue
                records = records[1:]
            elif records[0].offset < self._next_offsets.get(partition, 0):  # The topic was recreated.
                await self._writer.forget_position(*partition)
            self._next_offsets[partition] = batch[partition][-1].offset + 1
            for record in records:
                try:
                    if record.topic == self._names.resolved:
                        resolved.append(read_message(record, Resolved))
                    else:
                        letters.append(read_message(record, DeadLetter))
                except msgspec.DecodeError as error:
                    letters.append(unscrubbed_dead_letter(record.value or b"", "writer", error, origin(record)))
            positions += map(_position_after, records[-1:])
        if not positions:
            await self._writer.connection.execute("SELECT")
            return
        accepted_at = min((message.accepted_at for message in resolved), default=None)
        await write_resolved(self._writer, [message.facts for message in resolved], letters, positions, accepted_at)


def _position_after(record: ConsumerRecord) -> Position:
    mark = name_id(record.timestamp, record.serialized_value_size)
    return Position(record.topic, record.partition, record.offset + 1, mark)
