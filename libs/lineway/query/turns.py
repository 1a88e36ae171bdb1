"""Shares one process's connections, memory and event loop fairly among those who read."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from lineway.base.errors import LinewayError

READS_OF_A_CALLER = 3
MAX_QUEUED_OF_A_CALLER = 200
LARGE_READS = 2
_become_large: ContextVar[Callable[[], Awaitable[None]] | None] = ContextVar("become_large", default=None)


class TooManyReadsError(LinewayError):
    status = 429


@dataclass
class _Share:
    reads: int = 0  # This counts those that wait as well as those that run.
    running: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(READS_OF_A_CALLER))
    large: asyncio.Lock = field(default_factory=asyncio.Lock)


class Turns:
    """A caller's reads queue behind each other, so they never fill a queue that other callers need."""

    def __init__(self) -> None:
        self._shares: dict[str, _Share] = defaultdict(_Share)
        self._large = asyncio.Semaphore(LARGE_READS)

    @asynccontextmanager
    async def take(self, caller: str) -> AsyncIterator[None]:
        share = self._shares[caller]
        if share.reads >= READS_OF_A_CALLER + MAX_QUEUED_OF_A_CALLER:
            raise TooManyReadsError(f"The token {caller!r} has {share.reads} reads under way; send fewer at a time")

        async def become_large() -> None:
            _become_large.set(None)
            await held.enter_async_context(share.large)
            await held.enter_async_context(self._large)

        share.reads += 1
        _become_large.set(become_large)
        try:
            async with share.running, AsyncExitStack() as held:
                yield
        finally:
            _become_large.set(None)
            share.reads -= 1


async def wait_for_large_turn() -> None:
    """A read calls this before it takes much memory, and keeps the turn to its end. Outside the API it is a no-op."""
    if become_large := _become_large.get():
        await become_large()


async def give_way() -> None:
    """Long work calls this every few milliseconds. Unlike `sleep(0)`, it lets other requests take several steps."""
    await asyncio.sleep(0.001)
