"""Follows symlinks, each of which says that a path, or a table, is some table."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import chain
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
    reader: int | None = None  # This job namespace gave the link in an input.
    writer: int | None = None  # This job namespace gave it in an output.


class Destination(Struct, frozen=True, gc=False):
    asset: Identity
    contested: bool  # Several tables are linked to this name, so a newer link could move it.
    refused_symlink: bool = False  # A reader says that this table is another, but another job namespace writes it.


def follow_symlinks(
    identities: Mapping[int, Identity], symlinks: Sequence[Symlink], writers: Iterable[tuple[int, int]] = ()
) -> dict[int, Destination]:
    """Finds each address's asset. `identities` must hold every address that shares a key or a symlink with another.

    `writers` pairs tables' addresses with job namespaces that write them. Two namespaces for each are enough.
    """
    named = _one_per_key(identities.values())
    refused = _renaming_others_tables(identities, symlinks, writers)
    linked_tables: dict[int, dict[int, tuple[bool, datetime]]] = defaultdict(dict)
    for symlink in (each for each in symlinks if each not in refused):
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
    ends = {address: _end(identity.key, step, named) for address, identity in identities.items()}
    kept_apart = {each.location for each in refused if ends[each.location] != ends[each.table]}
    return {
        address: Destination(named[ends[address]], identity.key in contested, address in kept_apart)
        for address, identity in identities.items()
    }


def _renaming_others_tables(
    identities: Mapping[int, Identity], symlinks: Sequence[Symlink], writers: Iterable[tuple[int, int]]
) -> set[Symlink]:
    """Returns the readers' table-to-table symlinks that would rename a table which another job namespace writes."""
    links = [each for each in symlinks if identities[each.location].kind == "table"]
    written_by = _writers_by_key(identities, links, writers)
    # Namesakes at one location are one table, so a link to one of them can rename the others.
    namesakes: dict[tuple[int, tuple[str, ...]], set[int]] = defaultdict(set)
    for link in links:
        namesakes[identities[link.location].key, _last_two_parts(identities[link.table])].add(
            identities[link.table].key
        )
    group_writers = {
        group: set[int]().union(*(written_by[key] for key in keys))
        for group, keys in namesakes.items()
        if len(keys) > 1
    }
    refused = set()
    for link in links:
        location, table = identities[link.location].key, identities[link.table]
        at_stake = chain(written_by[location], group_writers.get((location, _last_two_parts(table)), ()))
        if link.reader is not None and any(writer != link.reader for writer in at_stake):
            refused.add(link)
    return refused


def _writers_by_key(
    identities: Mapping[int, Identity], links: Sequence[Symlink], writers: Iterable[tuple[int, int]]
) -> dict[int, set[int]]:
    """Gives up to two of the job namespaces that write each table, under its own name or one that links to it."""
    linked_to = defaultdict(set)
    for link in links:
        linked_to[identities[link.location].key].add(identities[link.table].key)
    pending = [(identities[address].key, namespace) for address, namespace in writers]
    pending += [(identities[link.location].key, link.writer) for link in links if link.writer is not None]
    written_by: dict[int, set[int]] = defaultdict(set)
    while pending:
        key, namespace = pending.pop()
        if namespace not in written_by[key] and len(written_by[key]) < 2:
            written_by[key].add(namespace)
            pending += [(table, namespace) for table in linked_to[key]]
    return written_by


def _last_two_parts(table: Identity) -> tuple[str, ...]:
    return tuple(part.lower() for part in table.parts[1:])


def _one_per_key(identities: Iterable[Identity]) -> dict[int, Identity]:
    """Among spellings of one name, the same one always wins, whichever came first."""
    named: dict[int, Identity] = {}
    for identity in identities:
        if other := named.get(identity.key):
            identity = replace(
                max(identity, other, key=lambda each: (each.fqn, each.service)),
                entry=max(filter(None, (identity.entry, other.entry)), default=None),
                in_metastore=identity.in_metastore or other.in_metastore,
                has_host=identity.has_host or other.has_host,
                in_warehouse=identity.in_warehouse or other.in_warehouse,
                tied=max(identity.tied, other.tied),
            )
        named[identity.key] = identity
    return named


def _better_names(named: Mapping[int, Identity], linked_tables: Mapping[int, Iterable[int]]) -> dict[int, int]:
    """At one location, names that agree in their last two parts are one table."""
    better: dict[int, int] = {}
    for location, tables in linked_tables.items():
        namesakes: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for table in tables:
            namesakes[_last_two_parts(named[table])].append(table)
        for group in namesakes.values():
            if len(group) > 1 and not _only_look_alike(named[location], [named[key] for key in group]):
                best = max(group, key=lambda key: _rank(named[key]))
                for table in set(group) - {best}:
                    better[table] = max(best, better.get(table, best), key=lambda key: _rank(named[key]))
    return better


def _only_look_alike(location: Identity, tables: list[Identity]) -> bool:
    """A local path is another folder on each machine. A catalog entry of one warehouse is not that of another."""
    metastores = {table.service for table in tables if table.has_host}
    warehouses = [table for table in tables if table.in_warehouse]
    if location.kind == "path" and not location.has_host and len(metastores) > 1:
        return True
    return len(warehouses) > 1 and any(table.entry is not None for table in warehouses)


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
