"""The loop that the resolver and the writer share: fetch a batch of records, process it, commit the offsets."""

import asyncio
import time
from collections.abc import Collection, Sequence
from typing import Protocol

import structlog
from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError

from lineway.base.config import KafkaConfig
from lineway.base.tasks import Worker
from lineway.stream.kafka import connection_options, started
from lineway.stream.progress import BROKER_SECONDS, Progress

_RECORDS_PER_FETCH = 16  # The number is small because one record may unpack to 32 MiB.
_RECORD_OVERHEAD = 1000
_IDLE_MS = 500
_REBALANCE_SECONDS = 60
_PROBE_EVERY_SECONDS = 3
_STALLED_PROBES = 10
_log = structlog.get_logger()

FetchedRecords = dict[TopicPartition, list[ConsumerRecord]]


class Stage(Protocol):
    batch_bytes: int
    gather_ms: int  # The broker gathers records for this long, since a small batch costs nearly as much as a large one.

    async def assigned(self, consumer: AIOKafkaConsumer, partitions: Collection[TopicPartition]) -> None:
        """Chooses where to start in newly assigned partitions. No record is processed before it returns."""

    async def process(self, consumer: AIOKafkaConsumer, batch: FetchedRecords) -> None:
        """Returns once each record's output or dead letter is durable. Raises if a dependency is down.

        It is called with an empty batch while the topics are idle, so that it can check those dependencies.
        """


class _Rebalances(ConsumerRebalanceListener):  # type: ignore[misc]
    """Partitions change hands between batches, so adding or removing a worker repeats nothing."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self.processing = asyncio.Lock()
        self.under_way = False
        self.newly_assigned: Collection[TopicPartition] = ()

    async def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        self.under_way = True
        async with self.processing:
            await self._progress.commit()

    async def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        # The consume loop acts on this later, because aiokafka swallows the errors that a listener raises.
        self.under_way, self.newly_assigned = False, assigned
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
        await self._progress.advance(positions)  # Transaction markers and expired messages move a position too.


async def consume(config: KafkaConfig, group: str, topics: Sequence[str], stage: Stage, worker: Worker) -> None:
    """Runs `stage` until the worker stops. It raises on an outage, and the next call resumes from what was stored."""
    consumer = AIOKafkaConsumer(
        **connection_options(config),
        group_id=group,
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        fetch_min_bytes=256 << 10,
        fetch_max_wait_ms=stage.gather_ms,
        fetch_max_bytes=8 << 20,
        session_timeout_ms=int(config.session_seconds * 1000),
        heartbeat_interval_ms=int(config.session_seconds * 100),
        rebalance_timeout_ms=25_000,
        request_timeout_ms=30_000,
        metadata_max_age_ms=5000,  # This is how soon it notices a new partition or a recreated topic.
    )
    progress = Progress(consumer)
    rebalances, idle_check = _Rebalances(progress), _IdleCheck(consumer, progress)
    consumer.subscribe(topics, listener=rebalances)
    async with started(consumer):
        while not worker.stopping:
            async with asyncio.timeout(_REBALANCE_SECONDS):
                wait_ms = 2 * stage.gather_ms if progress.uncommitted else _IDLE_MS
                batch = await consumer.getmany(timeout_ms=wait_ms, max_records=_RECORDS_PER_FETCH)
            if rebalances.under_way and not batch:
                continue
            async with rebalances.processing:
                if partitions := rebalances.newly_assigned:
                    rebalances.newly_assigned = ()
                    progress.reset()
                    for partition, records in batch.items():
                        consumer.seek(partition, records[0].offset)
                    async with asyncio.timeout(BROKER_SECONDS):
                        await stage.assigned(consumer, partitions)
                    idle_check.reset()
                elif batch:
                    await _fill(consumer, batch, stage.batch_bytes, rebalances)
                    await progress.check_for_gaps(batch)
                    await stage.process(consumer, batch)
                    await progress.advance({each: records[-1].offset + 1 for each, records in batch.items()})
                    idle_check.reset()
                else:
                    await progress.commit()
                    await stage.process(consumer, batch)
                    await idle_check.probe()
            worker.beat()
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
