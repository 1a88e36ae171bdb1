"""Reports how much acknowledged work reads do not show yet, as a route and as metrics."""

import asyncio
import math
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from fastapi import APIRouter, Request
from prometheus_client import Gauge
from pydantic import Field

from lineway.api.database import borrow
from lineway.api.replica import Replica
from lineway.base.config import KafkaConfig
from lineway.base.errors import UnavailableError
from lineway.base.models import Model
from lineway.base.tasks import Worker
from lineway.ingest.positions import check_positions
from lineway.serving.guard import READ
from lineway.store.database import Connection, Pool
from lineway.store.evidence_upgrade import Stage, load_upgrade
from lineway.store.losses import lost_events
from lineway.store.write_failures import write_failures
from lineway.stream.kafka import KAFKA_ERRORS
from lineway.stream.lag import LagReader
from lineway.stream.messages import waiting_since

router = APIRouter(tags=["status"], dependencies=[READ])
_KAFKA_SECONDS = 10
_REPLICA_SECONDS = 0.25  # A healthy replica is always a moment behind, which should not count as pending.
_DATING_EVERY = timedelta(seconds=1)  # Dating a backlog fetches messages, which is too dear for every poll.
GAUGE_SECONDS = 10.0
_LAG = Gauge("lineway_lag", "What waits for a stage: events, messages of facts, or stored batches.", ["stage"])
_HELD = Gauge("lineway_dead_letters_held", "Dead letters that have been neither retried nor discarded.")
_UNRESOLVED = Gauge("lineway_unresolved_datasets", "Datasets that wait for the catalog, or whose name is a tie.")
_LOST = Gauge("lineway_events_lost", "Events that Kafka dropped unread, until an admin acknowledges the loss.")
_OLDEST = Gauge("lineway_oldest_pending_seconds", "How long the oldest event or change has waited to show in reads.")


class Lag(Model):
    resolver: int = Field(description="Events in Kafka that no resolver has finished.")
    writer: int = Field(description="Messages of facts or dead letters that no writer has stored.")
    binder: int = Field(description="Stored batches and changes that the graph does not show yet.")
    replica: int = Field(description="1 while reads go to a replica that lacks recent commits; else 0.")


class Upgrade(Model):
    stage: Stage = Field(description="The stages come in the order listed here. `events` takes nearly all of the time.")
    percent: int = Field(description="How much of this stage is done.")
    failed: int = Field(
        description="Archived events that today's code cannot read. Their runs keep their old evidence."
    )


class Status(Model):
    pending: int = Field(description="0 only when reads show every acknowledged event and every change.")
    oldest_pending_seconds: float = Field(description="How long the oldest of them has waited, at any stage; else 0.")
    lost: int = Field(description="Acknowledged events that the broker dropped unread, until an admin accepts that.")
    problems: list[str] = Field(description="Known reasons why events cannot be stored now, such as a full disk.")
    dead_letters: int
    lag: Lag
    unresolved: int = Field(description="Datasets that wait for the catalog, or whose name is a tie.")
    kafka: bool
    upgrade: Upgrade | None = Field(
        description="Null unless the evidence of an older version is being brought up to date."
    )


class _TopicBacklog(NamedTuple):
    resolver: int = 0
    writer: int = 0
    oldest: datetime | None = None


class StatusReader:
    def __init__(self, kafka: KafkaConfig, replica: Replica | None = None) -> None:
        self._kafka, self._replica = kafka, replica
        self._clients = AsyncExitStack()
        self._reader: LagReader | None = None
        self._lock = asyncio.Lock()
        self._failure: str | None = None
        self._dated_at = self._oldest = datetime.min.replace(tzinfo=UTC)
        self._delay, self._delay_read_at = timedelta(0), datetime.now(UTC)

    @property
    def delay(self) -> timedelta:
        """How long Kafka and the replica hold events back. While Kafka cannot be asked, none is taken to move on."""
        return self._delay + (datetime.now(UTC) - self._delay_read_at if self._failure else timedelta(0))

    async def read(self, connection: Connection) -> Status:
        """Counts the earlier stages first, so an event that moves on meanwhile is counted twice and never missed."""
        topics = await self._topic_backlog(connection) if self._kafka.bootstrap_servers else _TopicBacklog()
        (counts,) = await connection.fetch(
            """
            SELECT (SELECT count(*) FROM work) AS binder, (SELECT min(accepted_at) FROM work) AS oldest,
                (SELECT count(*) FROM dead_letter) AS dead_letters,
                (SELECT count(*) FROM asset WHERE (waiting OR tied IS NOT NULL) AND observed) AS unresolved
            """
        )
        replica_lag = timedelta(seconds=await self._replica.lag(_REPLICA_SECONDS) if self._replica else 0)
        now, behind = datetime.now(UTC), int(bool(replica_lag))
        self._delay, self._delay_read_at = now - (topics.oldest or now) + replica_lag, now
        oldest = min(now - replica_lag, topics.oldest or now, counts["oldest"] or now)
        upgrade = await load_upgrade(connection)
        return Status(
            pending=topics.resolver + topics.writer + counts["binder"] + behind,
            oldest_pending_seconds=round((now - oldest).total_seconds(), 3),
            lost=await lost_events(connection),
            problems=await write_failures(connection),
            dead_letters=counts["dead_letters"],
            lag=Lag(resolver=topics.resolver, writer=topics.writer, binder=counts["binder"], replica=behind),
            unresolved=counts["unresolved"],
            kafka=bool(self._kafka.bootstrap_servers),
            upgrade=Upgrade(stage=upgrade.stage, percent=upgrade.percent, failed=upgrade.failed) if upgrade else None,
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
                _LOST.set(status.lost)
                _OLDEST.set(status.oldest_pending_seconds)
                worker.beat()
                await asyncio.sleep(GAUGE_SECONDS)
        finally:
            for gauge in (_HELD, _UNRESOLVED, _LOST, _OLDEST, *map(_LAG.labels, Lag.model_fields)):
                gauge.set(math.nan)

    async def close(self) -> None:
        self._reader = None
        await self._clients.aclose()

    async def _topic_backlog(self, connection: Connection) -> _TopicBacklog:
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
                    backlog = await self._measure(connection, reader)
            except KAFKA_ERRORS as error:
                self._failure = f"Kafka cannot say what is pending ({error!r})"
                await self.close()
                raise UnavailableError(self._failure) from None
            self._failure = None
            return backlog

    async def _measure(self, connection: Connection, reader: LagReader) -> _TopicBacklog:
        names, now = reader.names, datetime.now(UTC)
        state = await check_positions(connection, reader)
        unread = state.unread(names.topics)
        if not unread or now - self._dated_at > _DATING_EVERY:
            records = await reader.first_records(unread, state.ends)
            self._dated_at, self._oldest = now, min(map(waiting_since, records.values()), default=now)
        oldest = self._oldest if unread else None
        return _TopicBacklog(state.lag([names.events]), state.lag([names.resolved, names.dead_letters]), oldest)


@router.get("/status")
async def get_status(request: Request) -> Status:
    reader: StatusReader = request.app.state.status_reader
    async with borrow(request.app.state.pool) as connection:  # A snapshot would not do: it may have to record a loss.
        return await reader.read(connection)
