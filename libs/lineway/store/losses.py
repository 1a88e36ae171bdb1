"""Acknowledged events that Kafka dropped before Postgres held them. A loss shows until an admin acknowledges it."""

import structlog

from lineway.store.database import Connection

_log = structlog.get_logger()


async def record_loss(connection: Connection, events: int, reason: str, *, exact: bool) -> None:
    """A loss of unknown size counts as at least one event, so that it cannot pass for none."""
    await connection.execute(
        "INSERT INTO loss (events, exact, reason) VALUES ($1, $2, $3)", max(events, 1), exact, reason
    )
    _log.error("events are lost", events=events, exact=exact, reason=reason)


async def lost_events(connection: Connection) -> int:
    """Counts the events of the losses that nobody has acknowledged."""
    lost: int = await connection.fetchval(
        "SELECT coalesce(sum(events), 0)::bigint FROM loss WHERE acknowledged_at IS NULL"
    )
    return lost


async def has_unacknowledged_losses(connection: Connection) -> bool:
    """While this is true, the graph may lack lineage that a producer was told had been kept."""
    return await lost_events(connection) > 0
