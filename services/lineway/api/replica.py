"""Decides whether reads may go to the Postgres replica, and tells the status whether they would be up to date there.

A replica applies commits in order. So once it shows a *beat*, a number that this process has raised on the primary, it
shows all that was committed before. Positions in the WAL would not do: the binder commits without flushing, and the
end of the WAL may stay unflushed for many seconds.

The status starts to count the replica's lag before reads go there, and stops only after they have left. So no API
process says that nothing is pending while it, or another that sees the same replica, reads an older state.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from math import inf
from time import monotonic
from typing import NamedTuple

from lineway.base.errors import LinewayError, UnavailableError
from lineway.base.tasks import Worker
from lineway.store.connecting import parse_database_url
from lineway.store.database import DATABASE_ERRORS, Connection, Pool, connect, connect_worker

MARGIN_SECONDS = 2.0  # Every API process notices a change in the replica's state within this time.
ANSWER_SECONDS = 2.0
_CHECK_SECONDS = 10
_BEAT_SECONDS = 0.5
_POLL_SECONDS = 0.01


class _Beat(NamedTuple):
    began: float
    number: int


class Replica:
    """All times here are those of `time.monotonic`."""

    def __init__(self, primary_dsn: str, dsn: str, pool: Pool, max_lag_seconds: float) -> None:
        if len(parse_database_url(dsn).servers) > 1:
            raise LinewayError("LINEWAY_REPLICA_URL must name one server, since Lineway has to know how far it lags")
        self._primary_dsn, self._dsn, self._pool, self._max_lag = primary_dsn, dsn, pool, max_lag_seconds
        self._started = monotonic()
        self._unseen: deque[_Beat] = deque()
        self._shown_until = -inf  # The replica shows every commit from before this time.
        self._counted_since = self._started  # This is infinite while the replica is down or too far behind.
        self._awaited = -inf  # Somebody waits for the replica to show what was committed before this time.
        self._wake = asyncio.Event()
        self._lent: set[Connection] = set()

    @property
    def in_use(self) -> bool:
        return self._shown_until >= max(self._counted_since + MARGIN_SECONDS, monotonic() - self._max_lag)

    async def lag(self, patience_seconds: float) -> float:
        """Waits that long for reads to show all commits so far. Returns 0 if they do, or else the lag in seconds."""
        now = self._awaited = monotonic()
        while self._shown_until < now and self._counted_since < inf:
            if monotonic() > now + patience_seconds:
                return self._behind_by()
            self._wake.set()
            await asyncio.sleep(_POLL_SECONDS)
        return 0

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Connection | None]:
        """Gives a connection in a read-only transaction, or None if the read has to go to the primary."""
        async with AsyncExitStack() as stack:
            yield await self._begin(stack) if self.in_use else None
            with suppress(*DATABASE_ERRORS):  # The read has its answer, even if the replica fails to end it.
                await stack.aclose()

    async def _begin(self, stack: AsyncExitStack) -> Connection | None:
        try:
            connection = await stack.enter_async_context(self._pool.acquire(timeout=ANSWER_SECONDS))
            self._lent.add(connection)
            stack.callback(self._lent.discard, connection)
            await stack.enter_async_context(connection.transaction(isolation="repeatable_read", readonly=True))
        except DATABASE_ERRORS:
            return None
        return connection

    async def follow(self, worker: Worker) -> None:
        try:
            async with connect_worker(self._primary_dsn) as primary, connect(self._dsn, ANSWER_SECONDS) as replica:
                while not worker.stopping:
                    await asyncio.wait_for(self._check(primary, replica), _CHECK_SECONDS)
                    worker.beat()
                    self._wake.clear()
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._wake.wait(), _BEAT_SECONDS)
        except DATABASE_ERRORS:
            for connection in list(self._lent):  # A server that has fallen silent would keep these reads waiting.
                with suppress(*DATABASE_ERRORS):
                    connection.terminate()
            await self._pool.expire_connections()
            raise
        finally:
            self._counted_since = inf

    async def _check(self, primary: Connection, replica: Connection) -> None:
        now, last = monotonic(), self._unseen[-1].began if self._unseen else self._shown_until
        if last < max(self._awaited, now - _BEAT_SECONDS):
            raised = await primary.fetchval("UPDATE replica_beat SET beat = beat + 1 RETURNING beat")
            self._unseen.append(_Beat(now, raised))
        while self._unseen and self._unseen[0].began < now - self._max_lag - MARGIN_SECONDS:
            self._unseen.popleft()
        shown = await replica.fetchval("SELECT beat FROM replica_beat WHERE pg_is_in_recovery()")
        if shown is None or shown > await primary.fetchval("SELECT beat FROM replica_beat"):
            raise UnavailableError("LINEWAY_REPLICA_URL does not lead to a standby of this database")
        while self._unseen and self._unseen[0].number <= shown:
            self._shown_until = self._unseen.popleft().began
        if self._behind_by() > self._max_lag + MARGIN_SECONDS:
            raise UnavailableError(f"The replica is over {self._max_lag:g} s behind, so reads go to the primary")
        self._counted_since = min(self._counted_since, monotonic())

    def _behind_by(self) -> float:
        return monotonic() - max(self._shown_until, self._started)
