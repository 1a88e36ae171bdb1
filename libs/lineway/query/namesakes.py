"""Finds namesakes: tables of the same name in other services, which may be one table that has moved to another host."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from lineway.query.lookup import Asset, load_assets
from lineway.rules.naming.addresses import leaf_of
from lineway.rules.naming.fqn import quote, split
from lineway.store.database import Connection, load_queries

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


def commands_to_join(table: Asset, others: Iterable[Asset]) -> list[tuple[str, ...]]:
    """Gives the commands that make these tables one asset. SERVICE stands for a name of the user's choice."""
    everyone = [table, *others]
    kept = next((each for each in everyone if _is_named(each)), table)
    return sorted({tuple(command) for each in everyone if each != kept for command in _commands(each, kept)})


def _is_named(table: Asset) -> bool:
    """Tells whether the table's namespace is mapped. If not, the namespace itself stands as the service."""
    return ":" not in table.service


def _commands(one: Asset, other: Asset) -> list[list[str]]:
    alias = ["lineway", "settings", "set", "tableAliases", "--add"]
    if _parts(one) != _parts(other) or one.service == other.service:
        vague, full = sorted((one, other), key=lambda each: _parts(each).count("default"), reverse=True)
        return [[*alias, f"{vague.fqn}={full.fqn}"]]
    unmapped = sorted(each.service for each in (one, other) if not _is_named(each))
    if not unmapped:
        return [[*alias, f"{quote(one.service)}={quote(other.service)}"]]
    named = next((each.service for each in (one, other) if each.service not in unmapped), "SERVICE")
    return [["lineway", "settings", "map", namespace, named] for namespace in unmapped]


def _parts(table: Asset) -> list[str]:
    return split(table.fqn.lower())[-3:]


def _agree(one: list[str], other: list[str]) -> bool:
    return all(ours == theirs or "default" in (ours, theirs) for ours, theirs in zip(one, other, strict=False))
