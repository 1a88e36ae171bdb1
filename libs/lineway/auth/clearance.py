"""Tells which restrictions shut a caller out, without a query for each request."""

import time
from collections.abc import Awaitable, Callable, Sequence
from math import inf

from asyncpg import Record

from lineway.auth.callers import Caller

# A process trusts its copy of the restrictions for this long. Whoever changes them waits as long before answering,
# so that from then on no process uses the old ones.
TRUSTED_SECONDS = 0.25


class Clearance:
    def __init__(self, load: Callable[[], Awaitable[Sequence[Record]]]) -> None:
        """`load` gives the `id` and `groups` of each restriction."""
        self._load = load
        self._groups: dict[int, list[str]] = {}
        self._asked_at = -inf

    async def denied(self, caller: Caller) -> list[int]:
        """Returns the ids of the restrictions that name none of the caller's groups. None applies to an admin."""
        if caller.may("admin"):
            return []
        groups, now = self._groups, time.monotonic()
        if now - self._asked_at > TRUSTED_SECONDS:
            groups = {row["id"]: row["groups"] for row in await self._load()}
            if now > self._asked_at:
                self._groups, self._asked_at = groups, now
        return [restriction for restriction, allowed in groups.items() if caller.groups.isdisjoint(allowed)]
