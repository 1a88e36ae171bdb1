"""Stores derived edges."""

from collections.abc import Collection

from lineway.binder.corrections import Corrections
from lineway.binder.history import derive
from lineway.binder.variants import Unit
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)
_UNITS_AT_A_TIME = 1000


async def store_edges(connection: Connection, retimed: set[Unit], reshaped: set[Unit]) -> None:
    """Only a reshaped unit can lose an edge, or gain or lose a contest."""
    if not retimed and not reshaped:
        return
    corrections = await Corrections.load(connection)
    units = sorted(retimed | reshaped)
    for start in range(0, len(units), _UNITS_AT_A_TIME):
        some = units[start : start + _UNITS_AT_A_TIME]
        await _store(connection, some, reshaped.intersection(some), corrections)


async def _store(connection: Connection, units: list[Unit], reshaped: set[Unit], corrections: Corrections) -> None:
    derived = await derive(connection, units, corrections)
    rows = [
        (
            *unit,
            edge.source,
            edge.first_seen,
            edge.last_seen,
            edge.superseded_at,
            edge.variant,
            edge.coverage,
            bool(contesting_jobs),
            edge.waiting,
            corrections.suppresses(edge.source, *unit),
            edge.columns,
        )
        for unit, (edges, contesting_jobs) in derived.items()
        for edge in edges
    ]
    if reshaped:
        stored = await connection.fetch(_SQL["stored"], *_columns(reshaped))
        if stale := {tuple(row) for row in stored} - {row[:3] for row in rows}:
            await connection.execute(_SQL["delete"], *_columns(stale))
        await connection.execute(_SQL["end_contests"], *_columns(reshaped))
    await connection.execute(_SQL["upsert"], rows)
    if contests := [
        (job, unit.pipeline, unit.target) for unit, found in derived.items() for job in found.contesting_jobs
    ]:
        await connection.execute(
            "INSERT INTO contest SELECT * FROM unnest($1::contest[]) ON CONFLICT DO NOTHING", contests
        )


async def units_to_retime(connection: Connection, variants: Collection[int], jobs: Collection[int]) -> set[Unit]:
    return {Unit(*row) for row in await connection.fetch(_SQL["units_to_retime"], variants, jobs)} if jobs else set()


def _columns(rows: Collection[tuple[int, ...]]) -> list[tuple[int, ...]]:
    return list(zip(*rows, strict=True))
