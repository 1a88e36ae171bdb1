"""The loop that the resolver and the writer share: fetch a batch of records, process it, commit the offsets."""

import asyncio
import time
from collections.abc import Collection, Sequence
from typing import Protocol

import structlog
from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError, NoOffsetForPartitionError, OffsetOutOfRangeError

from lineway.base.config import KafkaConfig
from lineway.base.tasks import Worker
from lineway.stream.kafka import connection_options, started
from lineway.stream.progress import BROKER_SECONDS, Progress, Reached, ReachedByPartition

_RECORDS_PER_FETCH = 16  # The number is small because one record may unpack to 32 MiB.
_RECORD_OVERHEAD = 1000
_IDLE_MS = 500
_REBALANCE_SECONDS = 60
_PROBE_EVERY_SECONDS = 3
_STALLED_PROBES = 10
_log = structlog.get_logger()

FetchedRecords = dict[TopicPartition, list[ConsumerRecord]]


class RestartFromStoredError(Exception):
    """A stage raises this to drop its batch, and go on from the positions that Postgres holds."""


class Stage(Protocol):
    batch_bytes: int
    gather_ms: int  # The broker gathers records for this long, since a small batch costs nearly as much as a large one.

    async def start(self, partitions: Collection[TopicPartition]) -> ReachedByPartition:
        """Returns where to start in each partition. The group's own offsets are never used."""

    async def save(self, reached: ReachedByPartition) -> str:
        """Stores progress in Postgres if `process` has not, and returns the generation that it belongs to."""

    async def process(self, batch: FetchedRecords) -> None:
        """Returns once each record's output or dead letter is durable. Raises if a dependency is down.

        It is called with an empty batch while the topics are idle, so that it can check those dependencies.
        """


class _Rebalances(ConsumerRebalanceListener):  # type: ignore[misc]
    """Partitions change hands between batches, so adding or removing a worker repeats nothing."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self.processing = asyncio.Lock()
        self.under_way = self.must_seek = True

    async def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        self.under_way = True
        async with self.processing:
            await self._progress.commit()

    async def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        # The consume loop acts on this later, because aiokafka swallows the errors that a listener raises.
        self.under_way, self.must_seek = False, True
        _log.info("assigned", partitions=sorted(f"{topic}[{number}]" for topic, number in assigned))


class _IdleCheck:
    """Tells an idle topic from a lost broker or a dead fetcher: aiokafka returns no records in all three cases."""

    def __init__(self, consumer: AIOKafkaConsumer, progress: Progress) -> None:
        self._consumer, self._progress = consumer, progress
        self.reset()

    def reset(self) -> None:
        self._probed_at, self._probes_behind = time.monotonic(), 0

    async def probe(self) -> None:
        if time.monotonic() - self._probed_at < _PROBE_EVERY_SECONDS:
            return
        consumer, partitions = self._consumer, list(self._consumer.assignment())
        async with asyncio.timeout(BROKER_SECONDS):
            positions = {partition: await consumer.position(partition) for partition in partitions}
            ends = await consumer.end_offsets(partitions)
        self._probed_at = time.monotonic()
        self._probes_behind = 0 if ends == positions else self._probes_behind + 1
        if self._probes_behind == _STALLED_PROBES:
            raise KafkaError("Messages wait, but none arrive")
        # The markers of a producer's transactions move a position without giving a record.
        await self._progress.advance({partition: Reached(offset) for partition, offset in positions.items()})


async def consume(config: KafkaConfig, group: str, topics: Sequence[str], stage: Stage, worker: Worker) -> None:
    """Runs `stage` until the worker stops. It raises on an outage, and the next call resumes from what was stored."""
    consumer = AIOKafkaConsumer(
        **connection_options(config),
        group_id=group,
        enable_auto_commit=False,
        auto_offset_reset="none",  # Any other choice would skip deleted messages silently.
        fetch_min_bytes=256 << 10,
        fetch_max_wait_ms=stage.gather_ms,
        fetch_max_bytes=8 << 20,
        session_timeout_ms=int(config.session_seconds * 1000),
        heartbeat_interval_ms=int(config.session_seconds * 100),
        rebalance_timeout_ms=25_000,
        request_timeout_ms=30_000,
        metadata_max_age_ms=5000,  # This is how soon it notices a new partition or a recreated topic.
    )
    progress = Progress(consumer, stage.save)
    rebalances, idle_check = _Rebalances(progress), _IdleCheck(consumer, progress)

    async def seek() -> None:
        async with rebalances.processing:
            await progress.commit()
            progress.start_from(await stage.start(consumer.assignment()))
            rebalances.must_seek = False
            idle_check.reset()

    async def take_batch() -> bool:
        async with asyncio.timeout(_REBALANCE_SECONDS):
            wait_ms = 2 * stage.gather_ms if progress.uncommitted or rebalances.under_way else _IDLE_MS
            batch = await consumer.getmany(timeout_ms=wait_ms, max_records=_RECORDS_PER_FETCH)
        if rebalances.under_way or rebalances.must_seek:
            return False  # Whoever gets these partitions seeks back to the stored positions.
        async with rebalances.processing:
            if batch:
                await _fill(consumer, batch, stage.batch_bytes, rebalances)
                await stage.process(batch)
                await progress.advance({partition: Reached.after(records[-1]) for partition, records in batch.items()})
                idle_check.reset()
            else:
                await progress.commit()
                await stage.process(batch)
                await idle_check.probe()
        return True

    consumer.subscribe(topics, listener=rebalances)
    async with started(consumer):
        while not worker.stopping:
            if rebalances.must_seek and not rebalances.under_way:
                await seek()
            try:
                if await take_batch():
                    worker.beat()
            except (NoOffsetForPartitionError, OffsetOutOfRangeError, RestartFromStoredError):
                rebalances.must_seek = True
        async with rebalances.processing:
            await progress.commit()


async def _fill(consumer: AIOKafkaConsumer, batch: FetchedRecords, limit: int, rebalances: _Rebalances) -> None:
    """Adds records that have already arrived. It stops at a rebalance, which would deadlock with `getmany`."""
    size, more = 0, batch
    while more and not rebalances.under_way:
        size += sum(len(record.value or b"") + _RECORD_OVERHEAD for records in more.values() for record in records)
        if size >= limit:
            return
        more = await consumer.getmany(max_records=_RECORDS_PER_FETCH)
        for partition, records in more.items():
            batch.setdefault(partition, []).extend(records)
