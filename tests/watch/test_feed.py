import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from aiokafka import AIOKafkaConsumer

from lineway.store.feed import expire_changes, last_expired, note_changes, number_changes
from lineway.stream.kafka import Names, connection_options, started
from tests.support.events import event, fqn, lifecycle, table
from tests.support.running import eventually

REPLACED = table("b", lifecycleStateChange=lifecycle("OVERWRITE"))


def brief(changes):
    return sorted((each["type"], each.get("source") or each.get("job")) for each in changes)


async def test_only_changes_are_noted(watched):
    failed = event(["new"], [REPLACED], "FAIL", hour=3)
    await watched.send(event(["old"], [REPLACED]))
    assert brief(await watched.changes()) == [("edge.added", fqn("old"))]
    await watched.send(event(["old"], [REPLACED], hour=1))
    assert await watched.changes() == []
    await watched.send(event(["new"], [REPLACED], hour=2))
    assert brief(await watched.changes()) == [("edge.added", fqn("new")), ("edge.removed", fqn("old"))]
    await watched.send(failed | {"eventType": "START"})
    await watched.send(failed)
    await watched.send(failed)
    assert brief(await watched.changes()) == [("run.failed", "load")]


async def test_a_change_that_commits_late_is_not_skipped(watched):
    async with watched.graph.pool.acquire() as slow, slow.transaction():
        await note_changes(slow, "slow", [(1, {})])
        await note_changes(watched.connection, "quick", [(1, {})])
        (quick,) = await watched.changes()
    assert [(each["type"], each["position"]) for each in await watched.changes()] == [("slow", quick["position"] + 1)]


async def test_old_changes_expire(watched):
    await note_changes(watched.connection, "old", [(1, {})])
    latest = await number_changes(watched.connection)
    await expire_changes(watched.connection, timedelta(days=1))
    assert await last_expired(watched.connection) < latest
    await expire_changes(watched.connection, timedelta())
    assert await last_expired(watched.connection) == latest


def test_pages_join_up_and_a_poll_waits_for_the_next_change(lineway):
    failed = event(kind="FAIL", job="other")
    lineway.send(event([f"t{n}" for n in range(6)], ["b"]), failed)
    pages = [lineway.get("/feed", after=after, limit=3) for after in (0, 3, 6)]
    assert [each["position"] for page in pages for each in page["changes"]] == list(range(1, 8))
    assert lineway.call("POST", "/replay", {"rebuild": True})
    lineway.settle()
    with ThreadPoolExecutor() as pool:
        polled = pool.submit(lineway.get, "/feed", after=7, wait=45)
        lineway.send(event(["b"], ["c"], job="next"))
        assert brief(polled.result()["changes"]) == [("edge.added", fqn("b"))]
    assert lineway.http.get("/api/v1/feed?after=99").status_code == 409


async def test_the_topic_has_the_feed(lineway_kafka, kafka_config):
    lineway_kafka.send(event(["a", "b"], ["c"]))
    changes = eventually(lambda: lineway_kafka.get("/feed")["changes"])
    options = connection_options(kafka_config) | {"auto_offset_reset": "earliest", "metadata_max_age_ms": 200}
    async with started(AIOKafkaConsumer(Names(kafka_config).changes, **options)) as consumer:
        assert [json.loads((await consumer.getone()).value) for _ in changes] == changes
