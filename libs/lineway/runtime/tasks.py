"""Background work that waits out its dependencies, and says truthfully whether it is working."""

import asyncio
import time
from collections.abc import Awaitable, Callable

import structlog
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_random

_log = structlog.get_logger()
_DRAIN_SECONDS = 15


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
    ) -> None:
        """The process is not ready after `patience` seconds without a beat. None: it serves without this worker."""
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
        self._task = asyncio.create_task(self._run(), name=self.name)
        return self._task

    async def stop(self) -> None:
        """Lets the batch in hand finish, if it can."""
        self.stopping = True
        if self._outage is None and self._patience is not None:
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
                    await self._session(self)

    def _note_outage(self, state: RetryCallState) -> None:
        error = state.outcome.exception() if state.outcome else None
        outage = f"{type(error).__name__}: {error}"
        if outage != self._outage:
            _log.warning("waiting for a dependency", worker=self.name, error=outage)
        self._outage = outage
