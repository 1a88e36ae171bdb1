"""Gives up on a connection to Postgres that has fallen silent.

A writer that is cut off from Postgres still sends heartbeats to Kafka, so it would keep its partitions while it waits.
"""

import asyncio
import time
from collections.abc import Hashable, Iterator, Set
from contextlib import contextmanager

from lineway.store.database import Connection

SHORTEST_SECONDS = 9.0


class Deadline:
    """One deadline outlasts the writer's connections, so a batch that is merely slow gets longer on each try."""

    def __init__(self) -> None:
        self._seconds = SHORTEST_SECONDS
        self._failed: Set[Hashable] = set()

    @contextmanager
    def enforced(self, connection: Connection, starts: Set[Hashable]) -> Iterator[None]:
        """Closes the connection if the block is late. Cancelling would wait for a rollback on the same silent link.

        `starts` identifies the batch's first message in each partition. The time that a failed batch took is granted
        only to another try of it, since it may have been an outage's, and would delay noticing the next.
        """
        began, is_other_batch = time.monotonic(), self._failed and self._failed.isdisjoint(starts)
        seconds = SHORTEST_SECONDS if is_other_batch or not starts else self._seconds
        timer = asyncio.get_running_loop().call_later(seconds, connection.terminate)
        failed = starts
        try:
            yield
            failed = set()
        finally:
            timer.cancel()
            if starts:
                self._seconds, self._failed = max(SHORTEST_SECONDS, 3 * (time.monotonic() - began)), failed
