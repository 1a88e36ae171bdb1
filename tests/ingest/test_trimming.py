from datetime import timedelta

import pytest

from lineway.ingest import trimming
from lineway.store.checkpoints import deletable, keep_checkpoints
from lineway.store.database import connect
from lineway.store.evidence import Position
from lineway.store.positions import advance, load_positions
from lineway.stream.kafka import Names
from tests.ingest.backlogs import NO_WRITER, resolve_apart, status
from tests.support.running import eventually, running
from tests.support.servers import fetch
from tests.support.topics import events_in_topic
from tests.support.workload import archived, identities, workload

WEEK = timedelta(days=7)


@pytest.mark.slow
def test_only_what_postgres_has_held_for_the_grace_period_is_deleted(migrated_url, kafka_config, monkeypatch):
    def age_checkpoints():
        """Makes a week pass, and waits for two whole passes after that."""
        fetch(migrated_url, "UPDATE stream_checkpoint SET stored_at = stored_at - interval '7 days'")
        for _ in range(3):
            last = fetch(migrated_url, "SELECT max(taken_at) FROM stream_checkpoint")
            eventually(lambda last=last: fetch(migrated_url, "SELECT max(taken_at) FROM stream_checkpoint") != last)

    monkeypatch.setattr(trimming, "CHECKPOINT_SECONDS", 0.05)
    events, names = workload(8), Names(kafka_config)
    with running(migrated_url, kafka_config) as lineway:
        lineway.send(*events[:5])
        stored = "SELECT FROM stream_checkpoint WHERE stored_at IS NOT NULL AND topic LIKE '%.events' GROUP BY taken_at"
        eventually(lambda: fetch(migrated_url, f"{stored} HAVING sum(next_offset) = 5"))
        assert events_in_topic(kafka_config) == 5
    with running(migrated_url, kafka_config, NO_WRITER) as lineway:
        resolve_apart(lineway, events[5:])
        age_checkpoints()
        assert (events_in_topic(kafka_config), events_in_topic(kafka_config, names.resolved)) == (3, 3)
    with running(migrated_url, kafka_config.model_copy(update={"grace_days": 0})) as lineway:
        eventually(lambda: events_in_topic(kafka_config) == events_in_topic(kafka_config, names.resolved) == 0)
        assert status(lineway)["lost"] == 0
    assert archived(migrated_url) == identities(events)


async def test_checkpoints_thin_out_and_still_come_due_under_steady_traffic(migrated_url):
    async with connect(migrated_url) as connection:
        for step in range(1, 4 * 24 * 2):  # Two days pass, a quarter of an hour at a time.
            generation = (await load_positions(connection)).generation
            await advance(connection, generation, [Position("events", 0, step, 0), Position("facts", 0, step - 1, 0)])
            ends = {("events", 0): step, ("facts", 0): step}
            await keep_checkpoints(connection, "events", await load_positions(connection), ends, timedelta(days=1))
            await connection.execute(
                "UPDATE stream_checkpoint SET taken_at = taken_at - $1::interval, stored_at = stored_at - $1::interval",
                timedelta(minutes=15),
            )
        assert await connection.fetchval("SELECT count(DISTINCT taken_at) FROM stream_checkpoint") <= 30
        assert step - 96 - 8 <= (await deletable(connection, "events", timedelta(days=1)))["events", 0] <= step - 96
        assert await deletable(connection, "events", WEEK) == {}
