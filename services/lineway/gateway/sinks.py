"""Where the gateway makes events durable."""

import asyncio
from collections.abc import Sequence
from typing import Protocol

from lineway.openlineage.events import Event
from lineway.runtime.errors import LinewayError, UnavailableError

# Producers give up after 5 s, and Spark's tries again only if it got a 503 before that.
DURABLE_SECONDS = 3.5


class Sink(Protocol):
    async def keep(self, events: Sequence[Event]) -> dict[int, LinewayError]:
        """Returns once all are durable but for those, by index, that can never be.

        Raises UnavailableError or OSError if that cannot be had now; some may have been kept all the same.
        """


async def keep_in_time(sink: Sink, events: Sequence[Event]) -> dict[int, LinewayError]:
    try:
        async with asyncio.timeout(DURABLE_SECONDS):
            return await sink.keep(events)
    except TimeoutError:
        raise UnavailableError(f"The events could not be made durable within {DURABLE_SECONDS} s; try again") from None
