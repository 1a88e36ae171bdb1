"""Binds addresses to assets, and stores both."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from lineway.binder.neighbourhood import Binding, Neighbourhood, survey
from lineway.binder.pieces import Piece
from lineway.rules.naming.ids import fqn_key, name_id
from lineway.rules.naming.services import Services
from lineway.rules.naming.settings import NamingRules
from lineway.store.database import Connection, load_queries
from lineway.store.rows import insert, reader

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


@dataclass
class Rebound:
    looked_at: Collection[int] = ()  # All of these addresses now have their right assets.
    changed_assets: set[int] = field(default_factory=set)  # The flows that use these must be worked out again.
    moved: dict[int, int] = field(default_factory=dict)  # Each of these addresses has left the asset that is given.


_read_asset = reader(Asset)


async def bind(
    piece: Piece, rules: NamingRules, address_ids: Collection[int], limit: int | None = None, sampled: bool = True
) -> Rebound:
    """Changes nothing if the survey raises an error. `limit` is the most addresses that the survey may load."""
    if not address_ids:
        return Rebound()
    connection = piece.connection
    found = await survey(connection, rules, address_ids, sampled=sampled, limit=limit, compute=piece.compute)
    earlier = {binding.asset for binding in found.stored.values()}
    stored = {row["id"]: _read_asset(row) for row in await connection.fetch(_SQL["assets"], earlier)} if earlier else {}
    members: dict[int, list[int]] = defaultdict(list)  # The keys are those of the assets' identities.
    for address, destination in found.destinations.items():
        members[destination.asset.key].append(address)
    asset_ids = await _choose_ids(connection, found, members)

    bindings = await piece.compute(lambda: list(_changed_bindings(found, asset_ids)))
    if any(binding.address in found.samples for binding in bindings):  # Those that it stands for may change too.
        return await bind(piece, rules, address_ids, limit, sampled=False)
    rebound, assets = Rebound(found.addresses.keys()), []
    for binding in bindings:
        if (old := found.stored.get(binding.address)) and old.asset != binding.asset:
            rebound.changed_assets.add(old.asset)
            rebound.moved[binding.address] = old.asset
    for key, addresses in members.items():
        asset = _asset(asset_ids[key], addresses, found, rules)
        before = stored.pop(asset.id, None)
        if asset != before:
            assets.append(asset)
        if before and (before.waiting, before.catalog_profile or 0) != (asset.waiting, asset.catalog_profile or 0):
            rebound.changed_assets.add(asset.id)
    # Edges refer to a merged asset until they have been derived again, so it stays. No name finds it any more.
    assets += [
        merged._replace(fqn_key=0, observed=False, catalog_profile=None, tied=None) for merged in stored.values()
    ]

    await insert(connection, "asset", [asset for asset in assets if asset.id not in earlier])
    await insert(connection, "binding", [binding for binding in bindings if binding.address not in found.stored])
    assets = [asset for asset in assets if asset.id in earlier]
    bindings = [binding for binding in bindings if binding.address in found.stored]
    if assets or bindings:
        await connection.execute(_SQL["update"], assets, bindings)
    refused = [address for address, destination in found.destinations.items() if destination.refused_symlink]
    if refused or found.stored:
        await connection.execute(_SQL["note_refused"], found.stored.keys(), refused)
    if found.postponed:
        await connection.execute(_SQL["postpone"], *zip(*found.postponed, strict=True))
    return rebound


async def queue_due_symlinks(connection: Connection) -> None:
    """Has locations bound again once the time has come for a symlink that was dated ahead."""
    await connection.execute(_SQL["queue_due"])


def _changed_bindings(found: Neighbourhood, asset_ids: Mapping[int, int]) -> Iterator[Binding]:
    linked = {address for symlink in found.symlinks for address in (symlink.location, symlink.table)}
    competing = {symlink.table for symlink in found.symlinks if found.destinations[symlink.location].contested}
    for address, destination in found.destinations.items():
        identity, sibling_key = found.identities[address], 0
        if identity.kind == "path" and address not in linked:  # Only a path rule gives an asset thousands of names.
            sibling_key = name_id(identity, address in found.observed)
        asset = asset_ids[destination.asset.key]
        binding = Binding(address, identity.key, asset, destination.contested, sibling_key, address in competing)
        if binding != found.stored.get(address):
            yield binding


def _asset(asset_id: int, addresses: list[int], found: Neighbourhood, rules: NamingRules) -> Asset:
    identity = found.destinations[addresses[0]].asset
    return Asset(
        asset_id,
        fqn_key(identity.fqn),
        identity.kind,
        identity.service,
        identity.fqn,
        not found.observed.isdisjoint(addresses),
        None if identity.entry is None else found.catalog_profiles.get(identity.entry),
        identity.entry is None and not rules.settings.auto_create_entities and identity.kind != "dashboard",
        list(identity.tied) or None,
    )


async def _choose_ids(connection: Connection, found: Neighbourhood, members: dict[int, list[int]]) -> dict[int, int]:
    """An asset keeps the id that most of its addresses had, which leaves their edges as they are."""
    earlier: dict[int, list[int]] = defaultdict(list)
    for address, binding in found.stored.items():
        earlier[found.destinations[address].asset.key].append(binding.asset)
    chosen: dict[int, int] = {}
    taken: set[int] = set()
    for key, assets in earlier.items():
        if free := [asset for asset in assets if asset not in taken]:
            chosen[key] = free[0] if len(free) < 3 else Counter(free).most_common(1)[0][0]
            taken.add(chosen[key])
    if new := [key for key in members if key not in chosen]:
        chosen.update(zip(new, await connection.fetchval(_SQL["new_ids"], len(new)), strict=True))
    return chosen


async def affected_namespaces(connection: Connection, old: NamingRules, new: NamingRules) -> tuple[set[str], set[str]]:
    """Returns the namespaces, and the kinds of address in any namespace, whose names the new rules may change."""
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
        row["namespace"]
        for row in await connection.fetch("SELECT DISTINCT namespace, scope FROM address")
        if old_services.of(row["namespace"], row["scope"]) != new_services.of(row["namespace"], row["scope"])
    }
    return namespaces, kinds


async def affected_addresses(connection: Connection, old: NamingRules, new: NamingRules) -> list[int]:
    ids: list[int] = await connection.fetchval(_SQL["in_namespaces"], *await affected_namespaces(connection, old, new))
    return ids
