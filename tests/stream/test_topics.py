import asyncio

import pytest
from aiokafka.admin import NewTopic
from aiokafka.admin.config_resource import ConfigResource

from lineway.base.errors import LinewayError
from lineway.stream.kafka import Names, admin_client
from lineway.stream.topics import create_topics
from tests.support.running import eventually


async def settings_of(config, topic):
    """The settings that are set on the topic itself."""
    async with admin_client(config) as admin:
        (reply,) = await admin.describe_configs([ConfigResource("topic", topic)])
    entries = reply.to_object()["resources"][0]["config_entries"]
    return {each["config_names"]: each["config_value"] for each in entries if each["config_source"] == 1}


def make(config, topic, settings):
    async def run():
        async with admin_client(config) as admin:
            await admin.create_topics([NewTopic(topic, 1, 1, topic_configs=settings)])

    asyncio.run(run())
    eventually(lambda: asyncio.run(settings_of(config, topic)))


def test_inherited_retention_is_lifted_and_a_topics_own_settings_stay(kafka_config):
    names, lifted = Names(kafka_config), {"retention.ms": "-1", "retention.bytes": "-1"}
    as_0_1_0_made_it = {"max.message.bytes": "1000000", "message.timestamp.type": "LogAppendTime"}
    make(kafka_config, names.events, as_0_1_0_made_it)
    make(kafka_config, names.resolved, {"retention.ms": "86400000"})

    assert asyncio.run(create_topics(kafka_config)) == [names.dead_letters]

    def settings(topic):
        return asyncio.run(settings_of(kafka_config, topic))

    eventually(lambda: lifted.items() <= settings(names.dead_letters).items())
    assert settings(names.events) == as_0_1_0_made_it | lifted
    assert settings(names.resolved) == {"retention.ms": "86400000", "retention.bytes": "-1"}


def test_a_compacted_topic_is_refused(kafka_config):
    make(kafka_config, Names(kafka_config).events, {"cleanup.policy": "compact"})
    with pytest.raises(LinewayError, match="compacted"):
        asyncio.run(create_topics(kafka_config))
