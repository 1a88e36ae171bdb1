"""Looks at the topics from outside the consumer groups: where they start and end, and what waits in them."""

import asyncio
import gc
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import GroupCoordinatorNotAvailableError, UnknownTopicOrPartitionError
from aiokafka.structs import OffsetAndMetadata
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from lineway.base.config import KafkaConfig
from lineway.stream.kafka import Names, admin_client, connection_options, started

Offsets = dict[TopicPartition, int]


@dataclass
class LagReader:
    names: Names
    admin: AIOKafkaAdminClient
    consumer: AIOKafkaConsumer

    @classmethod
    @asynccontextmanager
    async def open(cls, config: KafkaConfig) -> AsyncIterator["LagReader"]:
        options = connection_options(config) | {"auto_offset_reset": "earliest", "fetch_max_wait_ms": 50}
        async with admin_client(config) as admin, started(AIOKafkaConsumer(**options)) as consumer:
            yield cls(Names(config), admin, consumer)

    # A new broker makes its topic of offsets when it is first asked for a group's, and cannot answer until then.
    @retry(
        retry=retry_if_exception_type(GroupCoordinatorNotAvailableError),
        wait=wait_fixed(0.2),
        stop=stop_after_delay(6),
        reraise=True,
    )
    async def resolver_commits(self, partitions: Iterable[TopicPartition]) -> dict[TopicPartition, OffsetAndMetadata]:
        """Returns what the resolvers' group has committed in those of `partitions` that hold events."""
        events = [partition for partition in partitions if partition.topic == self.names.events]
        commits = await self.admin.list_consumer_group_offsets(self.names.resolver_group, partitions=events)
        if not commits:  # aiokafka ignores an error that concerns the whole group, as while a broker is starting.
            raise GroupCoordinatorNotAvailableError(f"No offsets could be read for {self.names.resolver_group}")
        return {partition: commit for partition, commit in commits.items() if commit.offset >= 0}

    async def resolved_up_to(self) -> dict[tuple[str, int], int]:
        commits = await self.resolver_commits(await self.partitions([self.names.events]))
        return {partition: commit.offset for partition, commit in commits.items()}

    async def partitions(self, topics: Iterable[str]) -> list[TopicPartition]:
        partitions = []
        for topic in await self.admin.describe_topics(list(topics)):
            if topic["error_code"]:
                raise UnknownTopicOrPartitionError(f"{topic['topic']}: run `lineway migrate`")
            partitions += [TopicPartition(topic["topic"], each["partition"]) for each in topic["partitions"]]
        return sorted(partitions)

    async def extent(self, partitions: list[TopicPartition]) -> tuple[Offsets, Offsets]:
        """Returns the first offset of each partition, and the offset after its last message."""
        starts, ends = await asyncio.gather(
            self.consumer.beginning_offsets(partitions), self.consumer.end_offsets(partitions)
        )
        return starts, ends

    async def first_records(self, offsets: Offsets, ends: Offsets) -> dict[TopicPartition, ConsumerRecord]:
        """Returns each partition's first record from its offset on, if there is one before its end."""
        found: dict[TopicPartition, ConsumerRecord] = {}
        if not (left := set(offsets)):
            return found
        # aiokafka leaves a fetch that was read only in part in a reference cycle, with up to 1 MB for each partition.
        gc.collect(1)
        self.consumer.assign(list(left))
        try:
            for partition, offset in offsets.items():
                self.consumer.seek(partition, offset)
            while left:
                for partition, records in (await self.consumer.getmany(*left, timeout_ms=100, max_records=1)).items():
                    found[partition] = records[0]
                    self.consumer.pause(partition)
                left = {each for each in left - found.keys() if await self.consumer.position(each) < ends[each]}
        finally:
            self.consumer.unsubscribe()
        return found
