"""Background tasks that start again after a dependency's outage, and report whether they are working."""

import asyncio
import time
from collections.abc import Awaitable, Callable

import structlog
from prometheus_client import Gauge
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_random

_log = structlog.get_logger()
_DRAIN_SECONDS = 15
_CANCEL_SECONDS = 4
STUCK_SECONDS = 600.0  # This is twice the longest that a SQL statement may take.
_WORKING = Gauge("lineway_worker_up", "1 while this background task reaches its dependencies.", ["worker"])


class Worker:
    """Runs `session`, and starts it afresh after any of `outages`. Any other error is a bug, and ends the process.

    A session calls `beat` whenever it has reached its dependencies, and returns once it sees `stopping`.
    """

    def __init__(
        self,
        name: str,
        session: Callable[["Worker"], Awaitable[None]],
        outages: tuple[type[BaseException], ...],
        patience: float | None = 30,
        drains: bool = False,
    ) -> None:
        """The process is not ready after `patience` seconds without a beat. With None, readiness ignores this worker.

        A worker that `drains` gets to finish its batch when the process stops; any other is cancelled.
        """
        self._drains = drains
        self.name, self._session, self._outages, self._patience = name, session, outages, patience
        self.stopping = False
        self._last_beat = 0.0
        self._outage: str | None = "starting"

    def beat(self) -> None:
        if self._outage not in (None, "starting"):
            _log.info("recovered", worker=self.name)
        self._last_beat, self._outage = time.monotonic(), None

    @property
    def problem(self) -> str | None:
        if self._patience is None:
            return None
        stalled = time.monotonic() - self._last_beat > self._patience
        return self._outage or (f"no progress for over {self._patience:g} s" if stalled else None)

    def start(self) -> asyncio.Task[None]:
        _WORKING.labels(self.name).set_function(lambda: not (self._outage or self.problem))
        self._task = asyncio.create_task(self._run(), name=self.name)
        return self._task

    async def stop(self) -> None:
        self.stopping = True
        if self._outage is None and self._drains:
            await asyncio.wait([self._task], timeout=_DRAIN_SECONDS)
        self._task.cancel()
        await asyncio.wait([self._task], timeout=_DRAIN_SECONDS)

    async def _run(self) -> None:
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(self._outages), wait=wait_random(0.25, 1), before_sleep=self._note_outage
        )
        async for attempt in retrying:
            with attempt:
                if not self.stopping:
                    await self._watch(asyncio.ensure_future(self._session(self)))

    async def _watch(self, session: asyncio.Future[None]) -> None:
        """Ends a session that hangs, as on a connection to a server that has vanished without a word."""
        began = time.monotonic()
        try:
            while not (await asyncio.wait([session], timeout=STUCK_SECONDS / 10))[0]:
                if self._patience is not None and time.monotonic() - max(began, self._last_beat) > STUCK_SECONDS:
                    raise TimeoutError(f"no progress for over {STUCK_SECONDS:g} s")
        finally:
            while session.cancel():  # It takes several tries, since a rollback waits for the same silent server.
                await asyncio.wait([session], timeout=_CANCEL_SECONDS)
            if not session.cancelled():
                session.exception()  # Once it is fetched, asyncio does not log what the cancelling caused.
        if session.cancelled():  # aiokafka lets the cancelling of its own tasks escape.
            raise ConnectionAbortedError("a client gave up")
        session.result()

    def _note_outage(self, state: RetryCallState) -> None:
        error = state.outcome.exception() if state.outcome else None
        outage = f"{type(error).__name__}: {str(error).removeprefix(type(error).__name__).lstrip(': ')}".rstrip(": ")
        if outage != self._outage:
            _log.warning("waiting for a dependency", worker=self.name, error=outage)
        self._outage = outage
