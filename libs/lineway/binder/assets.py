"""Points addresses at assets."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Struct

from lineway.binder.neighbourhood import Binding, Neighbourhood, survey
from lineway.rules.naming.addresses import Address
from lineway.rules.naming.ids import fqn_key, name_id
from lineway.rules.naming.services import Services
from lineway.rules.naming.settings import NamingRules
from lineway.store.database import Connection, load_queries
from lineway.store.rows import insert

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


class Placed(Struct, frozen=True, gc=False):
    address: Address
    asset: int
    waiting: bool
    catalog_profile: int | None


@dataclass
class Rebound:
    placed: dict[int, Placed] = field(default_factory=dict)  # every address that was looked at
    assets: set[int] = field(default_factory=set)  # whose flows must be worked out again
    respelled: set[int] = field(default_factory=set)  # assets whose columns may be spelled differently
    moved: set[int] = field(default_factory=set)  # addresses that went to another asset


async def bind(
    connection: Connection, rules: NamingRules, address_ids: Collection[int], abridged: bool = True
) -> Rebound:
    rebound = Rebound()
    if not address_ids:
        return rebound
    found = await survey(connection, rules, address_ids, abridged=abridged)
    earlier = {binding.asset for binding in found.stored.values()}
    stored = {row["id"]: Asset(*row) for row in (await connection.fetch(_SQL["assets"], earlier) if earlier else ())}
    members: dict[int, list[int]] = defaultdict(list)  # by the key of the asset's identity
    for address, landing in found.landings.items():
        members[landing.asset.key].append(address)
    asset_ids = await _choose_ids(connection, found, members)
    in_claims = {address for claim in found.claims for address in claim[:2]}
    competing = {claim.table for claim in found.claims if found.landings[claim.location].contested}

    assets, bindings = [], []
    for key, addresses in members.items():
        asset = _asset(asset_ids[key], addresses, found, rules)
        before = stored.pop(asset.id, None)
        if asset != before:
            assets.append(asset)
        if before and before.waiting != asset.waiting:
            rebound.assets.add(asset.id)
        if before and (before.catalog_profile or 0) != (asset.catalog_profile or 0):
            rebound.respelled.add(asset.id)
        for address in addresses:
            rebound.placed[address] = Placed(found.addresses[address], asset.id, asset.waiting, asset.catalog_profile)
            likeness = 0 if address in in_claims else _likeness(address, found)
            own_key, contested = found.identities[address].key, found.landings[address].contested
            binding = Binding(address, own_key, asset.id, contested, likeness, address in competing)
            old = found.stored.get(address)
            if binding != old:
                if address in found.stand_ins:  # so those that it stands for may change too
                    return await bind(connection, rules, address_ids, abridged=False)
                bindings.append(binding)
            if old and old.asset != asset.id:
                rebound.assets.add(old.asset)
                rebound.moved.add(address)
    await insert(connection, "asset", [asset for asset in assets if asset.id not in earlier])
    await insert(connection, "binding", [binding for binding in bindings if binding.address not in found.stored])
    assets = [asset for asset in assets if asset.id in earlier]
    bindings = [binding for binding in bindings if binding.address in found.stored]
    if assets or bindings or stored:
        await connection.execute(_SQL["update"], assets, bindings, list(stored))
    return rebound


def _asset(asset_id: int, addresses: list[int], found: Neighbourhood, rules: NamingRules) -> Asset:
    identity = found.landings[addresses[0]].asset
    return Asset(
        asset_id,
        fqn_key(identity.fqn),
        identity.kind,
        identity.service,
        identity.fqn,
        not found.observed.isdisjoint(addresses),
        None if identity.entry is None else found.catalog_profiles.get(identity.entry),
        identity.entry is None and not rules.settings.auto_create_entities,
        list(identity.tied) or None,
    )


def _likeness(address: int, found: Neighbourhood) -> int:
    """All that an address without claims adds to its asset. Only paths, through a path rule, come by the thousand."""
    identity = found.identities[address]
    return name_id(identity, address in found.observed) if identity.kind == "path" else 0


async def _choose_ids(connection: Connection, found: Neighbourhood, members: dict[int, list[int]]) -> dict[int, int]:
    """An asset keeps the id that most of its addresses had, which leaves their edges as they are."""
    earlier: dict[int, list[int]] = defaultdict(list)
    for address, binding in found.stored.items():
        earlier[found.landings[address].asset.key].append(binding.asset)
    chosen: dict[int, int] = {}
    taken: set[int] = set()
    for key, assets in earlier.items():
        if free := [asset for asset in assets if asset not in taken]:
            chosen[key] = free[0] if len(free) < 3 else Counter(free).most_common(1)[0][0]
            taken.add(chosen[key])
    if new := [key for key in members if key not in chosen]:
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
