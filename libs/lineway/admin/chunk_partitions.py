"""Cuts a large archive into partitions by time of arrival, and drops those that have expired.

A drop gives the space back at once, and leaves nothing to log or vacuum. But each partition adds to the cost of finding
a run's events, so partitions are large, and a small archive has only one.
"""

import asyncio
from datetime import datetime, timedelta

import asyncpg
import structlog

from lineway.store.database import Connection, load_queries

_LEAST_BYTES = 1 << 30
_PARTITIONS_A_PERIOD = 10
_LONGEST_SPAN = timedelta(days=30)
_LOCK_TRIES = 5
_PAUSE_SECONDS = 2
_SQL = load_queries(__file__)
_log = structlog.get_logger()


def partition_span(keep_events: timedelta | None) -> timedelta:
    return min(keep_events / _PARTITIONS_A_PERIOD, _LONGEST_SPAN) if keep_events else _LONGEST_SPAN


async def close_full_partition(connection: Connection, span: timedelta) -> None:
    if await connection.fetchval("SELECT pg_total_relation_size('chunk_open')") >= _LEAST_BYTES:
        await _with_brief_lock(connection, _SQL["close"].format(seconds=span.total_seconds()))


async def drop_expired_partitions(connection: Connection, arrived_before: datetime) -> int:
    """Returns how many events they held."""
    dropped = 0
    for name in await connection.fetchval(_SQL["expired"], arrived_before):
        events = await connection.fetchval(f"SELECT coalesce(sum(events), 0) FROM {name}")
        if not await _with_brief_lock(connection, _SQL["drop"].format(name=name)):
            break
        dropped += events
    return dropped


async def single_deletion_cutoff(connection: Connection, arrived_before: datetime, span: timedelta) -> datetime:
    """Returns the time before which chunks are deleted singly. They wait up to `span` for their partition's drop."""
    return (
        arrived_before - span if await connection.fetchval(_SQL["may_wait"], arrived_before, span) else arrived_before
    )


async def _with_brief_lock(connection: Connection, statements: str) -> bool:
    """Returns false if a long reader, such as a backup, is in the way. Writers queue behind the wait for the lock.

    The statements go as one message, which is one transaction, so a process that freezes cannot keep the lock.
    """
    for _ in range(_LOCK_TRIES):
        try:
            await connection.execute(_SQL["before_a_change"] + statements)
        except asyncpg.LockNotAvailableError:
            await asyncio.sleep(_PAUSE_SECONDS)
        else:
            return True
    _log.warning("the archive is in use, so its partitions stay as they are until the next round")
    return False
