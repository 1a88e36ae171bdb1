import asyncio
import ssl

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import KafkaConnectionError

from lineway.local.kafka import LocalKafka
from tests.support.servers import kafka_cluster, kill, secure_kafka


async def create_and_send(topic, value, copies=1, **client):
    admin = AIOKafkaAdminClient(**client)
    await admin.start()
    await admin.create_topics([NewTopic(topic, 1, copies)])
    await admin.close()
    async with AIOKafkaProducer(enable_idempotence=True, **client) as producer:
        await producer.send_and_wait(topic, value)


async def first_value(topic, **client):
    async with asyncio.timeout(120), AIOKafkaConsumer(auto_offset_reset="earliest", **client) as consumer:
        consumer.assign([TopicPartition(topic, 0)])
        return (await consumer.getone()).value


async def test_a_consumer_group_reads_from_the_shared_broker(kafka_config):
    client = {"bootstrap_servers": kafka_config.bootstrap_servers}
    await create_and_send(kafka_config.prefix, b"hello", **client)

    assert await first_value(kafka_config.prefix, group_id=kafka_config.prefix, **client) == b"hello"


@pytest.mark.slow
async def test_a_killed_broker_comes_back_with_its_port_and_messages(tmp_path):
    with LocalKafka(tmp_path / "a folder, né odd") as broker:
        address = broker.bootstrap_servers
        await create_and_send("kept", b"before the kill", bootstrap_servers=address)
        kill(broker)
        broker.start()

        assert await first_value("kept", bootstrap_servers=address) == b"before the kill"


@pytest.mark.slow
async def test_the_secure_listener_wants_the_right_password(tmp_path):
    with secure_kafka(tmp_path) as config:
        client = {
            "bootstrap_servers": config.bootstrap_servers,
            "security_protocol": "SASL_SSL",
            "ssl_context": ssl.create_default_context(cafile=config.ssl_ca_file),
            "sasl_plain_username": config.sasl_username,
        }
        password = config.sasl_password.get_secret_value()
        await create_and_send("private", b"over TLS", sasl_plain_password=password, **client)

        assert await first_value("private", sasl_plain_password=password, **client) == b"over TLS"
        stranger = AIOKafkaProducer(sasl_plain_password="wrong", **client)
        with pytest.raises(KafkaConnectionError):
            await stranger.start()
        await stranger.stop()


@pytest.mark.slow
async def test_a_cluster_of_three_outlives_one_node(tmp_path):
    with kafka_cluster(tmp_path) as nodes:
        await create_and_send("copied", b"three times", copies=3, bootstrap_servers=nodes[0].bootstrap_servers)
        kill(nodes[0])

        assert await first_value("copied", bootstrap_servers=nodes[1].bootstrap_servers) == b"three times"
