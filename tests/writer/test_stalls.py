"""A writer that is frozen or cut off inside its transaction does not keep events from the graph."""

import asyncio
import contextlib
from urllib.parse import urlsplit

import pytest

from lineway.local.ports import LOOPBACK
from lineway.store.database import connect
from tests.faults.stack import SHORT_SESSION, Stack, frozen, own_servers
from tests.support.events import event
from tests.support.running import INGEST, eventually
from tests.support.servers import fetch

pytestmark = pytest.mark.slow
BLOCKED = "SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND backend_xid IS NOT NULL"


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with own_servers(tmp_path_factory.mktemp("servers")) as both:
        yield both


@contextlib.asynccontextmanager
async def link_to(database_url):
    """Yields a URL that leads to the database, and a function that silences the link without closing it."""
    url, open_link = urlsplit(database_url), asyncio.Event()
    open_link.set()

    async def carry(reader, writer):
        with contextlib.suppress(OSError), contextlib.closing(writer):
            while data := await reader.read(1 << 16):
                await open_link.wait()
                writer.write(data)
            await open_link.wait()  # A silent link does not pass on its closing either.

    async def serve(reader, writer):
        far_reader, far_writer = await asyncio.open_connection(url.hostname, url.port)
        with contextlib.suppress(asyncio.CancelledError):  # The test ends with connections open.
            await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer))

    async with await asyncio.start_server(serve, LOOPBACK, 0) as server:
        login, port = url.netloc.rpartition("@")[0], server.sockets[0].getsockname()[1]
        yield url._replace(netloc=f"{login}@{LOOPBACK}:{port}").geturl(), open_link.clear
        open_link.set()


# A row lock stops the writer between two SQL statements. A table lock stops it while it prepares one, which Postgres
# does not count as idle.
@pytest.mark.parametrize(
    ("fault", "lock"),
    [
        ("frozen", "SELECT FROM consumer_offset WHERE topic LIKE '%.resolved' FOR UPDATE"),
        ("frozen", "LOCK consumer_offset IN SHARE MODE"),
        ("cut off", "SELECT FROM consumer_offset WHERE topic LIKE '%.resolved' FOR UPDATE"),
    ],
    ids=["frozen", "frozen while preparing", "cut off"],
)
async def test_another_writer_stores_the_batch_while_the_fault_lasts(servers, tmp_path, fault, lock):
    async def until(condition):
        await asyncio.to_thread(eventually, condition, 60)

    async with contextlib.AsyncExitStack() as held:
        stack = await asyncio.to_thread(held.enter_context, Stack(tmp_path, *servers, workers=0))
        url, silence = await held.enter_async_context(link_to(stack.database_url))
        session = {"LINEWAY_KAFKA_SESSION_SECONDS": str(SHORT_SESSION)}
        stack.add("resolver")
        victim = stack.add("writer", LINEWAY_DATABASE_URL=url, **session)
        await asyncio.to_thread(victim.wait_until_ready)
        async with connect(stack.database_url) as blocker, blocker.transaction():
            await blocker.execute(lock)
            await until(lambda: stack.ingest.http.post(f"{INGEST}/batch", json=[event(["a"], ["b"])]).is_success)
            await until(lambda: fetch(stack.database_url, BLOCKED))
            held.enter_context(frozen(victim)) if fault == "frozen" else silence()
        stack.add("writer", **session)
        await until(lambda: fetch(stack.database_url, "SELECT FROM run"))
