import contextlib
import gzip
import socket
import tracemalloc

import pytest

from lineway.serving import bodies, connections
from tests.support.events import event
from tests.support.running import INGEST, eventually, running

CATALOG = "/api/v1/catalog/tables"
MIB = 1 << 20


@pytest.fixture(scope="module")
def server(new_database):
    with new_database() as url, running(url, token_events_per_second=1) as lineway:
        yield lineway


@contextlib.contextmanager
def begun(server, head):
    with socket.create_connection((server.config.host, server.config.port), timeout=60) as connection:
        connection.sendall(head.encode())
        yield connection


def upload(server, method, path, length, token=None):
    """A connection on which the headers have been sent, and none of the body."""
    head = f"{method} {path} HTTP/1.1\r\nAuthorization: Bearer {token or server.token}\r\nContent-Length: {length}"
    return begun(server, head + "\r\n\r\n")


def status(connection):
    return int(connection.recv(100).split()[1])


@pytest.mark.parametrize(("method", "path"), [("POST", INGEST), ("PUT", CATALOG)])
def test_a_body_is_refused_before_it_is_read(server, method, path):
    with upload(server, method, path, MIB, token="none") as connection:
        assert status(connection) == 401
    with upload(server, method, path, 32 * MIB + 1) as connection:
        assert status(connection) == 413


@pytest.mark.parametrize(("method", "path"), [("POST", f"{INGEST}/batch"), ("PUT", CATALOG)])
@pytest.mark.parametrize(
    "pieces", [[b" " * MIB] * 1024, [b"[", *[b"[]," * MIB] * 10, b"NaN]"]], ids=["1 GiB", "10 million values"]
)
def test_a_small_gzip_of_a_great_deal_is_refused_in_little_memory(server, method, path, pieces):
    packed = {piece: gzip.compress(piece) for piece in set(pieces)}
    bomb = b"".join(packed[piece] for piece in pieces)
    tracemalloc.start()
    try:
        reply = server.http.request(method, path, content=bomb, headers={"Content-Encoding": "gzip"})
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (reply.status_code, peak < 100 * MIB) == (413, True)


def test_slow_clients_hold_bounded_memory_for_a_bounded_time(server, monkeypatch):
    def probe():
        return server.http.post(f"{INGEST}/batch", content=b"[]" + b" " * MIB).status_code

    monkeypatch.setattr(bodies, "MAX_HELD_BYTES", 4 * MIB)
    with upload(server, "POST", INGEST, 4 * MIB) as connection:
        connection.sendall(b" " * 3 * MIB)
        eventually(lambda: bodies.Allowance._held_by_all > 3 * MIB)
        assert probe() == 503
    eventually(lambda: probe() == 200)
    monkeypatch.setattr(bodies, "READ_SECONDS", 0.1)
    with upload(server, "PUT", CATALOG, 100) as connection:
        assert status(connection) == 408


def test_headers_that_never_end_are_cut_off(server, monkeypatch):
    with begun(server, "GET /healthz HTTP/1.1\r\nX-Long: ") as connection, pytest.raises(ConnectionError):
        for _ in range(64):
            connection.sendall(b"x" * MIB)
    monkeypatch.setattr(connections, "HEAD_SECONDS", 0.1)
    with begun(server, "GET /healthz HTTP/1.1\r\n") as connection:
        assert connection.recv(100) == b""


def test_a_token_over_its_rate_is_told_to_wait_and_others_are_not(server):
    busy = {"Authorization": f"Bearer {server.new_token('ingest')}"}
    assert server.http.post(f"{INGEST}/batch", json=[{}] * 9000, headers=busy).status_code == 200
    reply = server.http.post(f"{INGEST}/batch", json=[{}] * 9000, headers=busy)
    assert (reply.status_code, reply.headers["retry-after"]) == (429, "1")
    assert "LINEWAY_TOKEN_EVENTS_PER_SECOND" in reply.json()["message"]
    server.send(event())
