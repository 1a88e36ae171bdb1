import asyncio
import random

import pytest
from aiokafka.admin import NewTopic
from pydantic import SecretStr

from lineway.base.config import Config
from lineway.base.errors import LinewayError
from lineway.cli.migrate import prepare
from lineway.stream.kafka import Names, admin_client, connection_options
from lineway.stream.topics import create_topics
from tests.support.events import event, fqn
from tests.support.running import running
from tests.support.servers import secure_kafka


@pytest.mark.slow
def test_every_stage_works_over_sasl_and_tls(migrated_url, tmp_path):
    with secure_kafka(tmp_path) as kafka:
        with running(migrated_url, kafka) as lineway:
            lineway.send(event(["a"], ["b"]))
            assert lineway.edges() == [(fqn("a"), fqn("b"))]
            assert lineway.call("POST", "/replay", {"source": "kafka"})["events"] == 1
        for wrong in ({"sasl_password": SecretStr("wrong")}, {"ssl_ca_file": None}):
            with pytest.raises(LinewayError, match="LINEWAY_KAFKA_BOOTSTRAP_SERVERS"):
                asyncio.run(prepare(Config(database_url=migrated_url, kafka=kafka.model_copy(update=wrong))))
        with pytest.raises(LinewayError, match="LINEWAY_KAFKA_SASL_PASSWORD"):
            connection_options(kafka.model_copy(update={"sasl_password": None}))


def test_an_event_too_large_for_the_topic_costs_its_batch_nothing(migrated_url, kafka_config):
    kafka_config.partitions = 1
    asyncio.run(create_topics(kafka_config.model_copy(update={"max_event_bytes": 100_000})))
    large = event(run="large", run_facets={"noise": {"hex": random.Random(1).randbytes(200_000).hex()}})
    with running(migrated_url, kafka_config) as lineway:
        lineway.settle()
        reply = lineway.call("POST", "/lineage/batch", [event(run="before"), large, event(run="after")])
        assert [(each["index"], each["reason"][:9]) for each in reply["failed_events"]] == [(1, "Too large")]
        assert {run["runId"] for run in lineway.export("run")} == {"before", "after"}


def test_facts_too_large_for_a_topic_made_by_someone_else_stop_nothing(migrated_url, kafka_config):
    async def make_a_tight_topic():
        async with admin_client(kafka_config) as admin:
            limit = {"max.message.bytes": "100000"}
            await admin.create_topics([NewTopic(Names(kafka_config).resolved, 1, 1, topic_configs=limit)])

    asyncio.run(make_a_tight_topic())
    large = event("a", "b", run="large", job_facets={"sql": {"query": random.Random(1).randbytes(200_000).hex()}})
    with running(migrated_url, kafka_config) as lineway:
        lineway.send(large)
        lineway.send(event("b", "c", run="after"))
        assert {run["runId"] for run in lineway.export("run")} == {"large", "after"}
        assert lineway.get("/status")["deadLetters"] == 0


@pytest.mark.slow
@pytest.mark.parametrize(("compression", "failed"), [("gzip", []), ("none", [1])])
def test_events_are_sized_by_the_compression_that_the_broker_takes(migrated_url, kafka_config, compression, failed):
    kafka_config.compression = compression
    large = event(run="large", run_facets={"noise": {"text": "a " * 1_000_000}})
    with running(migrated_url, kafka_config) as lineway:
        lineway.settle()
        reply = lineway.call("POST", "/lineage/batch", [event(run="small"), large])
        assert [each["index"] for each in reply["failed_events"]] == failed
        assert len(lineway.export("run")) == 2 - len(failed)
