"""Loads the schemas that SQL is analysed with."""

from collections.abc import Collection

from lineway.rules.reading.cycles import cycles
from lineway.rules.reading.timelines import TableSchemas
from lineway.store.database import Connection, load_queries
from lineway.store.descriptions import load_results, load_stated_descriptions
from lineway.store.history import Compute

_SQL = load_queries(__file__)


async def load_table_schemas(
    connection: Connection, assets: Collection[int], compute: Compute, new_edges: Collection[tuple[int, int]] = ()
) -> dict[int, TableSchemas]:
    """Each of `new_edges` is an asset that some SQL reads with one that it makes, which may not be stored yet."""
    if not assets:
        return {}
    said = await load_stated_descriptions(connection, assets)
    results = await load_results(connection, assets)
    edges = [(row["source"], row["target"]) for row in await connection.fetch(_SQL["made_from"], assets)]

    def assemble() -> dict[int, TableSchemas]:
        components = cycles([*edges, *new_edges])
        return {each: TableSchemas(said[each], results[each], components.get(each, frozenset())) for each in assets}

    return await compute(assemble)
