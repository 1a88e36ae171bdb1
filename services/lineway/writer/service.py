"""The writer stores facts and dead letters in Postgres, with its offsets in the same transaction."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from functools import partial
from itertools import chain

import msgspec
from aiokafka import TopicPartition

from lineway.base.config import Config, KafkaConfig
from lineway.base.tasks import Worker
from lineway.ingest.positions import WorkerPositions, as_position
from lineway.ingest.stages import resolve_again, unscrubbed_dead_letter, write_resolved
from lineway.serving.process import Process
from lineway.store.database import DATABASE_ERRORS, Connection, connect_worker
from lineway.store.dead_letters import DeadLetter
from lineway.store.evidence import EvidenceWriter
from lineway.store.settings import load_event_types
from lineway.store.write_failures import WRITE_FAILURES, WriteFailureNotice
from lineway.stream.consume import FetchedRecords, RestartFromStoredError, consume
from lineway.stream.kafka import KAFKA_ERRORS, Names
from lineway.stream.messages import OutdatedResolved, Resolved, is_outdated, origin, read_message
from lineway.stream.progress import Reached, ReachedByPartition
from lineway.writer.deadline import Deadline

_RETRY_SECONDS = 1


@asynccontextmanager
async def writer_service(process: Process) -> AsyncIterator[None]:
    process.workers.append(
        Worker(
            "writer", partial(_write_forever, process.config, Deadline()), DATABASE_ERRORS + KAFKA_ERRORS, drains=True
        )
    )
    yield


async def _write_forever(config: Config, deadline: Deadline, worker: Worker) -> None:
    """Each new connection starts from the offsets stored in Postgres, so a restored database catches up by itself."""
    names = Names(config.kafka)
    async with connect_worker(config.dsn) as connection:
        stage = _WriterStage(connection, config.kafka, deadline)
        await consume(config.kafka, names.writer_group, [names.resolved, names.dead_letters], stage, worker)


class _WriterStage:
    batch_bytes = 4 << 20
    gather_ms = 35

    def __init__(self, connection: Connection, config: KafkaConfig, deadline: Deadline) -> None:
        self._connection, self._names, self._deadline = connection, Names(config), deadline
        self._writer, self._notice = EvidenceWriter(connection), WriteFailureNotice(connection)
        self._positions = WorkerPositions(connection, config)

    async def start(self, partitions: Collection[TopicPartition]) -> ReachedByPartition:
        return await self._positions.start(partitions)

    async def save(self, reached: ReachedByPartition) -> str:
        """There is nothing to store, since the positions went in with the facts."""
        return self._positions.generation

    async def process(self, batch: FetchedRecords) -> None:
        starts = {(partition, records[0].offset) for partition, records in batch.items()}
        with self._deadline.enforced(self._connection, starts):
            await self._positions.require_current()
            if batch:
                await self._store(batch)

    async def _store(self, batch: FetchedRecords) -> None:
        resolved: list[Resolved] = []
        letters: list[DeadLetter] = []
        outdated: list[OutdatedResolved] = []
        for record in chain.from_iterable(batch.values()):
            try:
                if record.topic != self._names.resolved:
                    letters.append(read_message(record, DeadLetter))
                elif is_outdated(record):
                    outdated.append(read_message(record, OutdatedResolved))
                else:
                    resolved.append(read_message(record, Resolved))
            except msgspec.DecodeError as error:
                letters.append(unscrubbed_dead_letter(record.value or b"", "writer", error, origin(record)))
        event_types = await load_event_types(self._connection) if outdated else ()
        for message in outdated:
            facts, failures = await asyncio.to_thread(resolve_again, message.facts.chunks, event_types)
            resolved.append(Resolved(message.accepted_at, facts))
            letters += failures
        positions = [as_position(partition, Reached.after(records[-1])) for partition, records in batch.items()]
        accepted_at = min((each.accepted_at for each in resolved), default=None)
        try:
            await write_resolved(self._writer, [each.facts for each in resolved], letters, positions, accepted_at)
        except WRITE_FAILURES as error:
            # The connection stays open, since the notice would go with it.
            await self._notice.post(error)
            await asyncio.sleep(_RETRY_SECONDS)
            raise RestartFromStoredError from error
        await self._notice.clear()
