from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import RecordsToDelete
from prometheus_client import REGISTRY

from lineway.stream.kafka import Names, admin_client, connection_options, create_topics, new_producer, started
from lineway.stream.progress import Progress


async def test_retention_that_overtakes_a_running_consumer_is_reported(kafka_config):
    await create_topics(kafka_config)
    partition = TopicPartition(Names(kafka_config).events, 0)
    expired_before = REGISTRY.get_sample_value("lineway_messages_expired_unread_total")
    async with started(new_producer(kafka_config, 30_000, None)) as producer, admin_client(kafka_config) as admin:
        for _ in range(5):
            await producer.send_and_wait(partition.topic, b"{}", partition=0)
        await admin.delete_records({partition: RecordsToDelete(4)})
    options = connection_options(kafka_config) | {"group_id": kafka_config.prefix, "auto_offset_reset": "earliest"}
    async with started(AIOKafkaConsumer(**options, enable_auto_commit=False)) as consumer:
        consumer.assign([partition])
        consumer.seek(partition, 1)
        progress = Progress(consumer)
        await progress.advance({partition: 1})
        await progress.check_for_gaps({partition: [await consumer.getone()]})
    assert REGISTRY.get_sample_value("lineway_messages_expired_unread_total") - expired_before == 3
