"""Reads on a real streaming replica, which is paused, silent, stopped or promoted."""

import asyncio
import contextlib
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from lineway.api import replica
from lineway.api.database import Db, QueryDb
from lineway.api.service import api_service
from lineway.gateway.service import gateway_service
from lineway.local.postgres import LocalPostgres
from lineway.store.migrate import migrate_database
from tests.faults.network import Network
from tests.support.events import event, fqn
from tests.support.running import INGEST, Lineway, eventually, running
from tests.support.servers import fetch
from tests.support.standby import standby_of

pytestmark = pytest.mark.slow


@contextlib.asynccontextmanager
async def telling_routes(process):
    @process.app.get("/api/v1/query-on-replica")
    async def query(db: QueryDb):
        return await db.fetchval("SELECT pg_is_in_recovery()")

    @process.app.get("/api/v1/other-on-replica")
    async def other(db: Db):
        return await db.fetchval("SELECT pg_is_in_recovery()")

    yield


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with LocalPostgres(tmp_path_factory.mktemp("primary"), {"fsync": "off"}) as primary, Network() as network:
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, migrate_database(primary.url)).result()
        with standby_of(primary, tmp_path_factory.mktemp("standby")) as standby:
            link = network.link(standby.port)
            linked_url = standby.url.replace(f":{standby.port}/", f":{link.ports[standby.port]}/")
            yield SimpleNamespace(primary=primary, standby=standby, link=link, linked_url=linked_url)


@pytest.fixture
def start(servers, monkeypatch):
    monkeypatch.setattr(replica, "MARGIN_SECONDS", 0.3)
    services = [gateway_service, api_service, telling_routes]
    with contextlib.ExitStack() as stack:

        def start(url=servers.linked_url, max_lag=600):
            options = {"replica_url": url, "replica_max_lag_seconds": max_lag}
            return stack.enter_context(running(servers.primary.url, services=services, **options))

        yield start


@contextlib.contextmanager
def paused(standby):
    fetch(standby.url, "SELECT pg_wal_replay_pause()")
    eventually(lambda: fetch(standby.url, "SELECT pg_get_wal_replay_pause_state()") == [("paused",)])
    try:
        yield
    finally:
        fetch(standby.url, "SELECT pg_wal_replay_resume()")


def on_replica(lineway):
    return lineway.get("/query-on-replica")


def shows(lineway, table):
    reply = lineway.http.get("/api/v1/graph", params={"asset": fqn(table)})
    assert reply.status_code in (200, 404), reply.text
    return reply.status_code == 200


def test_whenever_nothing_is_pending_the_replica_shows_it(start):
    lineway = start()
    eventually(lambda: on_replica(lineway))
    assert not lineway.get("/other-on-replica")
    for number in range(10):
        lineway.send(event(["a"], [f"fresh{number}"], job=f"fresh{number}"))
        assert shows(lineway, f"fresh{number}")


def test_a_paused_replica_counts_as_pending_and_delays_no_restriction_or_revocation(start, servers, monkeypatch):
    lineway = start()
    lineway.send(event(["a"], ["pay"], job="pay"))
    issued = lineway.call("POST", "/tokens", {"name": "reader", "scopes": ["read"]})
    reader = Lineway(lineway.url, issued["token"])
    eventually(lambda: on_replica(lineway) and reader.http.get("/api/v1/status").status_code == 200)
    assert on_replica(reader) and shows(reader, "pay")
    with paused(servers.standby), contextlib.closing(reader.http):
        eventually(lambda: lineway.http.post(INGEST, json=event(["a"], ["late"], job="late")).status_code == 200)
        status = eventually(lambda: (now := lineway.get("/status"))["lag"]["binder"] == 0 and now)
        assert (status["pending"], status["lag"]["replica"], shows(lineway, "late")) == (1, 1, False)
        assert status["oldestPendingSeconds"] > 0
        with monkeypatch.context() as patch:
            patch.setattr("lineway.api.catching_up._WAIT_SECONDS", 0.3)
            assert not lineway.get("/status/wait")["caughtUp"]

        lineway.call("PUT", "/restrictions", {"restrictions": [{"assets": fqn("pay"), "groups": ["hr"]}]})
        assert (shows(reader, "pay"), shows(reader, "late"), on_replica(lineway)) == (False, True, True)
        lineway.call("PUT", "/restrictions", {"restrictions": []})
        lineway.call("DELETE", f"/tokens/{issued['id']}")
        eventually(lambda: reader.http.get("/api/v1/query-on-replica").status_code == 401)
    assert lineway.get("/status/wait")["caughtUp"] and shows(lineway, "late")


def test_reads_leave_a_replica_that_lags_too_far_and_come_back_only_once_it_has_caught_up(start, servers):
    lineway = start(max_lag=1)
    eventually(lambda: on_replica(lineway))
    with paused(servers.standby):
        lineway.send(event(["a"], ["behind"], job="behind"))
        assert shows(lineway, "behind") and not on_replica(lineway)
        eventually(lambda: 'lineway_worker_up{worker="replica"} 0.0' in lineway.http.get("/metrics").text)
    while not on_replica(lineway):
        assert shows(lineway, "behind")
    assert shows(lineway, "behind")


def test_reads_go_on_while_the_replica_is_silent_or_down(start, servers, monkeypatch):
    monkeypatch.setattr(replica, "ANSWER_SECONDS", 0.5)
    lineway = start()
    eventually(lambda: on_replica(lineway))
    with servers.link.silent():
        assert not on_replica(lineway)
    eventually(lambda: on_replica(lineway))
    servers.standby.stop()
    assert not on_replica(lineway)
    lineway.send(event(["a"], ["meanwhile"], job="meanwhile"))
    assert shows(lineway, "meanwhile") and lineway.http.get("/readyz").status_code == 200
    servers.standby.start()
    eventually(lambda: on_replica(lineway))
    assert shows(lineway, "meanwhile")


def test_a_server_that_is_no_standby_of_this_database_is_never_read(start, servers):
    """This test ends the replication, so it comes last."""
    lineway = start()
    eventually(lambda: on_replica(lineway))
    fetch(servers.standby.url, "SELECT pg_promote()")
    lineway.send(event(["a"], ["split"], job="split"))
    assert shows(lineway, "split")
