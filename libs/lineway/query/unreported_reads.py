"""Finds the tables that a job may read although its producer would not report it."""

from collections.abc import Collection, Mapping, Sequence

from lineway.query.hidden import is_hidden
from lineway.query.lookup import Asset
from lineway.rules.lineage.gaps import GapKind
from lineway.rules.naming.namespaces import parse_namespace
from lineway.rules.producers import flink, spark
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)
_ADDRESSES_CONSULTED = 100
# An editor closes these gaps by confirming the job. The query `gaps` lists them too.
UNREPORTED = frozenset({GapKind.LOOKUP_JOIN, GapKind.FUNCTION, GapKind.DROPPED_READ})
Schemes = dict[Asset, set[str]]


async def load_schemes(connection: Connection, assets: Collection[Asset]) -> Schemes:
    """Gives the platforms on which events have named each table. One that only the catalog has named has none."""
    tables = {each.id: each for each in assets if each.kind == "table"}
    rows = await connection.fetch(_SQL["namespaces"], tables.keys(), _ADDRESSES_CONSULTED)
    return {tables[row["asset"]]: {parse_namespace(each).scheme for each in row["namespaces"]} for row in rows}


def may_read(kind: GapKind, known_reads: Sequence[Asset], tables: Mapping[Asset, set[str]]) -> list[int]:
    """Picks those of `tables` that a job with this gap may read. `known_reads` are the tables that it has reported."""
    if kind == GapKind.LOOKUP_JOIN:
        return [each.id for each, schemes in tables.items() if not schemes or schemes & flink.LOOKUP_SCHEMES]
    services = {each.service for each in known_reads}
    anywhere = not known_reads or any(is_hidden(each.fqn) for each in known_reads)
    return [
        each.id
        for each, schemes in tables.items()
        if (anywhere or each.service in services)
        and (kind == GapKind.FUNCTION or not schemes or any(map(spark.reads_by_jdbc, schemes)))
    ]
