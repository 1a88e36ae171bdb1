"""Keeps the states of assets current, and opens and clears incidents. Ingest does no work for it but to note failures.

A turn looks first at what is urgent: the pipelines of failed runs, what has come due, and what an incident covers. A
round of all assets, a few at a time, finds the rest. Any number of processes may take turns, one at a time.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import asyncpg
from asyncpg import Record

from lineway.base.tasks import Worker
from lineway.store.asset_states import written_near
from lineway.store.database import Connection, connect_worker, load_queries
from lineway.store.feed import expire_changes, number_changes
from lineway.watch.incidents import Describe, clear_incidents, open_incidents
from lineway.watch.states import SETTLING, refresh_states

_SQL = load_queries(__file__)
_TURN_SECONDS = 0.5
_EXPIRY_SECONDS = 600
_ASSETS_A_STEP = 200
_BACKLOG = timedelta(seconds=2)  # The round waits while events wait longer than this.
_MARGIN = timedelta(seconds=0.2)  # This allows for what is acknowledged while the backlog is being measured.
# After a step, the round rests for this many times as long: while events arrive, and while none do.
_BUSY_REST, _IDLE_REST, _MOST_REST_SECONDS = 50, 3, 30


class Watcher:
    def __init__(self, connection: Connection, describe: Describe) -> None:
        self._connection, self._describe = connection, describe
        self._next_step, self._passes = 0.0, 0

    async def has_work(self, now: datetime) -> bool:
        await number_changes(self._connection)
        return bool(await self._connection.fetchval(_SQL["has_work"], now, time.monotonic() >= self._next_step))

    async def take_turn(self, now: datetime, lag: timedelta, rested: bool = False) -> None:
        """`lag` is how long the oldest acknowledged event has waited. With `rested`, the round goes on at once."""
        connection, known_until = self._connection, now - lag
        with suppress(asyncpg.SerializationError):  # Another process has just taken a turn, or a channel has gone.
            async with connection.transaction(isolation="repeatable_read"):
                if (state := await connection.fetchrow(_SQL["lock"])) is None:
                    return
                failures = await connection.fetch(_SQL["failures"], state["position"], lag)
                urgent = set(await connection.fetchval(_SQL["urgent"], known_until, _ASSETS_A_STEP))
                if runs := [row["run"] for row in failures]:
                    urgent.update(near := await written_near(connection, runs))
                    await connection.execute(_SQL["outdate"], near, runs)
                assets = sorted(urgent)
                for start in range(0, len(assets), _ASSETS_A_STEP):
                    await refresh_states(connection, assets[start : start + _ASSETS_A_STEP], now, known_until)
                await open_incidents(connection, self._describe, now, known_until)
                progress = state["round_asset"], state["round_passes"]
                if rested or (lag < _BACKLOG and time.monotonic() >= self._next_step):
                    progress = await self._step_round(state, now, known_until)
                await clear_incidents(connection, now, known_until)
                if state["newest_watch"] > state["watches"]:  # A new watch hears of the problems that stand.
                    await connection.execute(_SQL["tell_again"], now, SETTLING)
                position = failures[-1]["position"] if failures else state["position"]
                await connection.execute(_SQL["save"], position, state["newest_watch"], *progress)

    async def _step_round(self, state: Record, now: datetime, known_until: datetime) -> tuple[int, int]:
        """Refreshes the next few assets. Returns the new `round_asset` and `round_passes` of `watcher_state`."""
        connection, began, after = self._connection, time.monotonic(), state["round_asset"]
        assets = await connection.fetchval(_SQL["next_assets"], after, _ASSETS_A_STEP)
        last = assets[-1] if len(assets) == _ASSETS_A_STEP else 0
        await refresh_states(connection, assets, now, known_until)
        await connection.execute(_SQL["forget_gone"], after, last or (1 << 63) - 1)
        factor, self._passes = _IDLE_REST if state["passes"] == self._passes else _BUSY_REST, state["passes"]
        self._next_step = time.monotonic() + min((time.monotonic() - began) * factor, _MOST_REST_SECONDS)
        return last, state["round_passes"] if after else state["passes"]


async def watch_forever(
    dsn: str, describe: Describe, measure_lag: Callable[[], Awaitable[timedelta]], feed_kept: timedelta, worker: Worker
) -> None:
    async with connect_worker(dsn) as connection:
        watcher, next_expiry = Watcher(connection, describe), 0.0
        while not worker.stopping:
            if await watcher.has_work(datetime.now(UTC)):
                lag = await measure_lag() + _MARGIN
                await watcher.take_turn(datetime.now(UTC), lag)
            if time.monotonic() > next_expiry:
                await expire_changes(connection, feed_kept)
                next_expiry = time.monotonic() + _EXPIRY_SECONDS
            worker.beat()
            await asyncio.sleep(_TURN_SECONDS)
