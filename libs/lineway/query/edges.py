"""Stored edges, as they stand now or stood at some time."""

import re
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from operator import itemgetter
from typing import Literal

from asyncpg import Record
from msgspec import Struct
from msgspec.structs import replace

from lineway.base.times import EARLIEST, LATEST
from lineway.query.gone_columns import IS_DESCRIBED_TWICE, load_gone_columns
from lineway.query.masked_columns import column_decoder
from lineway.query.replies import BASIS_NAMES, ColumnLineage, GraphEdge
from lineway.query.sql_parts import load_composed
from lineway.query.turns import give_way, wait_for_large_turn
from lineway.rules.lineage.columns import ColumnEdge, root_of
from lineway.rules.lineage.edges import CLOCK_TOLERANCE
from lineway.rules.lineage.gone_columns import GoneColumns, gone_at
from lineway.store.database import Connection
from lineway.store.history import Unit, edges_at, lone_writes_at
from lineway.store.rows import arrays

_COVERAGE: tuple[Literal["none", "values", "full"], ...] = ("none", "values", "full")
_SQL = load_composed(__file__)
_WITH_MORE_AND_SCHEMAS = _SQL["with_more"].replace(
    "false AS described_twice", f"{IS_DESCRIBED_TWICE} AS described_twice"
)
# A read that wants no column lineage does not touch it, which spares a restricted caller the cost of its mask.
_SQL_WITHOUT_COLUMNS = {
    name: text.replace(_SQL["column_fields"], _SQL["no_columns"]).replace("found.*", _SQL["found_without_columns"])
    for name, text in _SQL.items()
}
# A read that loads more than either of these is a large one, and waits for its turn.
SMALL_READ_EDGES, SMALL_READ_COLUMN_BYTES = 5000, 1 << 20
_BATCH_EDGES, _BATCH_COLUMN_BYTES = 1000, 256 << 10
_NO_LIMIT = 1 << 62
_PLAIN_NAME, _MAX_NAMES_SOUGHT = re.compile(r"[a-z0-9_ $#-]+"), 16
EdgeKey = tuple[int, int, int]  # An edge is identified by the ids of its target, pipeline and source.


class Edge(Struct, gc=False):
    target: int
    pipeline_id: int
    source: int
    first_seen: datetime
    last_seen: datetime
    superseded_at: datetime | None
    variant: int  # This is 0 unless the view has columns.
    coverage: int
    basis: int
    untraced: bytes  # This is an encoded `Untraced`. It is loaded only with column lineage.
    may_have_gaps: bool  # It may have been superseded for a while and come back, which its row does not show.
    columns: bytes | None  # This may be None until the edge has been through `with_columns`.
    column_bytes: int
    pipeline: str
    upstream: bool  # It was found from its target.

    @property
    def key(self) -> EdgeKey:
        return self.target, self.pipeline_id, self.source


_edge_fields = itemgetter(*Edge.__struct_fields__)  # This maps a row by name, several times faster than `**row`.


