"""Changes the catalog of assets that are known to exist. An entry is an observation of a registered address."""

import asyncio
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from lineway.admin.views import forget_views, view_facts
from lineway.rules.catalog_entries import CatalogEntry, CatalogService, CatalogTable, Part
from lineway.rules.lineage.evidence import Profile, decode
from lineway.rules.lineage.facts import NOTHING, FactSet, Observer, Role, Sighting
from lineway.rules.lineage.profiles import profile_content
from lineway.rules.naming import fqn
from lineway.rules.naming.addresses import Address
from lineway.store.database import Connection, load_queries
from lineway.store.evidence import write_facts
from lineway.store.settings import announce_rules_changed
from lineway.store.work import Work

_SQL = load_queries(__file__)


class _Listing(NamedTuple):
    """Holds what a change of the catalog says of one entry's columns."""

    subject: int
    profile: int
    unchanged: bool
    withdrawn: bool  # The entry now lists none.


async def register(
    connection: Connection, entries: Sequence[CatalogEntry], keep: Collection[Part] = (), crawled: bool = False
) -> datetime:
    """Adds or replaces entries, and returns the time at which it did so. Of two with one name, the later counts.

    A part in `keep` stays if it is left out. Entries that were `crawled` date their columns anew even if they are
    unchanged. Others do not, since a file or another catalog may be older than what a job has written since.
    """
    latest = {entry.address: entry for entry in entries}
    role, facts, changed = Role.CATALOG if crawled else Role.PERSON, FactSet(), []
    listings: list[_Listing] = []
    async with _changing_catalog(connection) as now:
        stored = {row["subject"]: row for row in await connection.fetch(_SQL["entries"], [each.id for each in latest])}
        for address, entry in latest.items():
            old = stored.get(address.id)
            old_profile = decode(old["body"], Profile) if old and old["body"] else Profile()
            profile, location = _keeping(keep, old_profile, entry.profile()), entry.location_address()
            content = profile_content(profile)
            profile_id = content.id if content else NOTHING
            location_id = location.id if location else old["location"] if old and "location" in keep else NOTHING
            if crawled or not old or profile.columns != old_profile.columns:
                same = bool(old) and profile.columns == old_profile.columns
                listings.append(_Listing(address.id, profile_id, same, withdrawn=not (profile.columns or crawled)))
            if old and (location_id, profile) == (old["location"], old_profile):
                continue  # The entry is unchanged, so the binder has nothing to do either.
            changed.append(address)
            facts.addresses.update({each.id: each for each in (address, location) if each})
            if content:
                facts.contents[content.id] = content
            facts.observe([Sighting(address.id, location_id, profile_id)], Observer(role), now, now)
        if changed:
            await _replace(connection, changed, facts)
        if views := {key: each.view for key, each in latest.items() if isinstance(each, CatalogTable) and each.view}:
            await write_facts(connection, (await asyncio.to_thread(view_facts, views, now)).facts(), Work())
        await connection.execute(_SQL["forget_history"], [each.subject for each in listings if each.withdrawn])
        if dated := [(each.subject, each.profile, each.unchanged) for each in listings if not each.withdrawn]:
            await connection.execute(_SQL["date_columns"], *zip(*dated, strict=True), role, now)
            await connection.execute(_SQL["queue_watched"], [subject for subject, _, _ in dated])
    return now


async def mark_dropped(connection: Connection, places: Collection[str], crawl_began: datetime) -> int:
    """Marks the tables that an earlier crawl found in these databases or schemas and this one did not; counts them."""
    parts = [fqn.split(place) for place in places]
    services, prefixes = [each[0] for each in parts], [f"{fqn.join(each[1:])}." for each in parts]
    async with _changing_catalog(connection) as now:
        return len(await connection.fetch(_SQL["mark_dropped"], services, prefixes, crawl_began, now))


async def unregister(connection: Connection, entries: Sequence[CatalogEntry]) -> int:
    """Returns how many of the entries were in the catalog. Lineage that events gave them stays."""
    async with _changing_catalog(connection):
        await connection.execute(_SQL["forget_history"], [entry.address.id for entry in entries])
        await forget_views(connection, [entry.address for entry in entries])
        return await _replace(connection, [entry.address for entry in entries], FactSet())


async def register_services(connection: Connection, services: Sequence[CatalogService], keep: bool = False) -> None:
    """A service's addresses replace those recorded before, or with `keep` join them."""
    rows = sorted({service.name: sorted(set(service.namespaces)) for service in services}.items())
    async with connection.transaction():
        await announce_rules_changed(connection)
        await connection.execute(_SQL["register_services"], rows, keep)


def _keeping(keep: Collection[Part], old: Profile, profile: Profile) -> Profile:
    unsaid = [part for part in keep if part != "location" and getattr(profile, part) is None]
    return replace(profile, **{part: getattr(old, part) for part in unsaid})


@asynccontextmanager
async def _changing_catalog(connection: Connection) -> AsyncIterator[datetime]:
    """Yields the time of the change. Two changes to one entry must not each miss the row that the other adds."""
    async with connection.transaction():
        await connection.execute("SELECT pg_advisory_xact_lock(hashtext('lineway.catalog'))")
        yield await connection.fetchval("SELECT clock_timestamp()")


async def _replace(connection: Connection, addresses: Sequence[Address], facts: FactSet) -> int:
    removed = await connection.fetch(
        "DELETE FROM observation WHERE subject = ANY ($1) RETURNING subject, location",
        [address.id for address in addresses],
    )
    work = Work(
        addresses={address for row in removed for address in row if address != NOTHING},
        leaves={address.leaf for address in addresses if address.kind == "table"},
    )
    await write_facts(connection, facts.facts(), work)
    return len(removed)
