"""One caller's reads do not hold up another's, and a read that nobody waits for ends."""

import contextlib
import select
import socket

import asyncpg
import pytest

from lineway.api import database
from lineway.query import edges, turns
from tests.support.events import event, fqn
from tests.support.running import eventually, running
from tests.support.servers import fetch

STUCK = "/api/v1/pipelines"  # It reads the table `run`, which these tests lock.
# Background workers may wait for the lock too, so only the sessions of the API's pools count.
BLOCKED = """
    SELECT FROM pg_stat_activity
    WHERE datname = current_database() AND wait_event_type = 'Lock' AND application_name = 'lineway api'
"""


@pytest.fixture(scope="module")
def server(new_database):
    with new_database() as url, running(url) as lineway:
        lineway.send(event(["a"], ["b"]), event(["b"], ["c"], job="onward"))
        yield lineway


@contextlib.asynccontextmanager
async def locked(server, table):
    blocker = await asyncpg.connect(server.config.dsn)
    await blocker.execute(f"BEGIN; LOCK {table}")
    yield
    await blocker.close()


@contextlib.contextmanager
def asking(server, token, path, count):
    with contextlib.ExitStack() as stack:
        address = server.config.host, server.config.port
        clients = [stack.enter_context(socket.create_connection(address, timeout=60)) for _ in range(count)]
        for client in clients:
            client.sendall(f"GET {path} HTTP/1.1\r\nAuthorization: Bearer {token}\r\n\r\n".encode())
        yield clients


def status(client):
    return int(client.recv(100).split()[1])


def blocked(server):
    return len(fetch(server.config.dsn, BLOCKED))


async def test_a_caller_gets_only_its_share_and_is_refused_past_its_queue(server, monkeypatch):
    monkeypatch.setattr(turns, "MAX_QUEUED_OF_A_CALLER", 20)
    admitted = 20 + turns.READS_OF_A_CALLER
    with contextlib.ExitStack() as stack:
        async with locked(server, "run"):
            clients = stack.enter_context(asking(server, server.new_token("read"), STUCK, admitted + 1))
            eventually(lambda: select.select(clients, [], [], 0)[0])
            eventually(lambda: blocked(server) == turns.READS_OF_A_CALLER)
            assert server.get("/asset", fqn=fqn("a"))["kind"] == "table"
        assert sorted(map(status, clients)) == [200] * admitted + [429]


async def test_a_caller_runs_one_large_read_at_a_time_beside_those_of_others(server, monkeypatch):
    monkeypatch.setattr(edges, "SMALL_READ_EDGES", 1)
    waiting = "SELECT FROM pg_stat_activity WHERE state = 'idle in transaction' AND query LIKE '%column_bytes%'"
    with contextlib.ExitStack() as stack:
        async with locked(server, "run"):
            path = f"/api/v1/edge?source={fqn('a')}&target={fqn('b')}"
            clients = stack.enter_context(asking(server, server.new_token("read"), path, 3))
            eventually(lambda: (blocked(server), len(fetch(server.config.dsn, waiting))) == (1, 2))
            assert len(server.get("/graph", asset=fqn("a"))["edges"]) == 2
        assert list(map(status, clients)) == [200] * 3


async def test_a_query_ends_in_postgres_when_its_client_goes_away(server):
    async with locked(server, "run"):
        with asking(server, server.token, STUCK, 5):
            eventually(lambda: blocked(server))
        eventually(lambda: not blocked(server), seconds=database.READ_SECONDS - 5)
        assert server.get("/asset", fqn=fqn("a"))["kind"] == "table"


async def test_a_read_that_takes_too_long_is_ended_with_a_message(server, monkeypatch):
    monkeypatch.setattr(database, "READ_SECONDS", 0.2)
    async with locked(server, "run"):
        reply = server.http.get(STUCK)
        assert (reply.status_code, "took over" in reply.json()["message"]) == (503, True)
        eventually(lambda: not blocked(server), seconds=25)