@dataclass
class View:
    """A view says which edges a read counts, and whether it wants their column lineage."""

    at: datetime | None = None
    past: bool = False
    since: datetime | None = None
    columns: bool = False
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    # These count what has been loaded through the view so far.
    loaded_edges: int = 0
    loaded_column_bytes: int = 0
    # This has an entry for each end of the edges with column lineage that have been loaded.
    gone: dict[int, GoneColumns | None] = field(default_factory=dict)
    # A read that only shows column lineage sets this, and `assets_with_more` then fills `gone` once, at the end.
    finds_gone_last: bool = False

    def __post_init__(self) -> None:
        self.decode_columns = column_decoder()
        # An edge that is superseded only after this time counts as current.
        self.horizon = min(self.at or LATEST, self.now + CLOCK_TOLERANCE)
        # These are the first three arguments of each query, which `shown` in edges.sql uses.
        self.bounds = self.at or LATEST, self.since or EARLIEST, EARLIEST if self.past else self.horizon

    def is_current(self, edge: Edge | ColumnEdge) -> bool:
        return edge.superseded_at is None or edge.superseded_at > self.horizon

    def columns_of(self, edge: Edge) -> list[ColumnEdge]:
        """A column edge has ended if its target has lost the column."""
        columns = self.reported_columns_of(edge)
        if not (gone := self.gone.get(edge.target)):
            return columns
        ends = [
            (each, gone_at(gone, each.target) if each.target and self.is_current(each) else None) for each in columns
        ]
        return [replace(each, superseded_at=end) if end else each for each, end in ends if self.past or not end]

    def reported_columns_of(self, edge: Edge) -> list[ColumnEdge]:
        assert edge.columns is not None, "the edge must come from `with_columns`"
        at, past, horizon = self.at or LATEST, self.past, self.horizon
        return [
            column
            for column in (self.decode_columns(edge.columns) if edge.columns else ())
            if (column.first_seen is None or column.first_seen <= at)
            and (past or column.superseded_at is None or column.superseded_at > horizon)
        ]

    def show_columns(self, edge: Edge, columns: Iterable[ColumnEdge]) -> list[ColumnLineage]:
        current, horizon, gone = self.is_current(edge), self.horizon, self.gone.get(edge.source)
        return [
            ColumnLineage(
                column.source,
                column.target,
                "DIRECT" if column.direct else "INDIRECT",
                column.subtypes,
                column.masking,
                current and (column.superseded_at is None or column.superseded_at > horizon),
                gone is not None and gone_at(gone, column.source) is not None,
                column.expression,
            )
            for column in columns
        ]

    def show(self, edge: Edge, names: Mapping[int, str], columns: list[ColumnLineage] | None) -> GraphEdge:
        current = self.is_current(edge)
        return GraphEdge(
            names[edge.source],
            names[edge.target],
            edge.pipeline,
            current,
            edge.first_seen,
            edge.last_seen,
            None if current else edge.superseded_at,
            _COVERAGE[edge.coverage],
            columns,
            BASIS_NAMES[edge.basis],
        )


async def edges_beside(
    connection: Connection, view: View, targets: Sequence[int], sources: Sequence[int], limit: int
) -> tuple[list[Edge], bool]:
    """Gives the edges into `targets`, then those out of `sources`, in a fixed order, and whether `limit` cut them."""
    return await _load(connection, view, "beside", limit, targets, sources)


async def edges_citing(
    connection: Connection, view: View, targets: Sequence[int], sources: Mapping[int, Iterable[str | None]], limit: int
) -> tuple[list[Edge], bool]:
    """Is like `edges_beside`, but may leave out an edge from a source that is known not to use the given columns.

    The column None stands for all of them.
    """
    return await _load(
        connection, view, "citing", limit, targets, list(sources), list(map(_patterns, sources.values()))
    )


def _patterns(columns: Iterable[str | None]) -> str | None:
    """In escaped MessagePack, a column's name is followed by a backslash, or by a dot and a field's name."""
    roots = {root_of(column or "") for column in columns}
    if len(roots) > _MAX_NAMES_SOUGHT or not all(map(_PLAIN_NAME.fullmatch, roots)):
        return None
    return ",".join(f"%{root}{ending}%" for root in roots for ending in ("\\\\", "."))


async def edges_of_units(connection: Connection, view: View, units: Collection[Unit]) -> list[Edge]:
    arguments = ([unit.target for unit in units], [unit.pipeline for unit in units])
    return (await _load(connection, view, "of_units", _NO_LIMIT, *arguments))[0]


async def edges_of_pipeline(connection: Connection, view: View, pipeline: int, limit: int) -> list[Edge]:
    """Gives all of the pipeline's edges, or at least the first `limit`."""
    edges, cut_short = await _load(connection, view, "of_pipeline", limit, pipeline)
    if cut_short and len(edges) < limit:  # Some of the rows did not hold at the view's time.
        edges, _ = await _load(connection, view, "of_pipeline", _NO_LIMIT, pipeline)
    return edges


async def edges_between(connection: Connection, view: View, source: int, target: int) -> list[Edge]:
    return (await _load(connection, view, "between", _NO_LIMIT, source, target))[0]


