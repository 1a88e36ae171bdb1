"""Retention deletes raw events, runs and SQL texts by when they arrived. Lasting tables keep their edges."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from typing import NamedTuple

import structlog
from prometheus_client import Counter

from lineway.admin import chunk_partitions as partitions
from lineway.admin.one_offs.expiry import delete_marked, expire_one_offs
from lineway.admin.run_expiry import expire_runs
from lineway.base.config import Config
from lineway.base.tasks import Worker
from lineway.store.archive_files import ArchiveFile, ArchiveFileError
from lineway.store.database import Connection, connect, connect_worker, load_queries

ROUND_SECONDS = 3600.0
_CHUNKS_AT_A_TIME = 200
_RUNS_AT_A_TIME = 5000  # The binder waits while these runs are deleted.
_QUERIES_AT_A_TIME = 200_000
_ANALYSES_AT_A_TIME = 20_000
_PAUSE_SECONDS = 0.05
_SQL = load_queries(__file__)
_log = structlog.get_logger()
_DELETED = Counter("lineway_retention_deleted", "What retention has deleted.", ["kind"])


class Horizon(NamedTuple):
    """What arrived before these times may have been deleted."""

    events: datetime
    runs: datetime


async def load_horizon(connection: Connection) -> Horizon:
    (row,) = await connection.fetch("SELECT events, runs FROM horizon")
    return Horizon(**row)


async def retain_forever(config: Config, worker: Worker) -> None:
    events, runs = (timedelta(days) if days else None for days in (config.retain_events_days, config.retain_runs_days))
    while not worker.stopping:
        worker.beat()
        try:
            await apply_retention(config.dsn, events, runs, config.archive_url)
        except ArchiveFileError as error:
            _log.error("expired files stay until the next round", error=str(error))
        await asyncio.sleep(ROUND_SECONDS)


async def apply_retention(
    dsn: str, keep_events: timedelta | None, keep_runs: timedelta | None, archive_url: str | None = None
) -> None:
    """Runs one round of deletions, unless another process is doing so. A period of None keeps for ever."""
    async with connect(dsn, command_timeout=ROUND_SECONDS) as scanning, connect_worker(dsn) as deleting:
        if not await scanning.fetchval("SELECT pg_try_advisory_lock(hashtext('lineway.retention'))"):
            return
        # The horizon is committed first, so that a rebuild never takes a half-deleted run for a whole one.
        (cutoffs,) = await scanning.fetch(_SQL["advance"], keep_events, keep_runs)
        events_before, runs_before = cutoffs["events"], cutoffs["runs"]

        async def delete_queries() -> int:
            unused = await scanning.fetchval(_SQL["unused_queries"], runs_before, _QUERIES_AT_A_TIME)
            return int(await deleting.fetchval(_SQL["delete_queries"], runs_before, unused))

        await _delete_all("analyses", lambda: scanning.fetchval(_SQL["delete_analyses"], _ANALYSES_AT_A_TIME))
        span = partitions.partition_span(keep_events)
        await partitions.close_full_partition(deleting, span)
        if events_before:
            _report("events", await partitions.drop_expired_partitions(deleting, events_before))
            cutoff = await partitions.single_deletion_cutoff(deleting, events_before, span)
            await _delete_all("events", lambda: deleting.fetchval(_SQL["delete_events"], cutoff, _CHUNKS_AT_A_TIME))
        if runs_before:
            _report("runs", await expire_runs(deleting, runs_before, _RUNS_AT_A_TIME))
            _report("variants", await expire_one_offs(deleting))
            await _delete_all("evidence", lambda: delete_marked(deleting))
            await _delete_all("queries", delete_queries)
        # This comes last, so that S3 can hold up nothing else.
        _report("files", await _delete_files(deleting, archive_url))


async def _delete_files(connection: Connection, location: str | None) -> int:
    """A file goes after all of its chunks and before its own row, so a crash leaves nothing dangling.

    Files in other locations stay: this database may be a copy, and they the original's only record of those events.
    """
    rows = await connection.fetch(_SQL["expired_files"])
    if elsewhere := {row["location"] for row in rows} - {location}:
        _log.warning("expired files stay, since they are not in LINEWAY_ARCHIVE_URL", locations=sorted(elsewhere))
    expired = [row for row in rows if row["location"] == location]
    for row in expired:
        await ArchiveFile(row["location"], row["name"]).delete()
        await connection.execute("DELETE FROM archive_file WHERE id = $1", row["id"])
    return len(expired)


async def _delete_all(kind: str, delete_some: Callable[[], Awaitable[int]]) -> None:
    total = 0
    while deleted := await delete_some():
        total += deleted
        await asyncio.sleep(_PAUSE_SECONDS)
    _report(kind, total)


def _report(kind: str, deleted: int) -> None:
    if deleted:
        _DELETED.labels(kind).inc(deleted)
        _log.info("retention", kind=kind, deleted=deleted)
