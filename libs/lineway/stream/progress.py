"""Keeps track of how far a consumer has got, and commits that to its group."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError
from aiokafka.structs import OffsetAndMetadata

from lineway.rules.naming.ids import name_id

BROKER_SECONDS = 20
_COMMIT_EVERY_SECONDS = 0.5  # A commit costs the broker as much as a batch of events.


class Reached(NamedTuple):
    """All messages before `next_offset` are processed. `mark` identifies the last of them, or is 0."""

    next_offset: int
    mark: int = 0

    @classmethod
    def after(cls, record: ConsumerRecord) -> "Reached":
        return cls(record.offset + 1, name_id(record.timestamp, record.serialized_value_size))

    def as_commit(self, generation: str) -> OffsetAndMetadata:
        """The metadata tells Lineway's own commits from offsets that somebody has reset."""
        return OffsetAndMetadata(self.next_offset, f"{generation} {self.mark}")

    @classmethod
    def from_commit(cls, commit: OffsetAndMetadata, generation: str) -> "Reached | None":
        """Returns None unless a worker made the commit in this generation."""
        found, _, mark = (commit.metadata or "").partition(" ")
        return cls(commit.offset, int(mark)) if found == generation else None


ReachedByPartition = Mapping[TopicPartition, Reached]


class Progress:
    """`save` stores the offsets in Postgres before the group hears of them, and returns their generation."""

    def __init__(self, consumer: AIOKafkaConsumer, save: Callable[[ReachedByPartition], Awaitable[str]]) -> None:
        self._consumer, self._save = consumer, save
        self._reached: dict[TopicPartition, Reached] = {}
        self._committed_at = 0.0
        self.uncommitted: dict[TopicPartition, Reached] = {}

    def start_from(self, starts: ReachedByPartition) -> None:
        """The starts are committed too, which corrects a group whose offsets were reset."""
        self._reached, self.uncommitted = dict(starts), dict(starts)
        for partition, start in starts.items():
            self._consumer.seek(partition, start.next_offset)

    async def advance(self, reached: ReachedByPartition) -> None:
        """Records progress. Under steady traffic the commit comes a little later."""
        for partition, now in reached.items():
            if now.next_offset > self._reached[partition].next_offset:
                self._reached[partition] = self.uncommitted[partition] = now
        if time.monotonic() - self._committed_at >= _COMMIT_EVERY_SECONDS:
            await self.commit()

    async def commit(self) -> None:
        if reached := self.uncommitted:
            self.uncommitted, self._committed_at = {}, time.monotonic()
            generation = await self._save(reached)
            with suppress(CommitFailedError, IllegalStateError):  # The partitions have a new owner.
                async with asyncio.timeout(BROKER_SECONDS):
                    await self._consumer.commit({each: now.as_commit(generation) for each, now in reached.items()})
