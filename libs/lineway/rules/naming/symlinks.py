"""Follows symlinks, each of which says that a path, or a table, is some table."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from lineway.rules.naming.identities import Identity


class Symlink(NamedTuple):
    """Says that the address `location` is the address `table`. A link of an address to itself withdraws older ones."""

    location: int
    table: int
    last_seen: datetime
    registered: bool  # The catalog gave this link, so it outranks those of events.


class Destination(Struct, frozen=True, gc=False):
    asset: Identity
    contested: bool  # Several tables are linked to this name, so a newer link could move it.


def follow_symlinks(identities: Mapping[int, Identity], symlinks: Iterable[Symlink]) -> dict[int, Destination]:
    """Finds each address's asset. `identities` must hold every address that shares a key or a symlink with another."""
    named = _one_per_key(identities.values())
    linked_tables: dict[int, dict[int, tuple[bool, datetime]]] = defaultdict(dict)
    for symlink in symlinks:
        tables, table = linked_tables[identities[symlink.location].key], identities[symlink.table].key
        strength = (symlink.registered, symlink.last_seen)
        tables[table] = max(strength, tables.get(table, strength))

    contested = {location: tables for location, tables in linked_tables.items() if len(tables) > 1}
    better = _better_names(named, contested)
    step = dict(better)
    for location, tables in linked_tables.items():
        if location not in contested:
            if location not in tables:
                (step[location],) = tables
            continue
        registered = {_end(table, better, named) for table, (by_catalog, _) in tables.items() if by_catalog}
        if len(registered) > 1:
            named[location] = replace(named[location], tied=tuple(sorted(named[key].fqn for key in registered)))
            continue
        newest = max(tables, key=lambda table: (tables[table], _rank(named[table])))
        if newest != location:
            step[location] = newest
    return {
        address: Destination(named[_end(identity.key, step, named)], identity.key in contested)
        for address, identity in identities.items()
    }


def _one_per_key(identities: Iterable[Identity]) -> dict[int, Identity]:
    """Among spellings of one name, the same one always wins, whichever came first."""
    named: dict[int, Identity] = {}
    for identity in identities:
        if other := named.get(identity.key):
            identity = replace(
                max(identity, other, key=lambda each: (each.fqn, each.service)),
                entry=max(filter(None, (identity.entry, other.entry)), default=None),
                in_metastore=identity.in_metastore or other.in_metastore,
                tied=max(identity.tied, other.tied),
            )
        named[identity.key] = identity
    return named


def _better_names(named: Mapping[int, Identity], linked_tables: Mapping[int, Iterable[int]]) -> dict[int, int]:
    """At one location, names that agree in their last two parts are one table."""
    better: dict[int, int] = {}
    for tables in linked_tables.values():
        namesakes: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for table in tables:
            namesakes[tuple(part.lower() for part in named[table].parts[1:])].append(table)
        for group in namesakes.values():
            if len(group) > 1:
                best = max(group, key=lambda key: _rank(named[key]))
                for table in set(group) - {best}:
                    better[table] = max(best, better.get(table, best), key=lambda key: _rank(named[key]))
    return better


def _end(key: int, step: dict[int, int], named: Mapping[int, Identity]) -> int:
    """Follows `step` to its end, or to the best name in a loop, and shortens the way there for the next caller."""
    visited: dict[int, int] = {}
    while key in step and step[key] != key:
        if key in visited:
            key = max(list(visited)[visited[key] :], key=lambda member: _rank(named[member]))
            break
        visited[key] = len(visited)
        key = step[key]
    step.update(dict.fromkeys(visited, key))
    return key


def _rank(identity: Identity) -> tuple[bool, bool, bool, str, int]:
    has_database = identity.parts[:1] != ("default",)
    return identity.entry is not None, identity.in_metastore, has_database, identity.fqn.lower(), identity.key
