"""Stores when each pipeline could fall silent, and whether its last run succeeded.

Reads use this only to rule pipelines out, and never one that has changed since it was checked. So a state that is
out of date costs time, but changes no answer.
"""

import asyncio
import time
from typing import NamedTuple

from lineway.base.tasks import Worker
from lineway.store.database import Connection, connect_worker, load_queries

_SQL = load_queries(__file__)
_TURN_SECONDS = 0.5
_NOTES_A_STEP, _PIPELINES_A_STEP = 10_000, 1000
# After a step, the checker rests for this many times as long: while events arrive, and while none do.
_BUSY_REST, _IDLE_REST, _MOST_REST_SECONDS = 100, 3, 30


class Progress(NamedTuple):
    notes: int = 0
    checked: int = 0


async def check_some_pipelines(connection: Connection) -> Progress:
    """Does nothing while another process is at it, since that could overwrite a state with an older one."""
    async with connection.transaction():
        if not await connection.fetchval(_SQL["lock"]):
            return Progress()
        notes = await connection.fetchval(_SQL["outdate"], _NOTES_A_STEP)
        return Progress(notes, await connection.fetchval(_SQL["check"], _PIPELINES_A_STEP))


async def check_pipelines_forever(dsn: str, worker: Worker) -> None:
    async with connect_worker(dsn) as connection:
        next_step = 0.0
        while not worker.stopping:
            if (began := time.monotonic()) >= next_step:
                factor = _BUSY_REST if (await check_some_pipelines(connection)).notes else _IDLE_REST
                next_step = time.monotonic() + min((time.monotonic() - began) * factor, _MOST_REST_SECONDS)
            worker.beat()
            await asyncio.sleep(_TURN_SECONDS)
