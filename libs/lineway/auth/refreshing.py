"""Schedules the reading of keys: regularly, and at once when a token matches none of them."""

import asyncio
from contextlib import suppress


class Refreshes:
    """This connects the requests that want fresh keys to the one task that reads them."""

    def __init__(self) -> None:
        self._wanted, self._next = asyncio.Event(), asyncio.Event()

    async def ask(self, seconds: float) -> bool:
        """Ask for a refresh. Return whether one that began after this call has ended within `seconds`."""
        self._wanted.set()
        with suppress(TimeoutError):
            return await asyncio.wait_for(self._next.wait(), seconds)
        return False

    def begin(self) -> asyncio.Event:
        """Start a refresh, and return the event that the reader must set when it has ended."""
        self._wanted.clear()
        ended, self._next = self._next, asyncio.Event()
        return ended

    async def rest(self, at_least: float, unless_asked: float) -> None:
        """Wait for the next refresh. The pause has a minimum, because anyone can send a token with an unknown key."""
        await asyncio.sleep(at_least)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._wanted.wait(), unless_asked)
