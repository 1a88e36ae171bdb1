"""The difference between the graph at two times."""

from collections.abc import AsyncIterator, Iterable, Mapping
from datetime import datetime
from typing import Literal, NamedTuple

from lineway.base.errors import LinewayError
from lineway.base.times import EARLIEST
from lineway.query.edges import Edge, EdgeKey, View, edges_of_units, with_columns
from lineway.query.lookup import Asset, load_assets
from lineway.query.namesakes import services_alike
from lineway.query.paging import MAX_COLUMN_EDGES, MAX_OFFSET, cut, read_cursor
from lineway.query.replies import Changes, EdgeChange, StoppedEdge, StoppedEdges
from lineway.query.walk import DOWN, UP, Reach, walk
from lineway.store.database import Connection, load_queries
from lineway.store.history import Unit

_SQL = load_queries(__file__)
_BEFORE_ALL = (-1, 0, 0)


class Period(NamedTuple):
    start: datetime
    end: datetime
    # These two confine the comparison. None stands for the whole graph.
    edges: set[EdgeKey] | None = None
    assets: set[int] | None = None

    def view(self, columns: bool = False) -> View:
        """Gives the view of the edges that stood at any time in the period."""
        view = View(self.end, past=True, columns=columns)
        view.bounds = self.end, EARLIEST, self.start
        return view


async def around(connection: Connection, period: Period, asset: Asset, depths: Mapping[int, int]) -> Period:
    """Confines the period to the edges that were near the asset at any time in it."""
    steps = await walk(connection, period.view(), [Reach(asset.id, UP), Reach(asset.id, DOWN)], depths, MAX_OFFSET)
    if len(steps) == MAX_OFFSET:
        raise LinewayError(f"Over {MAX_OFFSET:,} edges lie around this asset; lower `upstream` or `downstream`")
    keys = {step.edge.key for step in steps}
    return period._replace(edges=keys, assets={asset.id, *ends_of(keys)})


async def edge_changes(connection: Connection, period: Period, limit: int, cursor: str | None) -> Changes:
    after = read_cursor(cursor, tuple[int, int, int]) if cursor else _BEFORE_ALL
    found: list[tuple[EdgeKey, EdgeChange]] = []
    column_edges = 0
    async for key, change in _changes_after(connection, period, after, limit + 1):
        column_edges += len(change.added_columns) + len(change.removed_columns)
        if found and column_edges > MAX_COLUMN_EDGES:
            limit = len(found)
        found.append((key, change))
        if len(found) > limit:
            break
    shown, next_cursor = cut(found, limit, lambda each: each[0])
    assets = await load_assets(connection, ends_of(key for key, _ in shown))
    for (target, _, source), change in shown:
        change.source, change.target = assets[source].fqn, assets[target].fqn
    return Changes([change for _, change in shown], next_cursor)


async def _changes_after(
    connection: Connection, period: Period, after: EdgeKey, batch: int
) -> AsyncIterator[tuple[EdgeKey, EdgeChange]]:
    """Yields the changes in order of key. It compares `batch` units at first, and more each time."""
    start, end, among, _ = period
    before, now = View(start, columns=True), View(end, columns=True)
    nearby = sorted({Unit(*key[:2]) for key in among or ()})
    last_unit = Unit(after[0], after[1] - 1)
    while True:
        if among is None:
            units = [Unit(**row) for row in await connection.fetch(_SQL["candidates"], start, end, *last_unit, batch)]
        else:
            units = [unit for unit in nearby if unit > last_unit][:batch]
        if not units:
            return
        old = {edge.key: edge for edge in await edges_of_units(connection, before, units)}
        new = {edge.key: edge for edge in await edges_of_units(connection, now, units)}
        keys = [key for key in sorted(old.keys() | new.keys()) if key > after and (among is None or key in among)]
        olds, news = (with_columns(connection, [edges[key] for key in keys if key in edges]) for edges in (old, new))
        for key in keys:
            was = await anext(olds) if key in old else None
            if change := compare(before, was, now, await anext(news) if key in new else None):
                yield key, change
        if len(units) < batch:
            return
        last_unit, batch = units[-1], min(batch * 4, 10_000)


async def stopped_edges(connection: Connection, period: Period, limit: int, cursor: str | None) -> StoppedEdges:
    """Finds the edges of steps that were taken out of a pipeline, which no later write supersedes."""
    after = read_cursor(cursor, tuple[int, int, int]) if cursor else _BEFORE_ALL
    pipelines = None if period.edges is None else {pipeline for _, pipeline, _ in period.edges}
    times = period.start, period.end
    rows = await connection.fetch(_SQL["stopped"], *times, *after, limit + 1, pipelines, period.assets)
    shown, next_cursor = cut(rows, limit, lambda row: (row["pipeline_id"], row["target_id"], row["source_id"]))
    alike = await services_alike(connection, {row["target_id"] for row in shown})
    # Names are loaded once each, and not for each edge, because a restricted caller's masks examine every one.
    assets = await load_assets(connection, {row[end] for row in shown for end in ("source_id", "target_id")})
    jobs = {row["id"]: row for row in await connection.fetch(_SQL["job_names"], {row["variant"] for row in shown})}
    edges = [
        StoppedEdge.of(
            {**row, **jobs[row["variant"]]}, source=assets[row["source_id"]].fqn, target=assets[row["target_id"]].fqn
        )
        for row in shown
    ]
    return StoppedEdges(edges, alike, next_cursor)


def ends_of(keys: Iterable[EdgeKey]) -> set[int]:
    return {asset for target, _, source in keys for asset in (source, target)}


def compare(before: View, old: Edge | None, now: View, new: Edge | None) -> EdgeChange | None:
    had = {column.key: column for column in before.columns_of(old)} if old else {}
    has = {column.key: column for column in now.columns_of(new)} if new else {}
    # A column that is no longer masked is news, although its edge stays.
    kept = {key for key in had.keys() & has.keys() if had[key].masking == has[key].masking}
    added = now.show_columns(new, (has[key] for key in has if key not in kept)) if new else []
    removed = before.show_columns(old, (had[key] for key in had if key not in kept)) if old else []
    edge = new or old
    if edge is None or (old and new and not added and not removed):
        return None
    change: Literal["added", "removed", "changed"] = "changed" if old and new else "added" if new else "removed"
    return EdgeChange(change, "", "", edge.pipeline, added, removed)
