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
_MOVABLE_SECONDS = 0.05  # A longer wait means a slow broker or database, which more rounds would slow further.
_HELD_SECONDS = 0.003  # The answers of a durable round wait at most this long for the next round to be sent.

Refusals = dict[int, LinewayError]  # These are the errors of events that can never be stored, by index.


class _Request(NamedTuple):
    events: Sequence[Event]
    answer: asyncio.Future[Refusals]


class Round:
    def __init__(self, opened_at: float, requests: list[_Request]) -> None:
        self.opened_at, self.requests = opened_at, requests
        self.refused: Refusals = {}
        self.last_failure = ""
        self.closed = self.ended = False  # A closed round takes no further requests.
        left = opened_at + DURABLE_SECONDS - time.monotonic()
        self._deadline = asyncio.get_running_loop().call_later(left, self._expire)

    @cached_property
    def events(self) -> list[Event]:
        """The events of all its requests. The list is cached, so it may be read only once the round is closed."""
        return [event for request in self.requests for event in request.events]

    def end(self, outage: str | None = None) -> None:
        """Answers every request: with 503 after an `outage`, and otherwise as stored. Only the first call counts."""
        self._deadline.cancel()
        first = 0
        for events, answer in self.requests:
            if answer.done():
                pass  # The request's task was cancelled.
            elif outage:
                answer.set_exception(UnavailableError(f"{outage}; try again"))
            else:
                answer.set_result(self.refused and self._refused_among(first, len(events)))
            first += len(events)
        self.requests, self.events = [], []
        self.closed = self.ended = True

    def end_within(self, seconds: float) -> None:
        """Marks the round as durable. Its requests are answered after this time, or by an earlier call of `end`."""
        self._deadline.cancel()
        self._deadline = asyncio.get_running_loop().call_later(seconds, self.end)
        self.ended = True

    def _refused_among(self, first: int, count: int) -> Refusals:
        return {index: error for index in range(count) if (error := self.refused.get(first + index))}

    def _expire(self) -> None:
        cause = self.last_failure and f" ({self.last_failure})"
        self.end(f"The events could not be made durable within {DURABLE_SECONDS} s{cause}")


class Rounds:
    """The queue between the routes, which call `submit`, and the sink that stores events, which calls `next`."""

    def __init__(self) -> None:
        self._rounds: deque[Round] = deque()
        self._opened = asyncio.Event()
        self._last_size = 0
        self._held: Round | None = None

    async def submit(self, events: Sequence[Event]) -> Refusals:
        """Waits until the events are durable, and returns the errors of those that can never be stored.

        It raises UnavailableError if they cannot be made durable in time, though some may have been stored.
        """
        if not self._oldest() or self._rounds[-1].closed:
            self._rounds.append(Round(time.monotonic(), []))
            self._opened.set()
        answer: asyncio.Future[Refusals] = asyncio.Future()
        self._rounds[-1].requests.append(_Request(events, answer))
        return await answer

    async def next(self) -> Round:
        """Closes and returns the oldest unanswered round, so a sink that reconnects in time retries the same one."""
        while not (oldest := self._oldest()):
            self._opened.clear()
            await self._opened.wait()
        if not oldest.closed:
            self._even_out(oldest)
            oldest.closed, self._last_size = True, len(oldest.requests)
        return oldest

    def finish(self, durable: Round) -> None:
        """Answers a durable round. If another round waits, the answers are held until the sink calls `sent`.

        Answers bring new requests at once. If those were read first, the gateway would idle while the next is stored.
        """
        durable.end_within(_HELD_SECONDS)
        self._held = durable
        if not self._oldest():
            self.sent()

    def sent(self) -> None:
        """A sink calls this as its round leaves for the broker or the database."""
        if self._held:
            self._held.end()
            self._held = None

    def _even_out(self, due: Round) -> None:
        """Moves some requests to the next round if this one is much larger than the last.

        Clients that wait for answers form two alternating groups. At 31 and 1, the gateway idles every other round.
        """
        excess = (len(due.requests) - self._last_size) // 2
        if excess >= _FEWEST_WORTH_MOVING and time.monotonic() - due.opened_at < _MOVABLE_SECONDS:
            self._rounds.append(Round(due.opened_at, due.requests[-excess:]))
            del due.requests[-excess:]

    def _oldest(self) -> Round | None:
        while self._rounds and self._rounds[0].ended:
            self._rounds.popleft()
        return self._rounds[0] if self._rounds else None
