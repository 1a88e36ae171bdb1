"""Reaching a test's own topics directly, from synchronous code."""

import asyncio

from aiokafka import TopicPartition
from aiokafka.admin import RecordsToDelete

from lineway.stream.kafka import Names, admin_client, new_producer, started
from lineway.stream.lag import LagReader
from lineway.stream.topics import create_topics


def publish(config, topic, *values, headers=None):
    async def run():
        async with started(new_producer(config, 30_000, "zstd")) as producer:
            for value in values:
                await producer.send_and_wait(topic, value, partition=0, headers=headers)

    asyncio.run(run())


def recreate_topics(config):
    async def run():
        names = Names(config)
        topics = [names.events, names.resolved, names.dead_letters]
        async with admin_client(config) as admin:
            await admin.delete_topics(topics)
            while set(topics) & set(await admin.list_topics()):  # noqa: ASYNC110
                await asyncio.sleep(0.05)
        await create_topics(config)

    asyncio.run(run())


def events_in_topic(config, topic=None):
    async def run():
        async with LagReader.open(config) as reader:
            starts, ends = await reader.extent(await reader.partitions([topic or reader.names.events]))
            return sum(ends.values()) - sum(starts.values())

    return asyncio.run(run())


def expire(config, topic):
    """As Kafka's retention would, deletes all that the topic holds."""

    async def run():
        async with LagReader.open(config) as reader:
            _, ends = await reader.extent(await reader.partitions([topic]))
            await reader.admin.delete_records({TopicPartition(*key): RecordsToDelete(end) for key, end in ends.items()})

    asyncio.run(run())
