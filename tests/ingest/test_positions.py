"""Whatever Kafka drops or skips is either read again or shown as lost."""

import asyncio
import json
import random
import threading
import time

import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import NewTopic

from lineway.base.config import Config
from lineway.cli.migrate import prepare
from lineway.ingest import positions, stages, trimming
from lineway.stream.kafka import Names, admin_client, connection_options, new_producer, started
from lineway.stream.topics import create_topics
from lineway.writer.service import writer_service
from tests.cli.commands import run
from tests.ingest.backlogs import NO_WORKERS, NO_WRITER, accept, resolve_apart, status
from tests.support.running import eventually, running
from tests.support.servers import fetch
from tests.support.topics import expire, publish, recreate_topics
from tests.support.workload import archived, identities, workload


@pytest.fixture
def kafka_config(kafka_config, monkeypatch):
    monkeypatch.setattr(trimming, "CHECKPOINT_SECONDS", 0.1)
    kafka_config.partitions = 1
    return kafka_config


def reset_group(config, offset):
    """Moves the resolvers' group as `kafka-consumer-groups --reset-offsets` does."""

    async def commit():
        names, partition = Names(config), TopicPartition(Names(config).events, 0)
        consumer = AIOKafkaConsumer(
            **connection_options(config), group_id=names.resolver_group, enable_auto_commit=False
        )
        async with started(consumer):
            consumer.assign([partition])
            await consumer.commit({partition: offset})

    asyncio.run(commit())


def wait_for_checkpoint(url, condition):
    eventually(lambda: fetch(url, f"SELECT 1 FROM stream_checkpoint WHERE topic LIKE '%.events' AND {condition}"))


def test_events_deleted_unread_show_as_lost_until_an_admin_acknowledges_it(migrated_url, kafka_config):
    lost, kept = workload(28, seed=1), workload(4, seed=2)
    with running(migrated_url, kafka_config, NO_WORKERS) as lineway:
        accept(lineway, lost)
        expire(kafka_config, Names(kafka_config).events)
        assert lineway.get("/status/wait") == {"caughtUp": False, "lost": 28}
        assert "Lost          28" in run(lineway, "status", "--wait", 1, status=1)
        accept(lineway, kept)
    with running(migrated_url, kafka_config) as lineway:
        lineway.settle()
        assert archived(migrated_url) == identities(kept)
        assert "events were lost" in run(lineway, "send", "--wait", "-", stdin=json.dumps(kept[0]), status=1)
        (loss,) = lineway.get("/losses")["losses"]
        assert (status(lineway)["lost"], loss["events"], loss["exact"]) == (28, 28, True)

        reader = {"Authorization": f"Bearer {lineway.new_token('read')}"}
        assert lineway.http.post("/api/v1/losses/acknowledge", json={"through": 1}, headers=reader).status_code == 403
        run(lineway, "losses", "acknowledge", stdin="n\n", status=1)
        assert "loss of 28 events" in run(lineway, "losses", "acknowledge", "--yes")
        assert lineway.get("/status/wait") == {"caughtUp": True, "lost": 0}
        assert lineway.get("/losses")["losses"][0]["acknowledgedBy"] == "admin"
        assert "loss.acknowledge" in run(lineway, "audit")


def test_a_loss_that_came_after_the_one_acknowledged_goes_on_showing(lineway):
    fetch(lineway.config.dsn, "INSERT INTO loss (events, exact, reason) VALUES (5, true, 'seen'), (7, true, 'later')")
    assert [loss["reason"] for loss in lineway.call("POST", "/losses/acknowledge", {"through": 1})["losses"]] == [
        "seen"
    ]
    assert status(lineway)["lost"] == 7


@pytest.mark.slow
@pytest.mark.parametrize("offset", [12, 0], ids=["to latest", "to earliest"])
def test_a_reset_of_the_groups_offsets_neither_skips_nor_repeats_events(migrated_url, kafka_config, offset):
    first, second = workload(4, seed=1), workload(8, seed=2)
    with running(migrated_url, kafka_config) as lineway:
        lineway.send(*first)
    with running(migrated_url, kafka_config, NO_WORKERS) as lineway:
        accept(lineway, second)
        reset_group(kafka_config, offset)
        assert status(lineway)["pending"] == 8
    with running(migrated_url, kafka_config) as lineway:
        lineway.settle()
        assert status(lineway)["lost"] == 0
    assert archived(migrated_url) == identities(first + second)


