"""Lists each time that an edge came, went or changed its columns, even if a later change undid that.

A stored edge says when it was first seen and last superseded, which is its whole history unless it has come back. It
can come back only where its job switches to another way of writing the target. So the edges are derived as they stood
before each switch, and each such snapshot gives the changes since the switch before.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import accumulate
from typing import Annotated

from asyncpg import Record
from msgspec import Meta
from msgspec.structs import asdict

from lineway.query.changes import Period, compare, ends_of
from lineway.query.edges import Edge, EdgeKey, View, edges_of_units, with_columns
from lineway.query.lookup import load_assets
from lineway.query.paging import MAX_COLUMN_EDGES, cut, read_cursor
from lineway.query.replies import EdgeChange, Next, Reply, note
from lineway.query.turns import give_way
from lineway.store.database import Connection, load_queries
from lineway.store.history import Unit
from lineway.store.rows import arrays

_SQL = load_queries(__file__)
_INSTANT = timedelta(microseconds=1)  # Postgres keeps no finer time.
_UNITS_AT_ONCE = 100
_AFTER_ALL = 1 << 63
Position = tuple[datetime, int, int, int]  # This is a time and an edge's key. The greatest is listed first.
_AwareTime = Annotated[datetime, Meta(tz=True)]
Snapshot = dict[EdgeKey, Edge]
_Candidate = tuple[datetime, Unit]  # The unit may have changed at this time or before.


class DatedEdgeChange(EdgeChange):
    at: Annotated[datetime, note("An edge comes when a run first reports it, and goes when another has replaced it.")]


class EdgeHistory(Reply):
    """Each time that an edge or column edge appeared or was superseded, newest first."""

    changes: list[DatedEdgeChange]
    next: Next


async def edge_history(connection: Connection, period: Period, limit: int, cursor: str | None) -> EdgeHistory:
    before = read_cursor(cursor, tuple[_AwareTime, int, int, int]) if cursor else (period.end, _AFTER_ALL, 0, 0)
    period = period._replace(end=min(period.end, before[0]))
    newest = _Newest(period, before, limit + 1)
    if period.edges is None:
        await _add_whole_graph(connection, newest)
    else:
        nearby = {(period.end, Unit(*key[:2])) for key in period.edges}
        await _add_candidates(connection, newest, sorted(nearby, reverse=True))
    shown, next_cursor = cut(newest.found, _within_column_limit(newest.found, limit), lambda each: each[0])
    assets = await load_assets(connection, ends_of(position[1:] for position, _ in shown))
    changes = [
        DatedEdgeChange.of(asdict(change), source=assets[source].fqn, target=assets[target].fqn, at=at)
        for (at, target, _, source), change in shown
    ]
    return EdgeHistory(changes, next_cursor)


class _Newest:
    """Keeps the newest `count` changes that come before a position."""

    def __init__(self, period: Period, before: Position, count: int) -> None:
        self.period, self._before, self._count = period, before, count
        self.found: list[tuple[Position, EdgeChange]] = []
        self.compared: set[Unit] = set()
        self._oldest: Position = (period.start, _AFTER_ALL, 0, 0)

    @property
    def after(self) -> datetime:
        """Only a change after this time can still be kept."""
        return self._oldest[0] - _INSTANT if len(self.found) == self._count else self.period.start

    def has_room_for(self, time: datetime, unit: Unit) -> bool:
        return (time, *unit, _AFTER_ALL) > self._oldest

    def add(self, time: datetime, key: EdgeKey, earlier: Edge | None, later: Edge | None) -> None:
        """Compares `earlier` as it was just before this time with `later` as it was at this time."""
        position, among = (time, *key), self.period.edges
        if self._oldest < position < self._before and (among is None or key in among):
            before, now = View(time - _INSTANT, columns=True), View(time, columns=True)
            if change := compare(before, _if_standing(before, earlier), now, _if_standing(now, later)):
                self.found.append((position, change))

    def add_between(self, snapshot: Snapshot, after: datetime, until: datetime) -> None:
        view = View(until, past=True, columns=True)
        for key, edge in snapshot.items():
            for time in set(_times(view, edge)):
                if time and after < time <= until:
                    self.add(time, key, edge, edge)

    def trim(self) -> None:
        self.found.sort(key=lambda each: each[0], reverse=True)
        del self.found[self._count :]
        if len(self.found) == self._count:
            self._oldest = self.found[-1][0]


async def _add_whole_graph(connection: Connection, newest: _Newest) -> None:
    """Goes back through the new variants until none can be listed, then adds what was superseded or came back."""
    until = newest.period.end
    while rows := await connection.fetch(_SQL["written_anew"], newest.after, until, _UNITS_AT_ONCE):
        await _add_candidates(connection, newest, _candidates_in(rows))
        until = rows[-1]["latest"] - _INSTANT
    rows = await connection.fetch(_SQL["revised"], newest.after, newest.period.end)
    await _add_candidates(connection, newest, _candidates_in(rows))


def _candidates_in(rows: Sequence[Record]) -> list[_Candidate]:
    return [(row["latest"], Unit(row["target"], row["pipeline"])) for row in rows if row["target"] is not None]


async def _add_candidates(connection: Connection, newest: _Newest, candidates: Sequence[_Candidate]) -> None:
    """The candidates must be in order, latest first."""
    for offset in range(0, len(candidates), _UNITS_AT_ONCE):
        units = {unit for time, unit in candidates[offset : offset + _UNITS_AT_ONCE] if newest.has_room_for(time, unit)}
        if not units:
            break
        if units := units - newest.compared:
            newest.compared |= units
            await _add_units(connection, newest, units)


async def _add_units(connection: Connection, newest: _Newest, units: Collection[Unit]) -> None:
    start, end = newest.period.start, newest.period.end
    snapshots = await _snapshots(connection, units, start, end)
    doubtful = [unit for unit, edges in snapshots.items() if any(edge.may_have_gaps for edge in edges.values())]
    rows = await connection.fetch(_SQL["switches"], *arrays(doubtful), start, end) if doubtful else []
    switches = {Unit(row["target"], row["pipeline"]): row["times"] for row in rows}
    for unit, later in snapshots.items():
        until = end
        for switch in switches.get(unit, ()):
            if not newest.has_room_for(switch, unit):
                break
            newest.add_between(later, switch, until)
            until = switch - _INSTANT
            earlier = (await _snapshots(connection, [unit], start, until))[unit]
            for key in earlier.keys() | later.keys():
                newest.add(switch, key, earlier.get(key), later.get(key))
            newest.trim()
            later = earlier
        newest.add_between(later, start, until)
    newest.trim()
    await give_way()


async def _snapshots(
    connection: Connection, units: Collection[Unit], start: datetime, at: datetime
) -> dict[Unit, Snapshot]:
    """Gives the edges that had stood at any time since `start`, as the runs until `at` show them."""
    edges = await edges_of_units(connection, Period(start, at).view(columns=True), units)
    snapshots: dict[Unit, Snapshot] = defaultdict(dict)
    async for edge in with_columns(connection, edges):
        snapshots[Unit(edge.target, edge.pipeline_id)][edge.key] = edge
    return snapshots


def _times(view: View, edge: Edge) -> Iterator[datetime | None]:
    yield from (edge.first_seen, edge.superseded_at)
    for column in view.reported_columns_of(edge):
        yield from (column.first_seen, column.superseded_at)


def _if_standing(view: View, edge: Edge | None) -> Edge | None:
    return edge if edge and view.at and edge.first_seen <= view.at and view.is_current(edge) else None


def _within_column_limit(found: Sequence[tuple[Position, EdgeChange]], limit: int) -> int:
    sizes = accumulate(len(change.added_columns) + len(change.removed_columns) for _, change in found[:limit])
    return next((max(count, 1) for count, size in enumerate(sizes) if size > MAX_COLUMN_EDGES), limit)
