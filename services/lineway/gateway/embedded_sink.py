"""With no broker: the requests that are waiting go through the resolver's and writer's stages as one batch."""

import asyncio
from collections.abc import Sequence

from lineway.ingest.stages import store_events
from lineway.openlineage.events import Event
from lineway.runtime.errors import LinewayError
from lineway.runtime.tasks import Worker
from lineway.store.database import connect_worker
from lineway.store.evidence import EvidenceWriter

_IDLE_SECONDS = 1.0
_PROBE = "SELECT FROM settings"


class EmbeddedSink:
    def __init__(self, dsn: str) -> None:
        self._dsn = dsn
        self._waiting: dict[asyncio.Future[None], Sequence[Event]] = {}
        self._arrived = asyncio.Event()

    async def keep(self, events: Sequence[Event]) -> dict[int, LinewayError]:
        """An event that fails in a stage is kept too, as a dead letter."""
        stored = asyncio.get_running_loop().create_future()
        self._waiting[stored] = events
        self._arrived.set()
        try:
            await stored
        finally:
            del self._waiting[stored]
        return {}

    async def store_forever(self, worker: Worker) -> None:
        async with connect_worker(self._dsn) as connection:
            writer = EvidenceWriter(connection)
            await connection.execute(_PROBE)
            while not worker.stopping:
                worker.beat()
                self._arrived.clear()
                if batch := {stored: events for stored, events in self._waiting.items() if not stored.done()}:
                    await store_events(writer, [event for events in batch.values() for event in events])
                    for stored in batch:
                        if not stored.done():
                            stored.set_result(None)
                else:
                    try:
                        await asyncio.wait_for(self._arrived.wait(), _IDLE_SECONDS)
                    except TimeoutError:
                        await connection.execute(_PROBE)