@pytest.mark.slow
def test_a_group_whose_offsets_are_gone_loses_only_what_was_deleted_unread(migrated_url, kafka_config, monkeypatch):
    with running(migrated_url, kafka_config) as lineway:
        lineway.send(*workload(4, seed=1))
    with running(migrated_url, kafka_config, NO_WORKERS) as lineway:
        accept(lineway, workload(8, seed=2))
    expire(kafka_config, Names(kafka_config).events)
    name = Names.__init__
    monkeypatch.setattr(
        Names, "__init__", lambda self, config: name(self, config) or vars(self).update(resolver_group=config.prefix)
    )
    with running(migrated_url, kafka_config) as lineway:
        assert (status(lineway)["lost"], status(lineway)["pending"]) == (8, 0)


@pytest.mark.slow
def test_retention_that_overtakes_a_running_resolver_is_a_loss(migrated_url, kafka_config, monkeypatch):
    resolve, busy, go_on = stages.resolve, threading.Event(), threading.Event()

    def resolve_slowly(*arguments):
        busy.set()
        assert go_on.wait(120)
        return resolve(*arguments)

    monkeypatch.setattr(stages, "resolve", resolve_slowly)
    monkeypatch.setattr(stages, "_SLOW_EVENT_BYTES", 0)
    events = workload(8)
    with running(migrated_url, kafka_config) as lineway:
        accept(lineway, events[:1])
        assert busy.wait(120)
        assert lineway.http.get("/healthz").is_success, "a large event is resolved beside the event loop"
        for each in events[1:6]:  # They are large, so that the resolver cannot have fetched them all ahead.
            each["run"].setdefault("facets", {})["noise"] = {"hex": random.Random(1).randbytes(400_000).hex()}
            accept(lineway, [each])
        expire(kafka_config, Names(kafka_config).events)
        go_on.set()
        lineway.send(*events[6:])
        missing = set(identities(events)) - set(archived(migrated_url))
        assert missing <= set(identities(events[1:6]))
        assert status(lineway)["lost"] >= len(missing) > 0


@pytest.mark.slow
def test_facts_deleted_unread_are_made_again_from_the_events(migrated_url, kafka_config):
    events = workload(4)
    with running(migrated_url, kafka_config) as lineway:
        lineway.send(events[0])
        wait_for_checkpoint(migrated_url, "next_offset = 1 AND stored_at IS NOT NULL")
    with running(migrated_url, kafka_config, NO_WRITER) as lineway:
        resolve_apart(lineway, events[1:])
        expire(kafka_config, Names(kafka_config).resolved)
        assert status(lineway)["pending"] > 0
        eventually(lambda: status(lineway)["lag"]["resolver"] == 0)
    with running(migrated_url, kafka_config) as lineway:
        assert lineway.get("/status/wait") == {"caughtUp": True, "lost": 0}
    assert archived(migrated_url) == identities(events)


@pytest.mark.slow
def test_facts_whose_events_are_gone_too_are_a_loss(migrated_url, kafka_config):
    with running(migrated_url, kafka_config, NO_WRITER) as lineway:
        resolve_apart(lineway, workload(4)[:2])
        expire(kafka_config, Names(kafka_config).events)
        assert status(lineway)["lost"] == 0
        expire(kafka_config, Names(kafka_config).resolved)
        assert (status(lineway)["lost"], status(lineway)["pending"]) == (2, 0)


