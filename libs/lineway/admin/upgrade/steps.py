"""Brings evidence that an older version stored up to date, in small steps, while ingest and reads go on.

Every step can be repeated, and progress is saved after it, so a process may die at any time. Processes take turns by a
lock, which Postgres releases when its holder dies or falls silent.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import get_args

import structlog

from lineway.admin.upgrade import corrections, outdated, renames
from lineway.admin.upgrade.events import redo_events
from lineway.base.tasks import Worker
from lineway.store.database import Connection, connect_worker, load_queries
from lineway.store.evidence_upgrade import Stage, UpgradeState, begin_upgrade, enter_stage, load_upgrade, save_progress

# A stage of this kind is given the state, and the first row id of a range of pages and the one after the range.
_PageStep = Callable[[Connection, UpgradeState, tuple[int, int], tuple[int, int]], Awaitable[None]]
_TABLE_STAGES: dict[Stage, tuple[str, int, _PageStep]] = {
    "addresses": ("address", 10, renames.name_addresses_again),
    "observations": ("observation", 25, outdated.drop_observations),
    "declarations": ("run", 2000, outdated.drop_declarations),
    "names": ("former_name", 100, renames.settle_former_names),
}
_STAGES: list[Stage | None] = [*get_args(Stage), None]
_STANDBY_SECONDS = 2
_POLL_SECONDS = 0.05
_SQL = load_queries(__file__)
_log = structlog.get_logger()


async def upgrade_in_background(dsn: str, worker: Worker) -> None:
    async with connect_worker(dsn) as connection:
        await connection.execute("SET idle_session_timeout = '15s'")  # A frozen process loses the lock.
        await begin_upgrade(connection)
        while await load_upgrade(connection) and not await connection.fetchval(_SQL["lock"]):
            worker.beat()
            await asyncio.sleep(_STANDBY_SECONDS)
        worker.beat()
        while state := await load_upgrade(connection):
            await _wait_for_binder(connection)
            began = time.monotonic()
            await take_step(connection, state)
            await asyncio.sleep(min(time.monotonic() - began, _STANDBY_SECONDS))  # Other work gets half of the time.
    await asyncio.Event().wait()  # A worker that returned would end its process.


async def take_step(connection: Connection, state: UpgradeState) -> None:
    """The binder must have caught up with the step before."""
    if state.position >= state.stop:
        await _next_stage(connection, state)
    elif state.stage == "events":
        await save_progress(connection, *await redo_events(connection, range(state.position, state.stop)))
    else:
        _, pages, step = _TABLE_STAGES[state.stage]
        async with connection.transaction():
            await step(connection, state, (state.position, 0), (state.position + pages, 0))
            await save_progress(connection, state.position + pages, 0)


async def _next_stage(connection: Connection, state: UpgradeState) -> None:
    stage = _STAGES[_STAGES.index(state.stage) + 1]
    pages = await connection.fetchval(_SQL["pages"], _TABLE_STAGES[stage][0]) if stage in _TABLE_STAGES else 0
    async with connection.transaction():
        if state.stage == "corrections":
            await corrections.follow_renames(connection)
        if stage is None:
            await connection.execute("DELETE FROM renamed_address")
        await enter_stage(connection, stage, pages)
    _log.info("evidence upgrade", stage=stage or "done", failed_events=state.failed)


async def _wait_for_binder(connection: Connection) -> None:
    """Waits for the work that is queued now, so that new events never find more than one step's work ahead of them."""
    now = await connection.fetchval("SELECT now()")
    while await connection.fetchval(_SQL["queued_before"], now):  # noqa: ASYNC110 - another process does the work
        await asyncio.sleep(_POLL_SECONDS)
