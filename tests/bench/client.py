"""An HTTP client cheap enough to share two cores with what it measures. It only ever connects to loopback."""

import asyncio
import statistics
import time
from collections import deque
from itertools import cycle
from typing import NamedTuple
from urllib.parse import urlencode

import httptools

from lineway.local.ports import LOOPBACK

REPLY_SECONDS = 60
MOST_CONNECTIONS = 500


class ShortfallError(Exception):
    """A system refused, lost or never finished some of its work, so its timing means nothing."""


class Reply(NamedTuple):
    status: int
    body: bytes
    seconds: float


class _Connection(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self._parser = transport, httptools.HttpResponseParser(self)
        self._reply = None

    def send(self, request):
        self._reply, self._parts, self._sent = asyncio.get_running_loop().create_future(), [], time.perf_counter()
        self.transport.write(request)
        return self._reply

    def data_received(self, data):
        self._parser.feed_data(data)

    def on_body(self, part):
        self._parts.append(part)

    def on_message_complete(self):
        if not self._reply.done():
            seconds = time.perf_counter() - self._sent
            self._reply.set_result(Reply(self._parser.get_status_code(), b"".join(self._parts), seconds))

    def connection_lost(self, error):
        if self._reply and not self._reply.done():
            self._reply.set_exception(ShortfallError("The server closed a connection without answering"))


class Client:
    """Keep-alive connections, opened as needed and spread over `ports`."""

    def __init__(self, ports, token, ingest_path=""):
        self._ports, self._idle, self._busy = cycle(ports), deque(), asyncio.Semaphore(MOST_CONNECTIONS)
        self._headers = f"HTTP/1.1\r\nHost: {LOOPBACK}\r\nAuthorization: Bearer {token}\r\n"
        self._post = f"POST {ingest_path} {self._headers}Content-Type: application/json\r\nContent-Length: ".encode()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for connection in self._idle:
            connection.transport.close()

    async def get(self, path, **query):
        return await self._exchange(f"GET {path}?{urlencode(query)} {self._headers}\r\n".encode())

    async def post(self, body):
        return accepted(await self._exchange(b"%b%d\r\n\r\n%b" % (self._post, len(body), body)))

    async def _exchange(self, request):
        async with self._busy:
            while self._idle and self._idle[0].transport.is_closing():
                self._idle.popleft()
            if self._idle:
                connection = self._idle.popleft()
            else:
                loop = asyncio.get_running_loop()
                _, connection = await loop.create_connection(_Connection, LOOPBACK, next(self._ports))
            reply = await connection.send(request)
            self._idle.append(connection)
            return reply


def accepted(reply):
    if reply.status not in (200, 201):
        raise ShortfallError(f"HTTP {reply.status}: {reply.body[:300]!r}")
    return reply


async def post_flat_out(client, load, connections=32, within=2 * REPLY_SECONDS):
    """Each connection posts its next event as soon as it has an answer. Returns every latency."""
    messages, latencies = iter(load.messages), []

    async def post_in_turn():
        for _, body in messages:
            latencies.append((await client.post(body)).seconds)

    with client:
        async with asyncio.timeout(within), asyncio.TaskGroup() as tasks:
            for _ in range(connections):
                tasks.create_task(post_in_turn())
    return latencies


def percentiles_ms(seconds):
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    return {"p50_ms": 1000 * cuts[49], "p99_ms": 1000 * cuts[98], "max_ms": 1000 * max(seconds), "count": len(seconds)}
