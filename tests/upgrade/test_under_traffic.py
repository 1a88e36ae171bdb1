"""Helm migrates while the old pods still run, so 0.1.0 must do no harm on today's tables."""

import asyncio
import contextlib

import asyncpg
import pytest

from lineway.store.database import connect
from lineway.store.migrate import migrate_database, require_current_tables
from tests.upgrade.rehearsal import fill_release, rehearse
from tests.upgrade.release import Installation

pytestmark = pytest.mark.slow


def test_an_upgrade_under_traffic_and_kills_ends_as_a_new_installation_does(
    released_command, database_url, kafka_config, tmp_path
):
    with Installation(released_command, tmp_path, database_url, kafka_config) as old:
        filled = fill_release(old, 2000)
    users = rehearse(tmp_path, database_url, kafka_config, filled)
    assert users.replies["send: 200"] == len(users.acknowledged) > 0


async def test_a_migration_that_deadlocks_with_an_old_worker_is_tried_again(released_command, database_url, tmp_path):
    Installation(released_command, tmp_path, database_url).run("migrate")
    async with connect(database_url) as worker:
        # The longer timeout leaves it to the migration to notice the deadlock, and so to be its victim.
        await worker.execute("BEGIN; SET LOCAL deadlock_timeout = '5s'; LOCK run IN ROW EXCLUSIVE MODE")
        migrating = asyncio.create_task(migrate_database(database_url))
        while not await worker.fetchval(
            "SELECT count(*) FROM pg_locks WHERE relation = 'run'::regclass AND NOT granted"
        ):
            await asyncio.wait([migrating], timeout=0.01)
        with contextlib.suppress(asyncpg.DeadlockDetectedError):
            await worker.execute("LOCK observation IN ROW EXCLUSIVE MODE")
        await worker.execute("ROLLBACK")
        await migrating
        await require_current_tables(worker)
