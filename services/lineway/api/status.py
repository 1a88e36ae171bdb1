"""Reports how much acknowledged work reads do not show yet, as a route and as metrics."""

import asyncio
import math
from contextlib import AsyncExitStack

from fastapi import APIRouter, Request
from prometheus_client import Gauge
from pydantic import Field

from lineway.api.database import Db, borrow
from lineway.base.config import KafkaConfig
from lineway.base.errors import UnavailableError
from lineway.base.models import Model
from lineway.base.tasks import Worker
from lineway.serving.guard import READ
from lineway.store.database import Connection, Pool
from lineway.store.evidence import stored_positions
from lineway.stream.kafka import KAFKA_ERRORS
from lineway.stream.lag import LagReader

router = APIRouter(tags=["status"], dependencies=[READ])
_KAFKA_SECONDS = 10
GAUGE_SECONDS = 10.0
_LAG = Gauge("lineway_lag", "What waits for a stage: events, messages of facts, or stored batches.", ["stage"])
_HELD = Gauge("lineway_dead_letters_held", "Dead letters that have been neither retried nor discarded.")
_UNRESOLVED = Gauge("lineway_unresolved_datasets", "Datasets that wait for the catalog, or whose name is a tie.")


class Lag(Model):
    resolver: int = Field(description="Events in Kafka that no resolver has finished.")
    writer: int = Field(description="Messages of facts or dead letters that no writer has stored.")
    binder: int = Field(description="Stored batches and changes that the graph does not show yet.")


class Status(Model):
    pending: int = Field(description="0 only when reads show every acknowledged event and every change.")
    dead_letters: int
    lag: Lag
    unresolved: int = Field(description="Datasets that wait for the catalog, or whose name is a tie.")
    kafka: bool


class StatusReader:
    def __init__(self, kafka: KafkaConfig) -> None:
        self._kafka = kafka
        self._clients = AsyncExitStack()
        self._reader: LagReader | None = None
        self._lock = asyncio.Lock()
        self._failure: str | None = None

    async def read(self, connection: Connection) -> Status:
        """Counts the earlier stages first, so an event that moves on meanwhile is counted twice and never missed."""
        resolver, writer = await self._topic_lag(connection) if self._kafka.bootstrap_servers else (0, 0)
        (counts,) = await connection.fetch(
            """
            SELECT (SELECT count(*) FROM work) AS binder, (SELECT count(*) FROM dead_letter) AS dead_letters,
                (SELECT count(*) FROM asset WHERE (waiting OR tied IS NOT NULL) AND observed) AS unresolved
            """
        )
        return Status(
            pending=resolver + writer + counts["binder"],
            dead_letters=counts["dead_letters"],
            lag=Lag(resolver=resolver, writer=writer, binder=counts["binder"]),
            unresolved=counts["unresolved"],
            kafka=bool(self._kafka.bootstrap_servers),
        )

    async def keep_gauges_fresh(self, pool: Pool, worker: Worker) -> None:
        """A figure that cannot be read becomes NaN, so that an outage does not pass for calm."""
        try:
            while not worker.stopping:
                async with borrow(pool) as connection:
                    status = await self.read(connection)
                for stage, lag in status.lag:
                    _LAG.labels(stage).set(lag)
                _HELD.set(status.dead_letters)
                _UNRESOLVED.set(status.unresolved)
                worker.beat()
                await asyncio.sleep(GAUGE_SECONDS)
        finally:
            for gauge in (_HELD, _UNRESOLVED, *map(_LAG.labels, Lag.model_fields)):
                gauge.set(math.nan)

    async def close(self) -> None:
        self._reader = None
        await self._clients.aclose()

    async def _topic_lag(self, connection: Connection) -> tuple[int, int]:
        positions = {(each.topic, each.partition): each.next_offset for each in await stored_positions(connection)}
        if self._failure and self._lock.locked():  # Waiting callers would hold every connection of the pool.
            raise UnavailableError(self._failure)
        failure_before = self._failure
        async with self._lock:
            if self._failure and self._failure is not failure_before:
                raise UnavailableError(self._failure)
            try:
                async with asyncio.timeout(_KAFKA_SECONDS):
                    reader = self._reader or await self._clients.enter_async_context(LagReader.open(self._kafka))
                    self._reader = reader
                    resolver = await reader.unresolved_events()
                    writer = await reader.count_after([reader.names.resolved, reader.names.dead_letters], positions)
            except KAFKA_ERRORS as error:
                self._failure = f"Kafka cannot say what is pending ({error!r})"
                await self.close()
                raise UnavailableError(self._failure) from None
            self._failure = None
            return resolver, writer


@router.get("/status")
async def get_status(request: Request, db: Db) -> Status:
    reader: StatusReader = request.app.state.status_reader
    return await reader.read(db)
