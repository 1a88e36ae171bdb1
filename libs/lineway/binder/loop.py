"""Runs the binder in the background of a process, with one lane for new events, one for bulk work and one for SQL."""

import asyncio
import time
from contextlib import suppress
from functools import partial

from lineway.base.tasks import Worker
from lineway.binder.assets import queue_due_symlinks
from lineway.binder.binder import Binder
from lineway.binder.sql.analyser import analyser
from lineway.binder.sql.queue import queue_outdated_readings
from lineway.store.database import DATABASE_ERRORS, connect_worker
from lineway.store.frozen_sessions import end_frozen_sessions_forever
from lineway.store.work import CHANNEL, SQL_LANE

_LANES = {False: "false", True: "true"}  # A notification says whether the work is bulk work.
# Each statement of a piece costs as much as several events do, so short pieces are spaced out while work gathers.
_SPACING_SECONDS = {False: 0.07, True: 0.02}
_SQL_SPACING_SECONDS = 0.02
# Every notification wakes every binder, so one that keeps finding the SQL taken by others looks less often.
_EAGER_SQL_TURNS, _IDLE_SQL_SPACING_SECONDS = 2, 0.5
_POLL_SECONDS = 1.0  # No notification comes when a lease expires.
_CLOCK_SECONDS = 10
# Left to itself, Postgres plans each statement five times in every session, and the search for work every time.
_PLAN_ONCE = "SET plan_cache_mode = force_generic_plan"


def binder_workers(dsn: str) -> list[Worker]:
    woken = {lane: asyncio.Event() for lane in (*_LANES.values(), SQL_LANE)}
    return [
        Worker("binder", partial(_bind_forever, dsn, False, woken), DATABASE_ERRORS),
        Worker("bulk binder", partial(_bind_forever, dsn, True, woken), DATABASE_ERRORS, patience=None),
        Worker("sql", partial(_read_sql_forever, dsn, woken[SQL_LANE]), DATABASE_ERRORS, patience=None),
        Worker("watchdog", partial(end_frozen_sessions_forever, dsn), DATABASE_ERRORS),
    ]


async def _bind_forever(dsn: str, bulk: bool, lanes: dict[str, asyncio.Event], worker: Worker) -> None:
    def wake(*notice: object) -> None:
        if event := lanes.get(str(notice[-1])):
            event.set()

    woken = lanes[_LANES[bulk]]
    async with connect_worker(dsn) as connection:
        if not bulk:
            await connection.execute(_PLAN_ONCE)
            # Each notification costs every session that listens a transaction, so this lane listens for all three.
            await connection.add_listener(CHANNEL, wake)
        binder, next_look_at_clock = Binder(connection), 0.0
        while not worker.stopping:
            woken.clear()
            began = time.monotonic()
            if bulk and began > next_look_at_clock:
                await queue_due_symlinks(connection)
                next_look_at_clock = began + _CLOCK_SECONDS
            worked = await binder.take_turn(bulk)
            worker.beat()
            if worked or woken.is_set():
                await asyncio.sleep(_SPACING_SECONDS[bulk] - (time.monotonic() - began) / 2)
                continue
            with suppress(TimeoutError):
                await asyncio.wait_for(woken.wait(), _POLL_SECONDS)


async def _read_sql_forever(dsn: str, woken: asyncio.Event, worker: Worker) -> None:
    async with connect_worker(dsn) as connection:
        await connection.execute(_PLAN_ONCE)
        await queue_outdated_readings(connection)
        await asyncio.to_thread(analyser.start)
        binder, idle_turns = Binder(connection), 0
        while not worker.stopping:
            was_woken, began = woken.is_set(), time.monotonic()
            woken.clear()
            worked = await binder.read_sql()
            worker.beat()
            if worked:
                idle_turns = 0
                await asyncio.sleep(_SQL_SPACING_SECONDS - (time.monotonic() - began))
                continue
            idle_turns = idle_turns + 1 if was_woken else 0
            with suppress(TimeoutError):
                await asyncio.wait_for(woken.wait(), _POLL_SECONDS)
            if idle_turns > _EAGER_SQL_TURNS:
                await asyncio.sleep(_IDLE_SQL_SPACING_SECONDS - (time.monotonic() - began))
