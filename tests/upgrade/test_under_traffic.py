"""Helm migrates while the old pods still run, so 0.1.0 must do no harm on today's tables."""

import asyncio
import contextlib
import itertools
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import asyncpg
import pytest

from lineway.store.database import connect
from lineway.store.migrate import migrate_database, require_current_tables
from tests.support.events import fqn
from tests.support.running import eventually
from tests.support.up import LINEWAY
from tests.upgrade.contents import simple_run
from tests.upgrade.release import Installation

pytestmark = pytest.mark.slow
SERVICES = ("gateway", "resolver", "writer", "api")
_MOST_JOBS, _SECONDS_APART = 3000, 0.03


def test_the_release_takes_events_through_a_migration_and_none_is_lost(
    released_command, database_url, kafka_config, tmp_path
):
    acknowledged, stop = [], threading.Event()

    def send_until_stopped(http):
        for number in itertools.takewhile(lambda _: not stop.wait(_SECONDS_APART), range(_MOST_JOBS)):
            if http.post("/api/v1/lineage", json=simple_run(f"job{number}")).is_success:
                acknowledged.append(number)

    def let_some_through():
        before = len(acknowledged)
        eventually(lambda: len(acknowledged) > before + 40)

    with (
        Installation(released_command, tmp_path, database_url, kafka_config) as old,
        Installation(LINEWAY, tmp_path, database_url, kafka_config) as new,
        ThreadPoolExecutor() as threads,
    ):
        old.run("migrate")
        token = old.run("token", "create", "admin", "--scope", "admin")
        old.start(*SERVICES)
        old.send(token, simple_run("first"))
        sending = threads.submit(send_until_stopped, old.client("gateway", token).http)
        try:
            let_some_through()
            new.run("migrate")
            let_some_through()
            new.start(*SERVICES)
            let_some_through()
        finally:
            stop.set()
        sending.result()
        old.stop(*SERVICES, how=signal.SIGTERM)

        admin = new.client("api", token)
        eventually(lambda: admin.get("/status")["upgrade"] is None)
        assert {(fqn(f"job{each}_in"), fqn(f"job{each}_out")) for each in acknowledged} <= set(admin.edges())
        status = admin.get("/status")
        assert (status["deadLetters"], status["lost"]) == (0, 0)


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
