"""Bounds on what a client can hold before its request begins and after its reply is made. Uvicorn sets none."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 256 << 10
MAX_UNSENT_BYTES = 64 << 20
HEAD_SECONDS = 120.0  # longer than the keep-alive time, which ends an ordinary idle connection first
BODY_ARRIVED = "lineway.body_arrived"  # This key is in a request's scope once the last of its body has been received.


class BoundedHeads(HttpToolsProtocol):
    """Closes a connection whose request line and headers are too long, or too long in coming."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._unparsed_bytes = 0
        self._idle_since = self.loop.time()
        self._watch = self.loop.call_later(HEAD_SECONDS, self._check_progress)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watch.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unparsed_bytes += len(data)
        super().data_received(data)
        if self._unparsed_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The headers are larger than {MAX_HEAD_BYTES >> 10} KiB")

    def on_body(self, body: bytes) -> None:
        self._unparsed_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._unparsed_bytes = 0
        self.scope[BODY_ARRIVED] = True  # type: ignore[literal-required]
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._idle_since = self.loop.time()
        super().on_response_complete()

    def pause_writing(self) -> None:
        """A reply stays in memory until its client reads it. Past a total, the largest earlier ones are dropped."""
        super().pause_writing()
        unsent = {
            each.transport: each.transport.get_write_buffer_size() for each in self.connections if each is not self
        }
        while sum(unsent.values()) > MAX_UNSENT_BYTES:
            largest = max(unsent, key=unsent.__getitem__)
            largest.abort()
            del unsent[largest]

    def _check_progress(self) -> None:
        answering = self.cycle is not None and not self.cycle.response_complete
        left = HEAD_SECONDS if answering else self._idle_since + HEAD_SECONDS - self.loop.time()
        if left > 0:
            self._watch = self.loop.call_later(left, self._check_progress)
        else:
            self.transport.close()
