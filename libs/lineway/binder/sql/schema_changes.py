"""Has SQL read again when the schemas that it was read with are no longer the best.

Every reading is checked here once it is committed, so it needs no lock against changes that are made meanwhile.
"""

from datetime import datetime
from itertools import chain
from typing import NamedTuple

from lineway.base.times import EARLIEST
from lineway.binder.pieces import Piece
from lineway.binder.sql.queue import queue_sql
from lineway.rules.reading.timelines import TableSchemas
from lineway.store.database import load_queries
from lineway.store.rows import arrays
from lineway.store.table_schemas import load_table_schemas
from lineway.store.work import Kind

_SQL = load_queries(__file__)
_ASSETS_A_PIECE = 2000
_ASSETS_AT_ONCE = 250  # All that was said of them is in memory meanwhile, and tables can be wide.


class _Watch(NamedTuple):
    """Writers queue a check of the asset if an event repeats one of `profiles`, or is dated by `settled_at`."""

    asset: int
    profiles: set[int]
    settled_at: datetime


async def follow_schema_changes(piece: Piece) -> None:
    connection, addresses = piece.connection, list(piece.dated_ids(Kind.SCHEMA))
    # One binder at a time may change the watches, or one that loaded older schemas could overwrite newer ones.
    may_watch = await connection.fetchval("SELECT pg_try_advisory_xact_lock(hashtext('lineway.schemas'))")
    variants = set(await connection.fetchval(_SQL["seeking"], addresses))
    rows = await connection.fetch(_SQL["used_assets"], addresses)
    piece.later(Kind.SCHEMA, [row["address"] for row in rows[_ASSETS_A_PIECE:]])
    unsettled_makers: list[int] = []
    for start in range(0, min(len(rows), _ASSETS_A_PIECE), _ASSETS_AT_ONCE):
        used = {row["asset"]: row["address"] for row in rows[start : start + _ASSETS_AT_ONCE]}
        outdated, unsettled = await _check(piece, used, may_watch)
        variants.update(outdated)
        unsettled_makers += unsettled
    if unsettled_makers:  # This comes last, because deriving waits for the rows that it locks.
        await connection.execute(_SQL["unsettle"], unsettled_makers)
    queue_sql(piece, variants)


async def _check(piece: Piece, used: dict[int, int], may_watch: bool) -> tuple[list[int], list[int]]:
    """Returns the variants to read again, and those whose next run could change the schema of a table that they make.

    `used` gives an address of each asset.
    """
    connection = piece.connection
    schemas = await load_table_schemas(connection, list(used), piece.in_thread)
    states, watches = await piece.in_thread(lambda: (_states(schemas), _watches(schemas)))
    outdated: list[int] = await connection.fetchval(_SQL["outdated"], *arrays(states))
    unsettled = {asset: makers for asset, each in schemas.items() if (makers := each.unsettled_makers())}
    if may_watch:
        await connection.execute(_SQL["unwatch"], schemas.keys())
        await connection.executemany(_SQL["watch"], watches)
        return outdated, list(chain(*unsettled.values()))
    watched = await connection.fetchval(_SQL["watched"], schemas.keys())
    piece.later(Kind.SCHEMA, {used[each] for each in (*watched, *unsettled, *(each.asset for each in watches))})
    return outdated, []


def _states(schemas: dict[int, TableSchemas]) -> list[tuple[int, ...]]:
    """Gives each asset with the three hashes of its schemas that a reading may have noted, in ascending order."""
    return [
        (asset, *sorted((each.state, each.state_in_cycle, each.state_without_results)))
        for asset, each in schemas.items()
    ]


def _watches(schemas: dict[int, TableSchemas]) -> list[_Watch]:
    watches = []
    for asset, each in schemas.items():
        timelines = {each.timeline, each.without_results}
        if (settled_at := max(timeline.settled_at for timeline in timelines)) > EARLIEST:
            profiles = {said.tiebreak for timeline in timelines for said in timeline.unsettling}
            watches.append(_Watch(asset, profiles, settled_at))
    return watches
