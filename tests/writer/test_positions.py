import subprocess

import pytest
from prometheus_client import REGISTRY

from lineway.api.service import api_service
from lineway.gateway.service import gateway_service
from lineway.local.postgres import programs
from lineway.resolver.service import resolver_service
from lineway.stream.kafka import Names
from tests.support.running import INGEST, eventually, running
from tests.support.servers import fetch
from tests.support.topics import expire, recreate_topics
from tests.support.workload import archived, identities, workload

WITHOUT_WRITER = [gateway_service, api_service, resolver_service]


def send_apart(lineway, events):
    """Each becomes a message of its own on the writer's topic."""
    for each in events:
        eventually(lambda each=each: lineway.http.post(INGEST, json=each).status_code == 200)
        eventually(lambda: lineway.http.get("/api/v1/status").json().get("lag", {}).get("resolver") == 0)


def test_a_database_restored_from_a_backup_catches_itself_up(migrated_url, database_url, kafka_config, tmp_path):
    before, after = workload(100, seed=1), workload(100, seed=2)
    with running(migrated_url, kafka_config) as lineway:
        lineway.send(*before)
        subprocess.run([programs() / "pg_dump", "-Fc", "-f", tmp_path / "backup", migrated_url], check=True)
        lineway.send(*after)
        graph, archive = lineway.export(), archived(migrated_url)
    subprocess.run([programs() / "pg_restore", "--exit-on-error", "-d", database_url, tmp_path / "backup"], check=True)
    with running(database_url, kafka_config) as restored:
        assert restored.export() == graph
    assert archived(database_url) == archive


@pytest.mark.slow
def test_offsets_into_a_deleted_topic_skip_nothing_in_the_new_one(migrated_url, kafka_config):
    kafka_config.partitions = 1
    first, second, third = workload(4, seed=1), workload(8, seed=2), workload(4, seed=3)
    with running(migrated_url, kafka_config) as lineway:
        send_apart(lineway, first)
        lineway.settle()
    recreate_topics(kafka_config)
    with running(migrated_url, kafka_config, WITHOUT_WRITER) as lineway:
        send_apart(lineway, second)  # the new topic is now longer than the stored offset
    with running(migrated_url, kafka_config) as lineway:
        lineway.settle()
        assert set(archived(migrated_url)) == set(identities(first + second))
        recreate_topics(kafka_config)  # and under running workers
        lineway.send(*third)
    assert set(archived(migrated_url)) == set(identities(first + second + third))


def test_messages_that_kafka_deleted_unread_are_reported_and_can_be_replayed(migrated_url, kafka_config):
    def expired():
        return REGISTRY.get_sample_value("lineway_messages_expired_unread_total")

    kafka_config.partitions = 1
    events, expired_before = workload(4), expired()
    with running(migrated_url, kafka_config) as lineway:
        lineway.send(events[0])
    with running(migrated_url, kafka_config, WITHOUT_WRITER) as lineway:
        send_apart(lineway, events[1:])
    expire(kafka_config, Names(kafka_config).resolved)
    with running(migrated_url, kafka_config) as lineway:
        assert expired() - expired_before == 3
        assert fetch(migrated_url, "SELECT sum(events) FROM chunk") == [(1,)]
        assert lineway.call("POST", "/replay", {"source": "kafka"})["next"] is None
    assert archived(migrated_url) == identities(events)
