"""Finds namesakes: tables of the same name in other services, which may be one table that has moved to another host."""

from collections import Counter, defaultdict
from collections.abc import Collection

from lineway.query.lookup import Asset, load_assets
from lineway.rules.naming.addresses import leaf_of
from lineway.rules.naming.fqn import split
from lineway.store.database import Connection, load_queries
from lineway.store.settings import load_rules

_SQL = load_queries(__file__)
# A name that every tenant's schema has says nothing, and must not cost much.
_ADDRESSES_OF_A_NAME = 100
_SERVICES_LISTED = 5


async def namesakes(connection: Connection, assets: Collection[Asset]) -> dict[int, list[Asset]]:
    """Gives, for each table, the others whose database, schema and name agree with its own as far as they are known."""
    tables = {asset: _parts(asset) for asset in assets if asset.kind == "table"}
    leaves = {leaf_of(parts[-1]) for parts in tables.values()}
    by_name: dict[str, dict[Asset, list[str]]] = defaultdict(dict)
    for row in await connection.fetch(_SQL["by_table_names"], leaves, _ADDRESSES_OF_A_NAME) if leaves else ():
        parts = _parts(other := Asset(**row))
        by_name[parts[-1]][other] = parts
    found = {
        asset.id: sorted(
            (other for other, theirs in by_name[parts[-1]].items() if other.id != asset.id and _agree(parts, theirs)),
            key=lambda other: other.fqn,
        )
        for asset, parts in tables.items()
    }
    return {asset: others for asset, others in found.items() if others}


async def undecided_namesakes(connection: Connection, assets: Collection[Asset]) -> list[tuple[Asset, Asset]]:
    """Pairs tables with their namesakes outside `assets` that jobs read, unless an admin has told the two apart."""
    tables: dict[str, dict[str, list[Asset]]] = defaultdict(lambda: defaultdict(list))
    for asset in assets:
        if asset.kind == "table":
            parts = _parts(asset)
            tables[parts[-1]][parts[-2]].append(asset)
    rows = await connection.fetch(_SQL["read_elsewhere"], list(map(leaf_of, tables)), [asset.id for asset in assets])
    pairs = []
    for other in (Asset(**row) for row in rows):
        by_schema = tables[(parts := _parts(other))[-1]]
        schemas = list(by_schema) if parts[-2] == "default" else [parts[-2], "default"]
        pairs += [(table, other) for schema in schemas for table in by_schema[schema] if _agree(_parts(table), parts)]
    if not pairs:
        return []
    rules = await load_rules(connection)
    named = set[str]().union(rules.settings.namespace_to_service_mapping.values(), *rules.catalog_services.values())
    named.update(split(name)[0] for name in rules.settings.table_aliases.values())
    catalogued = {
        row["id"] for row in await connection.fetch(_SQL["catalogued"], {a.id for pair in pairs for a in pair})
    }

    def told_apart(one: Asset, other: Asset) -> bool:
        by_service = one.service != other.service
        return all(each.id in catalogued or (by_service and each.service in named) for each in (one, other))

    return sorted((pair for pair in pairs if not told_apart(*pair)), key=lambda pair: (pair[1].fqn, pair[0].fqn))


async def services_alike(connection: Connection, sample: Collection[int]) -> dict[str, list[str]]:
    """Gives, for each service of these assets, the services with namesakes of half of them or more, most first."""
    assets = await load_assets(connection, sample)
    sizes = Counter(asset.service for asset in assets.values())
    shared: Counter[tuple[str, str]] = Counter()
    for asset, others in (await namesakes(connection, assets.values())).items():
        shared.update({(assets[asset].service, other.service) for other in others})
    alike: dict[str, list[str]] = defaultdict(list)
    for (service, other), count in sorted(shared.items(), key=lambda each: (-each[1], each[0])):
        if other != service and 2 * count >= sizes[service]:
            alike[service].append(other)
    return {service: others[:_SERVICES_LISTED] for service, others in alike.items()}


def _parts(table: Asset) -> list[str]:
    return ["default", "default", *split(table.fqn.lower())][-3:]


def _agree(one: list[str], other: list[str]) -> bool:
    return all(ours == theirs or "default" in (ours, theirs) for ours, theirs in zip(one, other, strict=False))
