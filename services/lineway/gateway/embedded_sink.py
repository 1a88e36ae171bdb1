"""Makes rounds durable when there is no broker, by resolving each and writing it straight to Postgres."""

import asyncio

from lineway.base.tasks import Worker
from lineway.gateway.rounds import Rounds
from lineway.ingest.stages import store_events
from lineway.store.database import DATABASE_ERRORS, connect_worker
from lineway.store.evidence import EvidenceWriter
from lineway.store.settings import load_event_types
from lineway.store.write_failures import WRITE_FAILURES, WriteFailureNotice

_IDLE_SECONDS = 1.0
_PROBE = "SELECT FROM settings"


async def store_forever(dsn: str, rounds: Rounds, worker: Worker) -> None:
    """Stores each round in turn. An event that cannot be resolved or written is kept as a dead letter."""
    async with connect_worker(dsn) as connection:
        writer, notice = EvidenceWriter(connection), WriteFailureNotice(connection)
        await connection.execute(_PROBE)
        while not worker.stopping:
            worker.beat()
            try:
                async with asyncio.timeout(_IDLE_SECONDS):
                    waiting = await rounds.next()
            except TimeoutError:
                await connection.execute(_PROBE)
                continue
            try:
                event_types = await load_event_types(connection)
                rounds.sent()  # No other task runs before the write has gone out.
                await store_events(writer, waiting.events, event_types=event_types)
            except WRITE_FAILURES as error:
                waiting.end(await notice.post(error))
                continue
            except DATABASE_ERRORS as error:
                waiting.last_failure = f"Postgres: {type(error).__name__}"
                raise
            rounds.finish(waiting)
            await notice.clear()