async def with_columns(connection: Connection, edges: Sequence[Edge], skip: int = 0) -> AsyncIterator[Edge]:
    """Yields the edges, all but the first `skip` with their column lineage. Other requests run between batches.

    Column lineage that has to be fetched goes into a copy of the edge, so it is freed once the caller is done with it.
    """
    start = size = 0
    for end, last in enumerate(edges, 1):
        size += last.column_bytes if end > skip else 0
        if end < len(edges) and end - start < _BATCH_EDGES and size < _BATCH_COLUMN_BYTES:
            continue
        if start:
            await give_way()
        batch, wanted = edges[start:end], edges[max(start, skip) : end]
        start, size = end, 0
        if missing := [edge.key for edge in wanted if edge.columns is None]:
            await wait_for_large_turn()
            rows = await connection.fetch(_SQL["columns"], *arrays(missing))
            stored = {(row["target"], row["pipeline"], row["source"]): row["columns"] for row in rows}
            batch = [replace(edge, columns=stored.get(edge.key, edge.columns)) for edge in batch]
        for edge in batch:
            yield edge


async def assets_with_more(
    connection: Connection, view: View, ids: Sequence[int], edges_in: Sequence[int], edges_out: Sequence[int]
) -> list[Record]:
    """Gives each asset, and whether it has more edges in and out than these counts. A count of -1 answers no."""
    statement = _WITH_MORE_AND_SCHEMAS if view.columns and view.finds_gone_last else _SQL["with_more"]
    rows = await connection.fetch(statement, *view.bounds, ids, edges_in, edges_out)
    view.gone |= await load_gone_columns(connection, [row["id"] for row in rows if row["described_twice"]], view.at)
    return rows


async def _load(
    connection: Connection, view: View, query: str, limit: int, *arguments: object
) -> tuple[list[Edge], bool]:
    """Gives the edges, and whether `limit` cut them. Only a read that has its turn as a large one gets many."""
    column_room = max(SMALL_READ_COLUMN_BYTES - view.loaded_column_bytes, 1) if view.columns else 0
    statement = (_SQL if view.columns else _SQL_WITHOUT_COLUMNS)[query]
    room = SMALL_READ_EDGES - view.loaded_edges
    rows = (
        await connection.fetch(statement, *view.bounds, column_room, min(limit, room), *arguments) if room > 0 else []
    )
    if room < limit and len(rows) >= room:
        await wait_for_large_turn()
        rows = await connection.fetch(statement, *view.bounds, column_room, limit, *arguments)
    view.loaded_edges += len(rows)
    if view.columns:
        view.loaded_column_bytes += sum(row["column_bytes"] for row in rows)
    if view.columns and not view.finds_gone_last:
        ends = {row[end] for row in rows if row["column_bytes"] > 1 for end in ("source", "target")}
        unknown = [asset for asset in ends if asset not in view.gone]
        view.gone |= dict.fromkeys(unknown) | await load_gone_columns(connection, unknown, view.at)
    return await _as_they_stood(connection, view, rows), len(rows) == limit


async def _as_they_stood(connection: Connection, view: View, rows: list[Record]) -> list[Edge]:
    """Makes edges of rows. For a past time, one that has been seen since or may have had gaps is worked out again."""
    edges = [Edge(*_edge_fields(row)) for row in rows]
    if (at := view.at) is None:
        return edges
    outdated: dict[Unit, list[Edge]] = defaultdict(list)
    for edge in edges:
        if edge.may_have_gaps or edge.last_seen > at:
            outdated[Unit(edge.target, edge.pipeline_id)].append(edge)
    unbroken = [unit for unit, own in outdated.items() if not any(edge.may_have_gaps for edge in own)]
    for unit, write in (await lone_writes_at(connection, unbroken, at)).items():
        for edge in outdated.pop(unit):
            edge.last_seen, edge.variant = write
    for unit, derived in (await edges_at(connection, outdated.keys(), at) if outdated else {}).items():
        by_source = {each.source: each for each in derived}
        for edge in outdated[unit]:
            if then := by_source.get(edge.source):
                edge.last_seen, edge.superseded_at, edge.variant = then.last_seen, then.superseded_at, then.variant
                edge.basis, edge.coverage, edge.untraced = then.tracing
                edge.columns = then.columns if view.columns else None
    _, since, superseded_after = view.bounds
    return [edge for edge in edges if edge.last_seen >= since and (edge.superseded_at or LATEST) > superseded_after]
