"""Finds the known assets that the names in some SQL may mean, when no run shows where that SQL runs."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from lineway.rules.lineage.names_in_text import last_words
from lineway.rules.naming import fqn
from lineway.rules.naming.addresses import leaf_of
from lineway.rules.sql.dialects import Dialect, dialect_of
from lineway.rules.sql.results import Name
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)


class KnownTable(NamedTuple):
    id: int
    fqn: str
    namespace: str


async def likely_dialect(connection: Connection, names: Iterable[str], within: str | None) -> Dialect:
    """Gives the commonest dialect of the tables whose names end in one of these."""
    tables = await _with_leaves(connection, last_words(names), within)
    counts = Counter(dialect_of(namespace=each.namespace) for each in tables)
    del counts["generic"]
    return min(counts, key=lambda each: (-counts[each], each), default="generic")


async def find_tables(
    connection: Connection, names: Collection[Name], within: str | None
) -> dict[Name, dict[int, str]]:
    """Gives, by id, the FQN of each asset that agrees with a name as far as both go."""
    by_leaf: dict[str, list[tuple[list[str], KnownTable]]] = defaultdict(list)
    for table in await _with_leaves(connection, {name.parts[-1] for name in names if name.parts}, within):
        parts = fqn.split(table.fqn.lower())[1:]
        by_leaf[parts[-1] if parts else ""].append((parts, table))
    return {
        name: {
            table.id: table.fqn
            for parts, table in by_leaf.get(name.parts[-1].lower(), ())
            if all(
                ours in (theirs.lower(), "default") for ours, theirs in zip(parts[::-1], name.parts[::-1], strict=False)
            )
        }
        for name in names
        if name.parts
    }


async def _with_leaves(connection: Connection, words: Collection[str], within: str | None) -> list[KnownTable]:
    tables = [KnownTable(**row) for row in await connection.fetch(_SQL["with_leaves"], set(map(leaf_of, words)))]
    return [each for each in tables if within is None or each.fqn.lower().startswith(f"{within.lower()}.")]
