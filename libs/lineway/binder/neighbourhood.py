"""Works out where addresses land, together with every address whose name can depend on theirs."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from lineway.lineage.facts import NOTHING
from lineway.naming.addresses import Address
from lineway.naming.identities import Identity, Namer
from lineway.naming.settings import NamingRules
from lineway.naming.symlinks import Claim, Landing, follow_claims
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)


class Binding(NamedTuple):
    address: int
    own_key: int
    asset: int
    contested: bool


@dataclass
class Neighbourhood:
    """Closed under shared names, old and new, and under claims; so it holds all addresses of each of its assets."""

    identities: dict[int, Identity] = field(default_factory=dict)
    stored: dict[int, Binding] = field(default_factory=dict)
    claims: list[Claim] = field(default_factory=list)
    observed: set[int] = field(default_factory=set)
    catalog_profiles: dict[int, int] = field(default_factory=dict)
    landings: dict[int, Landing] = field(default_factory=dict)


async def survey(
    connection: Connection, rules: NamingRules, address_ids: Collection[int], unstored: Iterable[Address] = ()
) -> Neighbourhood:
    """Changes nothing. Ids that name no address are passed over."""
    found, namer = Neighbourhood(), Namer(rules)
    asked: set[int] = set()
    keys_asked: set[int] = set()
    leaves_asked: set[int] = set()
    pending, addresses = set(address_ids), list(unstored)
    while pending or addresses:
        asked |= pending
        keys, neighbours = set(), set()
        for row in await connection.fetch(_SQL["addresses"], pending):
            address = Address(*row[:7])
            addresses.append(address)
            if row["asset"] is not None:
                found.stored[address.id] = Binding(address.id, *row[7:])
                keys.add(row["own_key"])
        registered = {address.id for address in addresses if address.registered}
        for subject, location, last_seen, profile in await connection.fetch(_SQL["observations"], pending):
            found.observed.add(subject)
            if subject in registered:
                found.catalog_profiles[subject] = profile
            if location != NOTHING:
                found.claims.append(Claim(location, subject, last_seen, subject in registered))
                neighbours.add(location)
        if leaves := namer.leaves(addresses) - leaves_asked:
            leaves_asked |= leaves
            namer.learn(Address(*row) for row in await connection.fetch(_SQL["catalog_entries"], leaves))
        for address in addresses:
            identity = namer.identify(address)
            if address.kind != "table" and address.id in found.catalog_profiles:
                identity = identity._replace(entry=address.id)
            found.identities[address.id] = identity
            keys.add(identity.key)
            if identity.entry is not None:
                neighbours.add(identity.entry)
        neighbours.update(await connection.fetchval(_SQL["neighbours"], keys - keys_asked, pending))
        keys_asked |= keys
        pending, addresses = neighbours - asked, []
    found.landings = follow_claims(found.identities, found.claims)
    return found
