"""Has SQL read again when the schemas that it was read with are no longer the best.

Every reading is checked here once it is committed, so it needs no lock against changes that are made meanwhile.
"""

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


async def follow_schema_changes(piece: Piece) -> None:
    connection, addresses = piece.connection, list(piece.dated_ids(Kind.SCHEMA))
    if not await connection.fetchval("SELECT pg_try_advisory_xact_lock(hashtext('lineway.schemas'))"):
        piece.later(Kind.SCHEMA, addresses)
        return
    variants = set(await connection.fetchval(_SQL["seeking"], addresses))
    rows = await connection.fetch(_SQL["used_assets"], addresses)
    piece.later(Kind.SCHEMA, [row["address"] for row in rows[_ASSETS_A_PIECE:]])
    if schemas := await load_table_schemas(
        connection, [row["asset"] for row in rows[:_ASSETS_A_PIECE]], piece.in_thread
    ):
        states, watches = await piece.in_thread(lambda: (_states(schemas), _watches(schemas)))
        variants.update(await connection.fetchval(_SQL["outdated"], *arrays(states)))
        unsettled = [variant for each in schemas.values() for variant in each.unsettled_makers()]
        await connection.execute(_SQL["unwatch"], schemas.keys(), unsettled)
        await connection.executemany(_SQL["watch"], watches)
    queue_sql(piece, variants)


def _states(schemas: dict[int, TableSchemas]) -> list[tuple[int, ...]]:
    """Gives each asset with its three states, in ascending order."""
    return [
        (asset, *sorted((each.state, each.state_in_cycle, each.state_without_results)))
        for asset, each in schemas.items()
    ]


def _watches(schemas: dict[int, TableSchemas]) -> list[tuple[object, ...]]:
    watches: list[tuple[object, ...]] = []
    for asset, each in schemas.items():
        timelines = {each.timeline, each.without_results}
        if (settled_at := max(timeline.settled_at for timeline in timelines)) > EARLIEST:
            profiles = {said.tiebreak for timeline in timelines for said in timeline.unsettling}
            watches.append((asset, profiles, settled_at))
    return watches
