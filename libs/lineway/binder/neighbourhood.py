"""Finds the asset of some addresses, together with every address whose name can depend on theirs."""

import asyncio
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import NamedTuple

from asyncpg import Record
from msgspec.structs import replace

from lineway.base.errors import LinewayError
from lineway.rules.lineage.facts import NOTHING
from lineway.rules.naming.addresses import Address
from lineway.rules.naming.identities import Identity, Namer
from lineway.rules.naming.settings import NamingRules
from lineway.rules.naming.symlinks import Destination, Symlink, follow_symlinks
from lineway.store.database import Connection, load_queries
from lineway.store.history import Compute
from lineway.store.rows import reader

MAX_CHAINED_TABLES = 5000
_MAX_ROUNDS = 64
_ROUNDS_BEFORE_FOLLOWING_CHAINS = 3
_SAMPLE = 4  # A sampled survey loads so many of the paths that a rule merges, or of one table's locations.
_SQL = load_queries(__file__)


class Binding(NamedTuple):
    address: int
    own_key: int  # This is the key of the address's name before symlinks are followed.
    asset: int
    contested: bool  # See `Destination.contested`.
    sibling_key: int  # Addresses with the same own key and sibling key are interchangeable, unless it is 0.
    competes: bool  # The address is one of several tables that are linked to one location.


@dataclass
class Neighbourhood:
    """Holds every address that shares a name, old or new, or a symlink with another, so all addresses of each asset."""

    addresses: dict[int, Address] = field(default_factory=dict)
    identities: dict[int, Identity] = field(default_factory=dict)
    stored: dict[int, Binding] = field(default_factory=dict)
    symlinks: list[Symlink] = field(default_factory=list)
    observed: set[int] = field(default_factory=set)
    catalog_profiles: dict[int, int] = field(default_factory=dict)
    destinations: dict[int, Destination] = field(default_factory=dict)
    samples: set[int] = field(default_factory=set)  # Each of these may stand for others that were left out.
    postponed: list[tuple[int, datetime]] = field(default_factory=list)  # These locations have symlinks dated ahead.


class TooManyAddressesError(LinewayError):
    pass


class TangledError(LinewayError):
    def __init__(self, addresses: Collection[int]) -> None:
        super().__init__("Symlinks chain together more datasets than Lineway follows")
        self.addresses = addresses


_read_address, _read_binding = reader(Address), reader(Binding)


async def survey(
    connection: Connection,
    rules: NamingRules,
    address_ids: Collection[int],
    unstored: Iterable[Address] = (),
    sampled: bool = False,
    limit: int | None = None,
    compute: Compute = asyncio.to_thread,
) -> Neighbourhood:
    """Changes nothing, and passes over ids that name no address. Each round loads the neighbours of the last.

    A sampled survey leaves out addresses that only follow another. It is right as long as that one's binding stays.
    """
    found, namer, sample = Neighbourhood(), Namer(rules), _SAMPLE if sampled else None
    asked, keys_asked, leaves_asked, links = {NOTHING}, set[int](), set[int](), list[Record]()
    pending, addresses = set(address_ids), list(unstored)
    for round_number in range(_MAX_ROUNDS):
        if round_number >= _ROUNDS_BEFORE_FOLLOWING_CHAINS:
            pending |= await _chained_tables(connection, pending) - asked
        asked |= pending
        if limit and len(asked) > limit:
            raise TooManyAddressesError(f"The names of over {limit:,} datasets depend on each other")
        rows = await connection.fetch(_SQL["addresses"], pending, sample)
        neighbours = await compute(partial(_note_stored, found, rows, sample))
        addresses += map(_read_address, rows)
        links += (new_links := await connection.fetch(_SQL["symlinks"], pending))
        neighbours.update(link["table"] for link in new_links)
        if leaves := namer.leaves(addresses) - leaves_asked:
            leaves_asked |= leaves
            namer.learn(map(_read_address, await connection.fetch(_SQL["catalog_entries"], leaves)))
        keys = await compute(partial(_identify, found, namer, addresses, neighbours))
        for row in await connection.fetch(_SQL["namesakes"], keys - keys_asked, sample):
            neighbours.update(row["addresses"])
            if row["sibling_key"] and len(row["addresses"]) == sample:
                found.samples.update(row["addresses"])
        keys_asked |= keys
        pending, addresses = neighbours - asked, []
        if not pending:
            found.symlinks = [_symlink(link, found) for link in links if link["last_seen"]]
            found.postponed = [(link["location"], link["due"]) for link in links if link["due"]]
            writers = await _writers(connection, found)
            found.destinations = await compute(partial(follow_symlinks, found.identities, found.symlinks, writers))
            return found
    raise TangledError(asked - {NOTHING})


def _symlink(row: Record, found: Neighbourhood) -> Symlink:
    registered = found.addresses[row["table"]].registered
    return Symlink(row["location"], row["table"], row["last_seen"], registered, row["reader"], row["writer"])


async def _writers(connection: Connection, found: Neighbourhood) -> list[tuple[int, int]]:
    """Who writes a table matters only if a reader has linked one table to another."""
    links = [link for link in found.symlinks if found.addresses[link.location].kind == "table"]
    if all(link.reader is None for link in links):
        return []
    keys = {found.identities[address].key for link in links for address in (link.location, link.table)}
    tables = [address for address, identity in found.identities.items() if identity.key in keys]
    return [(row["address"], row["namespace"]) for row in await connection.fetch(_SQL["writers"], tables)]


async def _chained_tables(connection: Connection, addresses: set[int]) -> set[int]:
    """Follows table-to-table symlinks to their ends in one statement, since a round for each link would take long."""
    chained = await connection.fetchval(_SQL["chained"], addresses, MAX_CHAINED_TABLES + 1)
    if len(chained) > len(addresses) + MAX_CHAINED_TABLES:
        raise TangledError(chained)
    return set(chained)


def _note_stored(found: Neighbourhood, rows: list[Record], sample: int | None) -> set[int]:
    """Notes what is stored of these addresses, and returns the locations that are linked to them."""
    linked = set()
    for row in rows:
        address, is_bound = row["id"], row["asset"] is not None
        if is_bound:
            found.stored[address] = _read_binding(row)
        if locations := row["locations"]:
            found.observed.add(address)
            linked.update(locations)
            if is_bound and len(locations) == sample:
                found.samples.add(address)
            if row["registered"]:
                found.catalog_profiles[address] = row["catalog_profile"]
    return linked


def _identify(found: Neighbourhood, namer: Namer, addresses: list[Address], neighbours: set[int]) -> set[int]:
    """Names the addresses, adds their catalog entries to `neighbours`, and returns their keys, old and new."""
    keys = {found.stored[address.id].own_key for address in addresses if address.id in found.stored}
    for address in addresses:
        identity = namer.identify(address)
        if address.kind != "table" and address.id in found.catalog_profiles:
            identity = replace(identity, entry=address.id)
        found.addresses[address.id], found.identities[address.id] = address, identity
        keys.add(identity.key)
        if identity.entry is not None:
            neighbours.add(identity.entry)
    return keys
