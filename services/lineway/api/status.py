"""Whether reads show everything that has been acknowledged."""

import asyncio
from contextlib import AsyncExitStack

from fastapi import APIRouter, Request
from pydantic import Field

from lineway.api.database import Db
from lineway.auth.guard import READ
from lineway.runtime.config import KafkaConfig
from lineway.runtime.errors import UnavailableError
from lineway.runtime.models import Model
from lineway.store.database import Connection
from lineway.store.evidence import stored_positions
from lineway.stream.kafka import KAFKA_ERRORS
from lineway.stream.lag import LagReader

router = APIRouter(tags=["status"], dependencies=[READ])
_KAFKA_SECONDS = 10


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

    async def read(self, connection: Connection) -> Status:
        """Counts upstream first: an event that moves on meanwhile is counted twice, never missed."""
        resolver, writer = await self._topic_lag(connection) if self._kafka.bootstrap_servers else (0, 0)
        ((binder, dead_letters, unresolved),) = await connection.fetch(
            """
            SELECT (SELECT count(*) FROM work), (SELECT count(*) FROM dead_letter),
                (SELECT count(*) FROM asset WHERE (waiting OR tied IS NOT NULL) AND observed)
            """
        )
        return Status(
            pending=resolver + writer + binder,
            dead_letters=dead_letters,
            lag=Lag(resolver=resolver, writer=writer, binder=binder),
            unresolved=unresolved,
            kafka=bool(self._kafka.bootstrap_servers),
        )

    async def close(self) -> None:
        self._reader = None
        await self._clients.aclose()

    async def _topic_lag(self, connection: Connection) -> tuple[int, int]:
        positions = {(each.topic, each.partition): each.next_offset for each in await stored_positions(connection)}
        async with self._lock:
            try:
                async with asyncio.timeout(_KAFKA_SECONDS):
                    reader = self._reader or await self._clients.enter_async_context(LagReader.open(self._kafka))
                    self._reader = reader
                    resolver = await reader.unresolved_events()
                    return resolver, await reader.behind([reader.names.resolved, reader.names.dead_letters], positions)
            except KAFKA_ERRORS as error:
                await self.close()
                raise UnavailableError(f"Kafka cannot say what is pending ({type(error).__name__}: {error})") from None


@router.get("/status")
async def get_status(request: Request, db: Db) -> Status:
    reader: StatusReader = request.app.state.status_reader
    return await reader.read(db)
