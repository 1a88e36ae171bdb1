"""Points addresses at assets."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

from lineway.binder.neighbourhood import Binding, Neighbourhood, survey
from lineway.naming.identities import Identity
from lineway.naming.ids import fqn_key
from lineway.naming.services import Services
from lineway.naming.settings import NamingRules
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)


class Asset(NamedTuple):
    id: int
    fqn_key: int
    kind: str
    service: str
    fqn: str
    observed: bool
    catalog_profile: int | None
    waiting: bool
    tied: list[str] | None


class Rebound(NamedTuple):
    assets: set[int]  # whose flows must be worked out again
    addresses: set[int]  # that moved to another asset


async def bind(connection: Connection, rules: NamingRules, address_ids: Collection[int]) -> Rebound:
    found = await survey(connection, rules, address_ids)
    stored = {
        row["id"]: Asset(*row)
        for row in await connection.fetch(_SQL["assets"], {binding.asset for binding in found.stored.values()})
    }
    members: dict[Identity, list[int]] = defaultdict(list)
    for address, landing in found.landings.items():
        members[landing.asset].append(address)
    asset_ids = await _choose_ids(connection, found, members)

    rebound = Rebound(set(), set())
    assets, bindings = [], []
    for identity, addresses in members.items():
        asset = Asset(
            asset_ids[identity.key],
            fqn_key(identity.fqn),
            identity.kind,
            identity.service,
            identity.fqn,
            not found.observed.isdisjoint(addresses),
            None if identity.entry is None else found.catalog_profiles.get(identity.entry),
            identity.entry is None and not rules.settings.auto_create_entities,
            list(identity.tied) or None,
        )
        before = stored.pop(asset.id, None)
        if asset != before:
            assets.append(asset)
        if before and (before.waiting, before.catalog_profile or 0) != (asset.waiting, asset.catalog_profile or 0):
            rebound.assets.add(asset.id)
        for address in addresses:
            binding = Binding(address, found.identities[address].key, asset.id, found.landings[address].contested)
            old = found.stored.get(address)
            if binding != old:
                bindings.append(binding)
            if old and old.asset != asset.id:
                rebound.assets.add(old.asset)
                rebound.addresses.add(address)
    await connection.execute(_SQL["store"], assets, bindings, list(stored))
    return rebound


async def _choose_ids(
    connection: Connection, found: Neighbourhood, members: dict[Identity, list[int]]
) -> dict[int, int]:
    """An asset keeps the id that most of its addresses had, which leaves their edges as they are."""
    chosen: dict[int, int] = {}
    taken: set[int] = set()
    for identity, addresses in members.items():
        earlier = [found.stored[address].asset for address in addresses if address in found.stored]
        if free := [asset for asset in earlier if asset not in taken]:
            chosen[identity.key] = free[0] if len(free) < 3 else Counter(free).most_common(1)[0][0]
            taken.add(chosen[identity.key])
    if new := [identity.key for identity in members if identity.key not in chosen]:
        chosen.update(zip(new, await connection.fetchval(_SQL["new_ids"], len(new)), strict=True))
    return chosen


async def affected_addresses(connection: Connection, old: NamingRules, new: NamingRules) -> list[int]:
    """Those that may be called differently under the new rules, with namesakes next to each other."""
    before, after = old.settings, new.settings
    kinds = set()
    if before.path_rules != after.path_rules:
        kinds.add("path")
    if before.table_aliases != after.table_aliases:
        kinds.add("table")
    if before.auto_create_entities != after.auto_create_entities:
        kinds.update(("table", "topic", "path"))
    old_services, new_services = Services(old), Services(new)
    namespaces = {
        namespace
        for namespace, scope in await connection.fetch("SELECT DISTINCT namespace, scope FROM address")
        if old_services.of(namespace, scope) != new_services.of(namespace, scope)
    }
    ids: list[int] = await connection.fetchval(_SQL["in_namespaces"], namespaces, kinds)
    return ids
