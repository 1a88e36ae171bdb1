"""Loopback proxies between one worker and its servers, which can fall silent as a broken network does."""

import asyncio
import contextlib
import threading
from functools import partial

import uvloop

from lineway.local.ports import LOOPBACK


class Network:
    """A context manager that carries the traffic of all links, in a thread of its own."""

    def __enter__(self):
        self._loop, self._links = uvloop.new_event_loop(), []
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._run(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def link(self, *server_ports):
        link = Link(self._loop)
        self._links.append(link)
        self._run(link.listen(server_ports))
        return link

    def _run(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _close(self):
        for link in self._links:
            for listener in link.listeners:
                listener.close()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


class Link:
    """Gives one worker a port of its own for Postgres, or for each broker."""

    def __init__(self, loop):
        self._loop, self._passing = loop, asyncio.Event()
        self._passing.set()
        self.listeners, self.ports = [], {}  # The keys of `ports` are the servers' own ports.
        self.client_ports = set()  # The servers see the worker's open connections come from these.

    async def listen(self, server_ports):
        for port in server_ports:
            self.listeners.append(await asyncio.start_server(partial(self._connect, port), LOOPBACK, 0))
            self.ports[port] = self.listeners[-1].sockets[0].getsockname()[1]

    @contextlib.contextmanager
    def silent(self):
        """Meanwhile nothing passes, not even the news that one side has closed. Afterwards it all arrives."""
        self._loop.call_soon_threadsafe(self._passing.clear)
        try:
            yield
        finally:
            self._loop.call_soon_threadsafe(self._passing.set)

    async def _connect(self, port, from_worker, to_worker):
        with contextlib.closing(to_worker), contextlib.suppress(OSError, asyncio.CancelledError):
            await self._passing.wait()
            from_server, to_server = await asyncio.open_connection(LOOPBACK, port)
            self.client_ports.add(client_port := to_server.get_extra_info("sockname")[1])
            try:
                await asyncio.gather(self._carry(from_worker, to_server), self._carry(from_server, to_worker))
            finally:
                self.client_ports.discard(client_port)

    async def _carry(self, reader, writer):
        with contextlib.closing(writer):
            with contextlib.suppress(OSError):
                while data := await reader.read(1 << 18):
                    await self._passing.wait()
                    if writer.is_closing():
                        return
                    writer.write(self._readdressed(data))
                    await writer.drain()
            await self._passing.wait()

    def _readdressed(self, data):
        """Brokers tell clients where to connect, as a host and then a port of four bytes. That must be this link."""
        host = LOOPBACK.encode()
        for own, proxied in self.ports.items():
            data = data.replace(host + own.to_bytes(4), host + proxied.to_bytes(4))
        return data
