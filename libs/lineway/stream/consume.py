"""The consume loop of both workers: fetch a batch, process it to the end, commit."""

import asyncio
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Protocol

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, ConsumerRecord, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError

from lineway.runtime.config import KafkaConfig
from lineway.runtime.tasks import Worker
from lineway.stream.kafka import connection_options, started

_RECORDS_PER_FETCH = 16  # few, because one record may unpack to 32 MiB
_IDLE_MS = 500
_COMMIT_SECONDS = 20
_PROBE_SECONDS = 10

Batch = dict[TopicPartition, list[ConsumerRecord]]


class Stage(Protocol):
    batch_bytes: int

    async def assigned(self, consumer: AIOKafkaConsumer, partitions: Collection[TopicPartition]) -> None:
        """May seek. Nothing is processed from these partitions before it returns."""

    async def process(self, consumer: AIOKafkaConsumer, batch: Batch) -> None:
        """Returns once each record's output or dead letter is durable. Raises if a dependency is down.

        An empty batch is the moment to check on those dependencies.
        """


class _Rebalances(ConsumerRebalanceListener):  # type: ignore[misc]
    """Partitions change hands between batches, so adding or removing a worker repeats nothing."""

    def __init__(self) -> None:
        self.batch_in_hand = asyncio.Lock()
        self.under_way = False
        self.newly_assigned: Collection[TopicPartition] = ()

    async def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        self.under_way = True
        async with self.batch_in_hand:
            pass

    async def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        # Only noted here: aiokafka swallows a listener's errors.
        self.under_way, self.newly_assigned = False, assigned


async def consume(config: KafkaConfig, group: str, topics: Sequence[str], stage: Stage, worker: Worker) -> None:
    """After an outage it raises; the next call starts again from what was committed."""
    consumer = AIOKafkaConsumer(
        **connection_options(config),
        group_id=group,
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        fetch_max_bytes=8 << 20,
        heartbeat_interval_ms=1000,
        rebalance_timeout_ms=25_000,
        request_timeout_ms=30_000,
        metadata_max_age_ms=30_000,
    )
    rebalances = _Rebalances()
    consumer.subscribe(topics, listener=rebalances)
    async with started(consumer):
        while not worker.stopping:
            batch = await consumer.getmany(timeout_ms=_IDLE_MS, max_records=_RECORDS_PER_FETCH)
            async with rebalances.batch_in_hand:
                if partitions := rebalances.newly_assigned:
                    rebalances.newly_assigned = ()
                    for partition, records in batch.items():
                        consumer.seek(partition, records[0].offset)
                    await stage.assigned(consumer, partitions)
                    continue
                await _fill(consumer, batch, stage.batch_bytes, rebalances)
                await stage.process(consumer, batch)
                if batch:
                    await _commit(consumer, batch)
                else:
                    await asyncio.wait_for(consumer.topics(), _PROBE_SECONDS)  # silence may be a broker that is gone
            worker.beat()


async def _fill(consumer: AIOKafkaConsumer, batch: Batch, limit: int, rebalances: _Rebalances) -> None:
    """Adds what has already arrived. During a rebalance `getmany` would wait for it, and it waits for this batch."""
    size, more = 0, batch
    while more and not rebalances.under_way:
        size += sum(len(record.value or b"") + 1000 for records in more.values() for record in records)
        if size >= limit:
            return
        more = await consumer.getmany(max_records=_RECORDS_PER_FETCH)
        for partition, records in more.items():
            batch.setdefault(partition, []).extend(records)


async def _commit(consumer: AIOKafkaConsumer, batch: Batch) -> None:
    offsets = {partition: records[-1].offset + 1 for partition, records in batch.items()}
    with suppress(CommitFailedError, IllegalStateError):  # the partitions' new owner does the batch again
        await asyncio.wait_for(consumer.commit(offsets), _COMMIT_SECONDS)
