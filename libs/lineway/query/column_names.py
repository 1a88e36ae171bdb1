"""Finds the column that a question is about. A mistyped name must not pass for a column that nothing depends on."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lineway.base.errors import NotFoundError
from lineway.query.edges import View, edges_citing, with_columns
from lineway.query.lookup import Asset
from lineway.rules.lineage.columns import overlap
from lineway.rules.lineage.descriptions import Description
from lineway.rules.lineage.schemas import columns_ever_named, is_complete, schema_at
from lineway.rules.lineage.tracing import decode_untraced
from lineway.store.database import Connection, load_queries
from lineway.store.descriptions import load_descriptions

_SQL = load_queries(__file__)
_EDGES_TO_CONSULT = 10_000


class FoundColumn(NamedTuple):
    name: str  # This is the stored spelling, where there is one.
    known: bool  # An event or the catalog has named it at some time.


async def find_column(connection: Connection, asset: Asset, column: str) -> FoundColumn:
    """An asset for which nobody has given a complete or typed schema may have any column."""
    descriptions = (await load_descriptions(connection, [asset.id]))[asset.id]
    spelling = _spelling((each.name for each in schema_at(descriptions).columns), column)
    spelling = spelling or _spelling(columns_ever_named(descriptions), column)
    if spelling := spelling or _spelling(_mentioned(descriptions), column):
        return FoundColumn(spelling, True)
    cited = await _cited(connection, asset, column)
    if any(overlap(name, column) for name in cited):
        return FoundColumn(_spelling(sorted(cited), column) or column, True)
    if any(is_complete(each) or any(c.type for c in each.profile.columns or ()) for each in descriptions):
        raise NotFoundError(f"{asset.fqn!r} has no column named {column!r}")
    return FoundColumn(column, False)


async def columns_read(connection: Connection, asset: Asset) -> set[str]:
    """Gives the columns that the asset's readers are known to name."""
    return {row["name"] for row in await connection.fetch(_SQL["read"], asset.id)}


def _mentioned(descriptions: Iterable[Description]) -> Iterator[str]:
    """Yields names that no schema counts, such as hidden columns and those that only have a tag."""
    for profile in (each.profile for each in descriptions):
        yield from (column.name for column in profile.columns or ())
        yield from (tag.column for tag in profile.tags or () if tag.column)


async def _cited(connection: Connection, asset: Asset, column: str) -> set[str]:
    """Gives the names that may be this column among those that the asset's edges and readers use."""
    view = View(past=True, columns=True)
    cited = await columns_read(connection, asset)
    edges, _ = await edges_citing(connection, view, [asset.id], {asset.id: [column]}, _EDGES_TO_CONSULT)
    async for edge in with_columns(connection, edges):
        cited.update((each.target or "") if edge.upstream else each.source for each in view.columns_of(edge))
        untraced = decode_untraced(edge.untraced)
        cited.update(untraced.columns if edge.upstream else untraced.candidates or ())
    return cited


def _spelling(names: Iterable[str], wanted: str) -> str | None:
    alike = [name for name in names if name.lower() == wanted.lower()]
    return wanted if wanted in alike else next(iter(alike), None)
