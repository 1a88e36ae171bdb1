"""Works out where addresses land, together with every address whose name can depend on theirs."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from lineway.rules.lineage.facts import NOTHING
from lineway.rules.naming.addresses import Address
from lineway.rules.naming.identities import Identity, Namer
from lineway.rules.naming.settings import NamingRules
from lineway.rules.naming.symlinks import Destination, Symlink, follow_symlinks
from lineway.store.database import Connection, load_queries

# An abridged survey stops at so many namesakes of one likeness, or observations of one table.
SAMPLE = 4
_SQL = load_queries(__file__)


class Binding(NamedTuple):
    address: int
    own_key: int
    asset: int
    contested: bool
    likeness: int
    competes: bool


@dataclass
class Neighbourhood:
    """Closed under shared names, old and new, and under claims; so it holds all addresses of each of its assets."""

    addresses: dict[int, Address] = field(default_factory=dict)
    identities: dict[int, Identity] = field(default_factory=dict)
    stored: dict[int, Binding] = field(default_factory=dict)
    claims: list[Symlink] = field(default_factory=list)
    observed: set[int] = field(default_factory=set)
    catalog_profiles: dict[int, int] = field(default_factory=dict)
    landings: dict[int, Destination] = field(default_factory=dict)
    stand_ins: set[int] = field(default_factory=set)  # if abridged: each may stand for others, which are left out


async def survey(
    connection: Connection,
    rules: NamingRules,
    address_ids: Collection[int],
    unstored: Iterable[Address] = (),
    abridged: bool = False,
) -> Neighbourhood:
    """Changes nothing. Ids that name no address are passed over.

    An abridged survey leaves out addresses that only follow another, as long as that one's binding stays as it is.
    """
    found, namer, sample = Neighbourhood(), Namer(rules), SAMPLE if abridged else None
    asked: set[int] = {NOTHING}
    keys_asked: set[int] = set()
    leaves_asked: set[int] = set()
    claims: list[tuple[int, int, datetime]] = []
    pending, addresses = set(address_ids), list(unstored)
    while pending or addresses:
        asked |= pending
        stored, neighbours = await _load(connection, found, pending, sample)
        addresses += stored
        for location, subject, last_seen in await connection.fetch(_SQL["claims"], pending):
            claims.append((location, subject, last_seen))
            neighbours.add(subject)
        if leaves := namer.leaves(addresses) - leaves_asked:
            leaves_asked |= leaves
            namer.learn(Address(*row) for row in await connection.fetch(_SQL["catalog_entries"], leaves))
        keys = {found.stored[address.id].own_key for address in addresses if address.id in found.stored}
        for address in addresses:
            identity = namer.identify(address)
            if address.kind != "table" and address.id in found.catalog_profiles:
                identity = replace(identity, entry=address.id)
            found.addresses[address.id], found.identities[address.id] = address, identity
            keys.add(identity.key)
            if identity.entry is not None:
                neighbours.add(identity.entry)
        for likeness, alike in await connection.fetch(_SQL["namesakes"], keys - keys_asked, sample):
            neighbours.update(alike)
            if likeness and len(alike) == sample:
                found.stand_ins.update(alike)
        keys_asked |= keys
        pending, addresses = neighbours - asked, []
    found.claims = [Symlink(*claim, found.addresses[claim[1]].registered) for claim in claims]
    found.landings = follow_symlinks(found.identities, found.claims)
    return found


async def _load(
    connection: Connection, found: Neighbourhood, ids: set[int], sample: int | None
) -> tuple[list[Address], set[int]]:
    """Note what is stored of these addresses. Return them, and the locations that they claim."""
    addresses, claimed = [], set()
    for row in await connection.fetch(_SQL["addresses"], ids, sample):
        address = Address(*row[:7])
        addresses.append(address)
        if row["asset"] is not None:
            found.stored[address.id] = Binding(address.id, *row[7:12])
        if locations := row["locations"]:
            found.observed.add(address.id)
            claimed.update(locations)
            if len(locations) == sample and row["asset"] is not None:
                found.stand_ins.add(address.id)
            if address.registered:
                found.catalog_profiles[address.id] = row["catalog_profile"]
    return addresses, claimed
