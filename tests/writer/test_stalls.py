"""A writer that is frozen or cut off inside its transaction does not keep events from the graph."""

import asyncio
import contextlib

import pytest

from lineway.store.database import connect
from tests.faults.stack import Stack, cut_off_from_postgres, frozen, own_servers
from tests.support.events import event
from tests.support.running import INGEST, eventually
from tests.support.servers import fetch

pytestmark = pytest.mark.slow
BLOCKED = "SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND backend_xid IS NOT NULL"


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with own_servers(tmp_path_factory.mktemp("servers")) as both:
        yield both


# A row lock stops the writer between two SQL statements. A table lock stops it while it prepares one, which Postgres
# does not count as idle.
@pytest.mark.parametrize(
    ("fault", "lock"),
    [
        (frozen, "SELECT FROM consumer_offset WHERE topic LIKE '%.resolved' FOR UPDATE"),
        (frozen, "LOCK consumer_offset IN SHARE MODE"),
        (cut_off_from_postgres, "SELECT FROM consumer_offset WHERE topic LIKE '%.resolved' FOR UPDATE"),
    ],
    ids=["frozen", "frozen while preparing", "cut off"],
)
async def test_another_writer_stores_the_batch_while_the_fault_lasts(servers, tmp_path, fault, lock):
    async def until(condition):
        await asyncio.to_thread(eventually, condition, 60)

    async with contextlib.AsyncExitStack() as held:
        stack = await asyncio.to_thread(held.enter_context, Stack(tmp_path, *servers, workers=0))
        stack.add("resolver")
        victim = stack.add("writer")
        await asyncio.to_thread(victim.wait_until_ready)
        async with connect(stack.database_url) as blocker, blocker.transaction():
            await blocker.execute(lock)
            await until(lambda: stack.ingest.http.post(f"{INGEST}/batch", json=[event(["a"], ["b"])]).is_success)
            await until(lambda: fetch(stack.database_url, BLOCKED))
            held.enter_context(fault(victim))
        stack.add("writer")
        await until(lambda: fetch(stack.database_url, "SELECT FROM run"))
