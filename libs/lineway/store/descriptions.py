"""Loads all that jobs, crawls and people have said of assets and jobs."""

from collections import defaultdict
from collections.abc import Collection

from asyncpg import Record

from lineway.rules.lineage.descriptions import Description
from lineway.rules.lineage.evidence import Profile, decode
from lineway.rules.lineage.facts import Role
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)


async def load_descriptions(connection: Connection, assets: Collection[int]) -> dict[int, list[Description]]:
    """An asset that nothing describes has an empty list."""
    return _by_subject(await connection.fetch(_SQL["of_assets"], assets))


async def load_job_descriptions(connection: Connection, jobs: Collection[int]) -> dict[int, list[Description]]:
    return _by_subject(await connection.fetch(_SQL["of_jobs"], jobs))


def _by_subject(rows: list[Record]) -> dict[int, list[Description]]:
    found = defaultdict(list)
    for row in rows:
        role = Role(row["role"])
        profile = decode(row["body"], Profile) if row["body"] else Profile()
        if (dropped := row.get("dropped")) is not None:
            # The catalog's history dates the columns. Only a crawl shows whether the table is there.
            profile = Profile(profile.columns, dropped=dropped if role == Role.CATALOG else None)
        elif role in (Role.CATALOG, Role.PERSON):
            profile = Profile(description=profile.description, owners=profile.owners, tags=profile.tags)
        times = row["first_seen"], row["last_seen"]
        found[row["subject"]].append(Description(role, row["job"], *times, profile, tiebreak=row["profile"]))
    return found
