"""The consume loop of both workers: fetch a batch, process it to the end, commit."""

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

_RECORDS_PER_FETCH = 16  # few, because one record may unpack to 32 MiB
_RECORD_OVERHEAD = 1000
_IDLE_MS = 500
_REBALANCE_SECONDS = 60
_PROBE_EVERY_SECONDS = 3
_STALLED_PROBES = 10
_log = structlog.get_logger()

Fetched = dict[TopicPartition, list[ConsumerRecord]]


class Stage(Protocol):
    batch_bytes: int
    gather_ms: int  # the broker lets records gather for so long: a batch costs about the same however few it holds

    async def assigned(self, consumer: AIOKafkaConsumer, partitions: Collection[TopicPartition]) -> None:
        """May seek. Nothing is processed from these partitions before it returns."""

    async def process(self, consumer: AIOKafkaConsumer, batch: Fetched) -> None:
        """Returns once each record's output or dead letter is durable. Raises if a dependency is down.

        An empty batch is the moment to check on those dependencies.
        """


class _Rebalances(ConsumerRebalanceListener):  # type: ignore[misc]
    """Partitions change hands between batches, so adding or removing a worker repeats nothing."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self.batch_in_hand = asyncio.Lock()
        self.under_way = False
        self.newly_assigned: Collection[TopicPartition] = ()

    async def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        self.under_way = True
        async with self.batch_in_hand:
            await self._progress.commit()

    async def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        # Only noted here: aiokafka swallows a listener's errors.
        self.under_way, self.newly_assigned = False, assigned
        _log.info("assigned", partitions=sorted(f"{topic}[{number}]" for topic, number in assigned))


class _Silence:
    """aiokafka returns nothing alike when there is nothing, when the broker is gone, and when its fetcher has died."""

    def __init__(self, consumer: AIOKafkaConsumer, progress: Progress) -> None:
        self._consumer, self._progress = consumer, progress
        self.broken()

    def broken(self) -> None:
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
        await self._progress.reach(positions)  # transaction markers and expired messages move a position too


async def consume(config: KafkaConfig, group: str, topics: Sequence[str], stage: Stage, worker: Worker) -> None:
    """After an outage it raises; the next call starts again from what was committed."""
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
        metadata_max_age_ms=5000,  # until it notices a new partition, or a topic made anew
    )
    progress = Progress(consumer)
    rebalances, silence = _Rebalances(progress), _Silence(consumer, progress)
    consumer.subscribe(topics, listener=rebalances)
    async with started(consumer):
        while not worker.stopping:
            async with asyncio.timeout(_REBALANCE_SECONDS):
                patience = 2 * stage.gather_ms if progress.uncommitted else _IDLE_MS
                batch = await consumer.getmany(timeout_ms=patience, max_records=_RECORDS_PER_FETCH)
            if rebalances.under_way and not batch:
                continue
            async with rebalances.batch_in_hand:
                if partitions := rebalances.newly_assigned:
                    rebalances.newly_assigned = ()
                    progress.forget()
                    for partition, records in batch.items():
                        consumer.seek(partition, records[0].offset)
                    async with asyncio.timeout(BROKER_SECONDS):
                        await stage.assigned(consumer, partitions)
                    silence.broken()
                elif batch:
                    await _fill(consumer, batch, stage.batch_bytes, rebalances)
                    await progress.check_for_gaps(batch)
                    await stage.process(consumer, batch)
                    await progress.reach({partition: records[-1].offset + 1 for partition, records in batch.items()})
                    silence.broken()
                else:
                    await progress.commit()
                    await stage.process(consumer, batch)
                    await silence.probe()
            worker.beat()
        await progress.commit()


async def _fill(consumer: AIOKafkaConsumer, batch: Fetched, limit: int, rebalances: _Rebalances) -> None:
    """Adds what has already arrived. During a rebalance `getmany` would wait for it, and it waits for this batch."""
    size, more = 0, batch
    while more and not rebalances.under_way:
        size += sum(len(record.value or b"") + _RECORD_OVERHEAD for records in more.values() for record in records)
        if size >= limit:
            return
        more = await consumer.getmany(max_records=_RECORDS_PER_FETCH)
        for partition, records in more.items():
            batch.setdefault(partition, []).extend(records)
