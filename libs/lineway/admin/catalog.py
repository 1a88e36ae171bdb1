"""Changes the catalog of assets that are known to exist. An entry is an observation of a registered address."""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime

from msgspec.structs import replace

from lineway.rules.catalog_entries import CatalogEntry, CatalogService, Part
from lineway.rules.lineage.evidence import Profile, decode
from lineway.rules.lineage.facts import NOTHING, FactSet, Observer, Role, Sighting
from lineway.rules.lineage.profiles import profile_content
from lineway.rules.naming.addresses import Address
from lineway.store.database import Connection
from lineway.store.evidence import write_facts
from lineway.store.settings import announce_rules_changed
from lineway.store.work import Work


async def register(connection: Connection, entries: Sequence[CatalogEntry], keep: Collection[Part] = ()) -> None:
    """Adds or replaces entries; of two with one name, the later counts. A part in `keep` stays if it is left out."""
    latest = {entry.address: entry for entry in entries}
    now, facts, changed = datetime.now(UTC), FactSet(), []
    async with _changing_catalog(connection):
        rows = await connection.fetch(
            """
            SELECT subject, location, profile, (SELECT body FROM content WHERE id = profile AND $2)
            FROM observation WHERE subject = ANY ($1)
            """,
            [address.id for address in latest],
            bool(keep),
        )
        stored = {subject: rest for subject, *rest in rows}
        for address, entry in latest.items():
            old_location, old_profile, old_body = stored.get(address.id, (NOTHING, None, None))
            content, location = profile_content(_keeping(keep, old_body, entry.profile())), entry.location_address()
            location_id = location.id if location else old_location if "location" in keep else NOTHING
            profile_id = content.id if content else NOTHING
            if (location_id, profile_id) == (old_location, old_profile):
                continue  # The entry is unchanged, so the binder has nothing to do either.
            changed.append(address)
            facts.addresses.update({each.id: each for each in (address, location) if each})
            if content:
                facts.contents[content.id] = content
            facts.observe([Sighting(address.id, location_id, profile_id)], Observer(Role.PERSON), now, now)
        if changed:
            await _replace(connection, changed, facts)


async def unregister(connection: Connection, entries: Sequence[CatalogEntry]) -> int:
    """Returns how many of the entries were in the catalog. Lineage that events gave them stays."""
    async with _changing_catalog(connection):
        return await _replace(connection, [entry.address for entry in entries], FactSet())


async def register_services(connection: Connection, services: Sequence[CatalogService], keep: bool = False) -> None:
    """A service's addresses replace those recorded before, or with `keep` join them."""
    rows = sorted({service.name: sorted(set(service.namespaces)) for service in services}.items())
    async with connection.transaction():
        await announce_rules_changed(connection)
        await connection.execute(
            """
            INSERT INTO catalog_service AS old SELECT * FROM unnest($1::catalog_service[])
            ON CONFLICT (name) DO UPDATE SET namespaces = ARRAY(
                SELECT unnest(excluded.namespaces) UNION SELECT unnest(old.namespaces) WHERE $2 ORDER BY 1
            )
            """,
            rows,
            keep,
        )


def _keeping(keep: Collection[Part], stored: bytes | None, profile: Profile) -> Profile:
    if not stored:
        return profile
    old = decode(stored, Profile)
    unsaid = [part for part in keep if part != "location" and getattr(profile, part) is None]
    return replace(profile, **{part: getattr(old, part) for part in unsaid})


@asynccontextmanager
async def _changing_catalog(connection: Connection) -> AsyncIterator[None]:
    """Two changes to one entry must not each miss the row that the other adds."""
    async with connection.transaction():
        await connection.execute("SELECT pg_advisory_xact_lock(hashtext('lineway.catalog'))")
        yield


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
