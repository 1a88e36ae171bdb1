import asyncio
import gc

from aiokafka.consumer.fetcher import PartitionRecords

from lineway.stream.kafka import Names
from lineway.stream.lag import LagReader
from lineway.stream.topics import create_topics
from tests.support.topics import publish


def fetches_in_memory():
    return sum(type(each) is PartitionRecords for each in gc.get_objects())


def test_dating_a_backlog_again_and_again_keeps_no_fetches_in_memory(kafka_config):
    topic = Names(kafka_config).events
    asyncio.run(create_topics(kafka_config))
    publish(kafka_config, topic, b"first", b"second")

    async def look(times):
        async with LagReader.open(kafka_config) as reader:
            first = (await reader.partitions([topic]))[:1]
            for _ in range(times):
                records = await reader.first_records(*await reader.extent(first))
                assert [each.value for each in records.values()] == [b"first"]

    gc.collect()
    before = fetches_in_memory()
    gc.disable()  # A running service collects so seldom that it comes to the same.
    try:
        asyncio.run(look(12))
        assert fetches_in_memory() - before <= 3
    finally:
        gc.enable()
