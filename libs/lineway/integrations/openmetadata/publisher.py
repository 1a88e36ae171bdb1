"""Publishes in rounds: each finds what differs from the ledger, sends it, and stores the graph's version."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import structlog
from prometheus_client import Counter as MetricCounter
from prometheus_client import Gauge

from lineway.base.errors import ConflictError
from lineway.base.tasks import Worker
from lineway.integrations.openmetadata.client import OpenMetadata, OutageRetrier
from lineway.integrations.openmetadata.edges import EdgePublisher
from lineway.integrations.openmetadata.finder import EntityFinder
from lineway.integrations.openmetadata.ledger import Change, GraphVersion, Ledger
from lineway.store.database import Connection, connect
from lineway.store.migrate import require_current_tables
from lineway.store.settings import load_settings

_log = structlog.get_logger()
_REQUESTS_IN_FLIGHT = 8
_COMMAND_SECONDS = 1800
# Comparing reads the whole graph, so it gets at most a tenth of the time of one database connection.
_REST_PER_COMPARISON = 9
# Events that are dated in the future take effect with time alone, so a round runs at least this often.
_LONGEST_REST = 3600
_CHANGES = MetricCounter("lineway_published", "Edges added to, updated in or removed from OpenMetadata.", ["action"])
_PENDING = Gauge("lineway_publish_pending", "Pairs of assets that wait to be published.")
_OUTAGE = Gauge("lineway_publish_outage", "1 while the publisher waits for OpenMetadata.")

# This is called with each batch, how many changes are done, and how many there are.
Progress = Callable[[Sequence[Change], int, int], None]


@dataclass(frozen=True)
class Options:
    adopt: bool = False
    dry_run: bool = False
    recheck: bool = False  # If true, the first round reads every edge from OpenMetadata.
    interval: float = 10
    patience: float | None = None  # It waits this many seconds for OpenMetadata, or with None for ever.


class Publisher:
    def __init__(self, connection: Connection, server: OpenMetadata, options: Options, progress: Progress) -> None:
        self._connection, self._server, self._options, self._progress = connection, server, options, progress
        self._ledger = Ledger(connection)
        self._retrier = OutageRetrier(options.patience, self._report_outage)
        self._published: GraphVersion | None = None
        self._finished_at = self._comparison_seconds = 0.0

    async def run_once(self) -> None:
        if not self._options.dry_run and not await self._ledger.try_to_be_publisher(self._server.url):
            raise ConflictError("Another `lineway publish` is at work on this database")
        await self._ledger.prepare()
        await self._round(await self._ledger.graph_version())

    async def run_forever(self, worker: Worker) -> None:
        while not await self._ledger.try_to_be_publisher(self._server.url):  # noqa: ASYNC110 - held by another process
            await asyncio.sleep(self._options.interval)
        await self._ledger.prepare()
        while not worker.stopping:
            version = await self._ledger.graph_version()
            worker.beat()
            rest = self._options.interval
            if (
                self._published is None
                or version.passes != self._published.passes
                or version.retries_due
                or time.monotonic() - self._finished_at > _LONGEST_REST
            ):
                await self._round(version)
                rest = max(rest, _REST_PER_COMPARISON * self._comparison_seconds)
            await asyncio.sleep(rest)

    async def _round(self, version: GraphVersion) -> None:
        """`version` was read before the graph is, so the graph published is at least that new."""
        options, ledger, is_first = self._options, self._ledger, self._published is None
        service = (await load_settings(self._connection)).default_pipeline_service
        started = time.monotonic()
        total = await ledger.find_changes(f"{self._server.url} {service}", is_first and options.recheck, is_first)
        self._comparison_seconds = time.monotonic() - started
        await self._record_results([], 0, total)
        if total or is_first:
            await self._retrier.run(self._server.check)
        finder = EntityFinder(self._server, ledger, self._retrier, service, options.dry_run)
        edges, done = EdgePublisher(self._server, ledger, finder, options.adopt, options.dry_run), 0
        async for batch in ledger.batches():
            await self._publish(edges, batch)
            done += len(batch)
            await self._record_results(batch, done, total)
        if not options.dry_run:
            await ledger.finish(version)
        self._published, self._finished_at = version, time.monotonic()

    async def _publish(self, edges: EdgePublisher, batch: list[Change]) -> None:
        async def publish_each(changes: Iterator[Change]) -> None:
            for change in changes:
                await self._retrier.run(partial(edges.publish, change))

        shared = iter(batch)
        try:
            async with asyncio.TaskGroup() as tasks:
                for _ in range(_REQUESTS_IN_FLIGHT):
                    tasks.create_task(publish_each(shared))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def _record_results(self, batch: Sequence[Change], done: int, total: int) -> None:
        if not self._options.dry_run:
            await self._ledger.record_results(batch, total - done)
        for action, count in Counter(change.action for change in batch if change.action).items():
            _CHANGES.labels(action).inc(count)
        _PENDING.set(total - done)
        self._progress(batch, done, total)

    async def _report_outage(self, outage: str | None) -> None:
        _OUTAGE.set(outage is not None)
        if outage:
            _log.warning("waiting for OpenMetadata", error=outage)
        if not self._options.dry_run:
            await self._ledger.note_outage(outage)


async def publish_once(dsn: str, server: OpenMetadata, options: Options, progress: Progress) -> None:
    async with connect(dsn, _COMMAND_SECONDS) as connection:
        await require_current_tables(connection)
        await Publisher(connection, server, options, progress).run_once()


async def publish_forever(dsn: str, server: OpenMetadata, options: Options, worker: Worker) -> None:
    async with connect(dsn, _COMMAND_SECONDS) as connection:
        await Publisher(connection, server, options, _log_progress).run_forever(worker)


def _log_progress(batch: Sequence[Change], done: int, total: int) -> None:
    if batch:
        outcomes = Counter(each for c in batch for each in (c.action, c.problem and c.problem.reason) if each)
        _log.info("published", done=done, total=total, **outcomes)
