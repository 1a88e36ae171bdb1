"""Requests wait in rounds: those that arrive while one round is being made durable form the next."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from lineway.base.errors import LinewayError, UnavailableError
from lineway.rules.openlineage.events import Event

# Producers give up after 5 s, and Spark's tries again only if it got a 503 before that.
DURABLE_SECONDS = 3.5
_FEWEST_WORTH_MOVING = 4
_MOVABLE_SECONDS = 0.05  # a longer wait means a slow sink, which more rounds would only slow further

Refusals = dict[int, LinewayError]  # by index: the events that can never be kept


class _Request(NamedTuple):
    events: Sequence[Event]
    answer: asyncio.Future[Refusals]


class Round:
    def __init__(self, opened_at: float, requests: list[_Request]) -> None:
        self.opened_at, self.requests = opened_at, requests
        self.refused: Refusals = {}
        self.setback = ""  # why the last try failed
        self.closed = self.ended = False  # closed: to further requests
        left = opened_at + DURABLE_SECONDS - time.monotonic()
        self._deadline = asyncio.get_running_loop().call_later(left, self._expire)

    @cached_property
    def events(self) -> list[Event]:
        """Only for a round that is closed."""
        return [event for request in self.requests for event in request.events]

    def end(self, outage: str | None = None) -> None:
        """With no `outage`, all but the refused are durable. Only the first call counts."""
        self._deadline.cancel()
        first = 0
        for events, answer in self.requests:
            if answer.done():
                pass  # its task was cancelled
            elif outage:
                answer.set_exception(UnavailableError(f"{outage}; try again"))
            else:
                answer.set_result(self.refused and self._refused_among(first, len(events)))
            first += len(events)
        self.requests, self.events = [], []
        self.closed = self.ended = True

    def _refused_among(self, first: int, count: int) -> Refusals:
        return {index: error for index in range(count) if (error := self.refused.get(first + index))}

    def _expire(self) -> None:
        cause = self.setback and f" ({self.setback})"
        self.end(f"The events could not be made durable within {DURABLE_SECONDS} s{cause}")


class Rounds:
    """Routes call `keep`, and one sink calls `next`."""

    def __init__(self) -> None:
        self._rounds: deque[Round] = deque()
        self._opened = asyncio.Event()
        self._last_size = 0

    async def keep(self, events: Sequence[Event]) -> Refusals:
        """Returns once all are durable but for those that can never be.

        Raises UnavailableError if that cannot be had now; some may have been kept all the same.
        """
        if not self._oldest() or self._rounds[-1].closed:
            self._rounds.append(Round(time.monotonic(), []))
            self._opened.set()
        answer: asyncio.Future[Refusals] = asyncio.Future()
        self._rounds[-1].requests.append(_Request(events, answer))
        return await answer

    async def next(self) -> Round:
        """The oldest that has not ended, so a sink that reconnects in time takes up its round again."""
        while not (oldest := self._oldest()):
            self._opened.clear()
            await self._opened.wait()
        if not oldest.closed:
            self._even_out(oldest)
            oldest.closed, self._last_size = True, len(oldest.requests)
        return oldest

    def _even_out(self, due: Round) -> None:
        """Clients that each wait for their answer fall into two groups, one being read while the other is flushed.

        Left alone, the groups can be 31 and 1, and the gateway is then idle during every other flush.
        """
        excess = (len(due.requests) - self._last_size) // 2
        if excess >= _FEWEST_WORTH_MOVING and time.monotonic() - due.opened_at < _MOVABLE_SECONDS:
            self._rounds.append(Round(due.opened_at, due.requests[-excess:]))
            del due.requests[-excess:]

    def _oldest(self) -> Round | None:
        while self._rounds and self._rounds[0].ended:
            self._rounds.popleft()
        return self._rounds[0] if self._rounds else None
