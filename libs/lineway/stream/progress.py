"""Commits a consumer's offsets to its group, and notices messages that Kafka deleted before they were read."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

import structlog
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError
from prometheus_client import Counter

BROKER_SECONDS = 20
_COMMIT_EVERY_SECONDS = 0.5  # A commit costs the broker as much as a batch of events.
_log = structlog.get_logger()
_EXPIRED = Counter("lineway_messages_expired_unread", "Messages that Kafka deleted before a worker had read them.")


class Progress:
    def __init__(self, consumer: AIOKafkaConsumer) -> None:
        self._consumer = consumer
        self._reached: dict[TopicPartition, int] = {}
        self._committed_at = 0.0
        self.uncommitted: dict[TopicPartition, int] = {}

    def reset(self) -> None:
        self._reached, self.uncommitted = {}, {}

    async def check_for_gaps(self, batch: Mapping[TopicPartition, Sequence[ConsumerRecord]]) -> None:
        """Reports expired messages, which aiokafka skips silently. The gaps of transaction markers are harmless."""
        gaps = [each for each, records in batch.items() if records[0].offset > self._reached.get(each, 1 << 63)]
        if gaps:
            async with asyncio.timeout(BROKER_SECONDS):
                for partition, start in (await self._consumer.beginning_offsets(gaps)).items():
                    report_expired(partition, self._reached[partition], min(start, batch[partition][0].offset))

    async def advance(self, offsets: Mapping[TopicPartition, int]) -> None:
        """Records that all messages before `offsets` are processed. Under steady traffic the commit comes later."""
        self.uncommitted.update(offsets.items() - self._reached.items())
        self._reached |= offsets
        if time.monotonic() - self._committed_at >= _COMMIT_EVERY_SECONDS:
            await self.commit()

    async def commit(self) -> None:
        if offsets := self.uncommitted:
            self.uncommitted, self._committed_at = {}, time.monotonic()
            with suppress(CommitFailedError, IllegalStateError):  # The partitions' new owner repeats that work.
                async with asyncio.timeout(BROKER_SECONDS):
                    await self._consumer.commit(offsets)


def report_expired(partition: TopicPartition, next_offset: int, log_start: int) -> None:
    if next_offset < log_start:
        _EXPIRED.inc(log_start - next_offset)
        _log.error("Kafka deleted unread messages", **partition._asdict(), first=next_offset, last=log_start - 1)
