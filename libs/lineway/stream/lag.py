"""Measures how many messages wait in the topics."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import UnknownTopicOrPartitionError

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

    async def unresolved_events(self) -> int:
        return await self.count_after([self.names.events], await self.resolved_up_to())

    async def resolved_up_to(self) -> dict[tuple[str, int], int]:
        committed = await self.admin.list_consumer_group_offsets(self.names.resolver_group)
        return {partition: max(each.offset, 0) for partition, each in committed.items()}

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

    async def count_after(self, topics: Iterable[str], positions: Mapping[tuple[str, int], int]) -> int:
        """Counts the messages from `positions` on. The caller reads those first, so that none is missed."""
        partitions = await self.partitions(topics)
        starts, ends = await self.extent(partitions)
        waiting = 0
        for partition in partitions:
            position = positions.get(partition, 0)
            # A position past the end means that the topic was recreated, and will be read from its start.
            waiting += ends[partition] - max(starts[partition], position if position <= ends[partition] else 0)
        return waiting
