"""Derives the edges that a pass has changed, and stores them."""

from collections.abc import Collection, Iterable

from lineway.binder.changes import Changes
from lineway.binder.long_units import EdgeKey, derive_changed
from lineway.rules.lineage.edges import Edge
from lineway.store.corrections import Corrections
from lineway.store.database import Connection, load_queries
from lineway.store.history import Unit, derive
from lineway.store.rows import arrays, insert

# A unit with more writes than this is long: its history is indexed, and a pass derives only what has changed.
LONG_UNIT = 24
_SQL = load_queries(__file__)
_UNITS_AT_A_TIME = 1000


async def store_edges(connection: Connection, changes: Changes) -> None:
    if units := sorted(changes.variants.keys() | changes.contests.keys()):
        corrections = await Corrections.load(connection)
        for start in range(0, len(units), _UNITS_AT_A_TIME):
            await _store(connection, units[start : start + _UNITS_AT_A_TIME], changes, corrections)


async def _store(connection: Connection, units: list[Unit], changes: Changes, corrections: Corrections) -> None:
    indexed, grown, contested = set(), set(), set()
    stored: set[EdgeKey] = set()
    for *key, is_indexed, is_long, has_contest, sources in await connection.fetch(
        _SQL["stored"], *arrays(units), LONG_UNIT
    ):
        unit = Unit(*key)
        if is_indexed:
            indexed.add(unit)
            continue
        stored.update((unit.target, unit.pipeline, source) for source in sources)
        if is_long:
            grown.add(unit)
        if has_contest:
            contested.add(unit)
    if contested:
        await connection.execute(_SQL["end_contests"], *arrays(contested))
    long = indexed | grown
    edges = await _derive_whole(connection, [unit for unit in units if unit not in long], corrections)
    if long:
        changed, long_edges = await derive_changed(connection, indexed, grown, changes, corrections)
        stored |= changed
        edges += long_edges
    await _replace(connection, stored, edges, corrections)


async def _derive_whole(
    connection: Connection, units: Collection[Unit], corrections: Corrections
) -> list[tuple[Unit, Edge]]:
    derived = await derive(connection, units, corrections)
    contests = [(*unit, *contest) for unit, found in derived.items() for contest in found.contests.items()]
    await insert(connection, "contest", contests)
    return [(unit, edge) for unit, found in derived.items() for edge in found.edges]


async def _replace(
    connection: Connection, old: set[EdgeKey], edges: Iterable[tuple[Unit, Edge]], corrections: Corrections
) -> None:
    """`old` are the rows that may exist. Those that `edges` lacks are deleted."""
    added: list[tuple[object, ...]] = []
    kept: list[tuple[object, ...]] = []
    for unit, edge in edges:
        row = (*unit, *edge[:-1], corrections.suppresses(edge.source, *unit), edge.columns)
        (kept if row[:3] in old else added).append(row)
    if stale := old.difference(row[:3] for row in kept):
        await connection.execute(_SQL["delete"], *arrays(stale))
    await insert(connection, "edge", added)
    if kept:
        await connection.execute(_SQL["upsert"], kept)
