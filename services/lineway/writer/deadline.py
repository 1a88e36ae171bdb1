"""Gives up on a connection to Postgres that has fallen silent.

A writer that is cut off from Postgres still sends heartbeats to Kafka, so it would keep its partitions while it waits.
"""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

from lineway.store.database import Connection

SHORTEST_SECONDS = 9.0


class Deadline:
    """One deadline outlasts the writer's connections, so a batch that is merely slow gets longer on each try."""

    def __init__(self) -> None:
        self._seconds = SHORTEST_SECONDS

    @contextmanager
    def enforced(self, connection: Connection, *, adapt: bool) -> Iterator[None]:
        """Closes the connection if the block is late. Cancelling would wait for a rollback on the same silent link."""
        began = time.monotonic()
        timer = asyncio.get_running_loop().call_later(self._seconds, connection.terminate)
        try:
            yield
        finally:
            timer.cancel()
            if adapt:
                self._seconds = max(SHORTEST_SECONDS, 3 * (time.monotonic() - began))
