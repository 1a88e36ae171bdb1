"""Works off retractions in small steps, while ingest and reads go on.

Every step can be repeated, and progress is saved after it, so a process may die at any time. Processes take turns by a
lock, which Postgres releases when its holder dies or falls silent.
"""

import asyncio

from lineway.admin.retraction import observations, runs, undoing
from lineway.admin.retraction.progress import Stage, advance, oldest_unfinished
from lineway.base.tasks import Worker
from lineway.store.database import Connection, connect_worker

_POLL_SECONDS = 0.5
_PAUSE_SECONDS = 0.01
# Each step returns the cursor for the next, or None when its stage is over.
_STEPS = {
    Stage.RUNS: runs.set_aside_runs,
    Stage.EXPIRED_RUNS: runs.set_aside_expired_runs,
    Stage.OBSERVATIONS: observations.set_aside_observations,
    Stage.OTHER_RUNS: observations.redo_other_runs,
    Stage.LATER_EVENTS: observations.redo_later_events,
    Stage.UNDO: undoing.restore,
}


async def retract_forever(dsn: str, worker: Worker) -> None:
    async with connect_worker(dsn) as connection:
        await connection.execute("SET idle_session_timeout = '15s'")
        while True:
            worked = False
            if await oldest_unfinished(connection) and await connection.fetchval(
                "SELECT pg_try_advisory_lock(hashtext('lineway.retraction'))"
            ):
                worked = await take_step(connection)
                await connection.execute("SELECT pg_advisory_unlock_all()")
            worker.beat()
            await asyncio.sleep(_PAUSE_SECONDS if worked else _POLL_SECONDS)


async def take_step(connection: Connection) -> bool:
    """Returns false if there was nothing to do."""
    if progress := await oldest_unfinished(connection):
        await advance(connection, progress, await _STEPS[progress.stage](connection, progress))
    return progress is not None
