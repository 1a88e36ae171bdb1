"""Once the archive has been resolved again, these stages drop the old evidence that belongs to no single run.

If no event has expired or failed, all of it has been redone. Otherwise a row goes only if it is dated after all that
can have expired, or if the events that first and last gave it have evidently been redone.
"""

from datetime import UTC, datetime, timedelta

from lineway.admin.retention import load_horizon
from lineway.base.times import EARLIEST, LATEST
from lineway.rules.lineage.facts import EVIDENCE_VERSION, NOTHING
from lineway.store.database import Connection, load_queries
from lineway.store.evidence_upgrade import UpgradeState
from lineway.store.work import Work, enqueue

_SQL = load_queries(__file__)
_NEVER_EXPIRED = datetime.fromtimestamp(0, UTC)
_CLOCK_ERROR = timedelta(days=1)


async def drop_observations(
    connection: Connection, state: UpgradeState, start: tuple[int, int], stop: tuple[int, int]
) -> None:
    redone = await _times_redone(connection, state)
    rows = await connection.fetch(_SQL["drop_observations"], start, stop, *redone, EVIDENCE_VERSION)
    if addresses := {address for row in rows for address in (row["subject"], row["location"])} - {NOTHING}:
        await enqueue(connection, Work(addresses=addresses), bulk=True)


async def drop_declarations(
    connection: Connection, state: UpgradeState, start: tuple[int, int], stop: tuple[int, int]
) -> None:
    """Drops the old lineage of job and dataset events."""
    redone = await _times_redone(connection, state)
    if rows := await connection.fetch(_SQL["drop_declarations"], start, stop, *redone, state.started_at):
        await enqueue(connection, Work(variants={row["variant"] for row in rows}), bulk=True)


async def _times_redone(connection: Connection, state: UpgradeState) -> tuple[datetime, datetime]:
    """Returns a range of event times, such that all evidence which is first dated within it has been redone."""
    expired_before = max(await load_horizon(connection))
    if state.failed:
        return LATEST, EARLIEST
    if expired_before == _NEVER_EXPIRED:
        return EARLIEST, LATEST
    return expired_before + _CLOCK_ERROR, state.started_at