@pytest.mark.slow
def test_retention_that_keeps_dropping_facts_ends_as_a_loss_and_not_as_a_loop(migrated_url, kafka_config):
    with running(migrated_url, kafka_config, NO_WRITER) as lineway:
        accept(lineway, workload(4))
        for _ in range(positions.MAX_REREADS + 1):
            assert eventually(lambda: (now := status(lineway))["lag"]["resolver"] == 0 and now)["lost"] == 0
            expire(kafka_config, Names(kafka_config).resolved)
        assert status(lineway)["lost"] > 0
        assert "replay --from kafka" in run(lineway, "losses", "list", "--json")
        lineway.call("POST", "/replay", {"source": "kafka"})
        assert len(fetch(migrated_url, "SELECT FROM run")) > 0


@pytest.mark.slow
def test_recreated_topics_are_read_from_their_start_and_reported(migrated_url, kafka_config):
    first, second, third = workload(4, seed=1), workload(8, seed=2), workload(4, seed=3)
    with running(migrated_url, kafka_config) as lineway:
        resolve_apart(lineway, first)
        lineway.settle()
    recreate_topics(kafka_config)
    # The new topic is longer than the stored position before Lineway sees it.
    publish(kafka_config, Names(kafka_config).events, *(json.dumps(each).encode() for each in second))
    with running(migrated_url, kafka_config) as lineway:
        lineway.settle()
        assert set(archived(migrated_url)) == set(identities(first + second))
        assert [loss["exact"] for loss in lineway.get("/losses")["losses"]] == [False]
        recreate_topics(kafka_config)  # This time the workers are running.
        lineway.send(*third)
        assert len(lineway.get("/losses")["losses"]) >= 2
    assert set(archived(migrated_url)) == set(identities(first + second + third))


def test_migrate_reports_a_topic_that_was_deleted_before_anything_was_read(migrated_url, kafka_config):
    async def delete_and_migrate():
        async with admin_client(kafka_config) as admin:
            await admin.delete_topics([Names(kafka_config).events])
            while Names(kafka_config).events in await admin.list_topics():  # noqa: ASYNC110
                await asyncio.sleep(0.05)
        await prepare(Config(database_url=migrated_url, kafka=kafka_config))

    with running(migrated_url, kafka_config, NO_WORKERS) as lineway:
        accept(lineway, workload(8))
        wait_for_checkpoint(migrated_url, "end_offset = 8")
    asyncio.run(delete_and_migrate())
    assert fetch(migrated_url, "SELECT events, exact FROM loss") == [(8, False)]


@pytest.mark.slow
def test_an_upgrade_starts_where_the_group_stood(migrated_url, kafka_config):
    events = workload(8)
    asyncio.run(create_topics(kafka_config))
    publish(kafka_config, Names(kafka_config).events, *(json.dumps(each).encode() for each in events[:5]))
    reset_group(kafka_config, 5)
    expire(kafka_config, Names(kafka_config).events)
    with running(migrated_url, kafka_config) as lineway:
        lineway.send(*events[5:])
        assert status(lineway)["lost"] == 0
    assert archived(migrated_url) == identities(events[5:])


@pytest.mark.slow
def test_the_age_of_the_oldest_event_follows_it_through_the_stages(migrated_url, kafka_config):
    async def publish_an_hour_ago():
        async with admin_client(kafka_config) as admin:
            await admin.create_topics([NewTopic(Names(kafka_config).events, 1, 1)])  # It keeps a producer's times.
        async with started(new_producer(kafka_config, 30_000, None)) as producer:
            body, then = json.dumps(workload(4)[0]).encode(), int(time.time() - 3600) * 1000
            await producer.send_and_wait(Names(kafka_config).events, body, timestamp_ms=then)

    asyncio.run(publish_an_hour_ago())
    for services, stage in [(NO_WORKERS, "resolver"), (NO_WRITER, "writer")]:
        with running(migrated_url, kafka_config, services) as lineway:
            now = eventually(lambda: (now := status(lineway))["pending"] == now["lag"][stage] == 1 and now)  # noqa: B023
            assert 3600 <= now["oldestPendingSeconds"] < 7200
            assert "Oldest        1:0" in run(lineway, "status")
    with running(migrated_url, kafka_config, [*NO_WORKERS, writer_service]) as lineway:
        now = eventually(lambda: (now := status(lineway))["pending"] == now["lag"]["binder"] > 0 and now)
        assert now["oldestPendingSeconds"] >= 3600
