"""Every read gets its connection from one place, which checks the caller and takes one snapshot."""

from contextlib import ExitStack, asynccontextmanager

import asyncpg
import httpx
import pytest
from fastapi import Response

from lineway.api.database import Db, QueryDb
from lineway.api.service import api_service
from lineway.serving import connections
from lineway.store.database import connect
from tests.support.running import running

LARGE = 24 << 20  # This is more than the kernel's socket buffers take.


@asynccontextmanager
async def new_routes(process):
    """These routes name no guard and begin no transaction."""

    async def count_twice(db):
        before = await db.fetchval("SELECT count(*) FROM column_name")
        async with connect(process.config.dsn) as other:
            await other.execute("INSERT INTO column_name VALUES (gen_random_uuid())")
        with pytest.raises(asyncpg.ReadOnlySQLTransactionError):
            async with db.transaction():
                await db.execute("DELETE FROM column_name")
        return [before, await db.fetchval("SELECT count(*) FROM column_name")]

    @process.app.get("/plain")
    async def plain(db: Db):
        return await count_twice(db)

    @process.app.get("/query")
    async def query(db: QueryDb):
        return await count_twice(db)

    @process.app.get("/timeout")
    async def timeout(db: Db):
        return await db.fetchval("SHOW statement_timeout")

    @process.app.get("/large")
    async def large():
        return Response(bytes(LARGE))

    yield


@pytest.fixture(scope="module")
def server(new_database):
    with new_database() as url, running(url, services=[api_service, new_routes]) as lineway:
        yield lineway


@pytest.mark.parametrize("path", ["/plain", "/query"])
def test_a_new_route_needs_a_token_and_reads_one_snapshot(server, path):
    assert httpx.get(server.url + path).status_code == 401
    (first, unchanged), (later, _) = (server.http.get(path).json() for _ in range(2))
    assert first == unchanged == later - 1


def test_postgres_itself_bounds_a_reads_queries(server):
    assert server.http.get("/timeout").json() == "30s"


def test_replies_that_nobody_reads_are_dropped_once_they_hold_too_much(server, monkeypatch):
    monkeypatch.setattr(connections, "MAX_UNSENT_BYTES", 1 << 20)
    with ExitStack() as clients:
        unread = clients.enter_context(server.http.stream("GET", "/large"))
        assert len(server.http.get("/large").content) == LARGE
        with pytest.raises(httpx.TransportError):
            unread.read()
