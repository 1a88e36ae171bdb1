"""Loads all that jobs, crawls and people have said of assets and jobs."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from asyncpg import Record

from lineway.rules.lineage.descriptions import Description
from lineway.rules.lineage.evidence import Profile, decode
from lineway.rules.lineage.facts import Role
from lineway.rules.lineage.schema_history import Version, schema_versions
from lineway.rules.lineage.schemas import is_complete
from lineway.rules.reading.timelines import Result, merged_results, result_of
from lineway.store.database import Connection, load_queries
from lineway.store.rows import arrays

_SQL = load_queries(__file__)


async def load_descriptions(connection: Connection, assets: Collection[int]) -> dict[int, list[Description]]:
    """An asset that nothing describes has an empty list.

    The result columns of SQL have no types, so they are added only where nobody has stated a complete schema.
    """
    found = await load_stated_descriptions(connection, assets)
    lacking = [asset for asset in assets if not any(map(is_complete, found.get(asset, ())))]
    for asset, results in (await load_results(connection, lacking)).items():
        found[asset] += merged_results(results)
    return found


async def load_stated_descriptions(connection: Connection, assets: Collection[int]) -> dict[int, list[Description]]:
    return _by_subject(await connection.fetch(_SQL["of_assets"], assets))


async def load_results(connection: Connection, assets: Collection[int]) -> dict[int, list[Result]]:
    """Gives the result columns of the SQL that makes each asset."""
    found = defaultdict(list)
    for row in await connection.fetch(_SQL["results"], assets) if assets else ():
        times = row["first_seen"], row["last_seen"]
        result = result_of(row["variant"], row["job"], times, row["profile"], decode(row["body"], Profile))
        found[row["asset"]].append(result)
    return found


async def dated_versions(
    connection: Connection, described: Mapping[int, list[Description]]
) -> dict[int, list[Version]]:
    """Gives each asset's schema history.

    Only the first and last time of a description is stored. So a return to an earlier schema is dated by the first run
    after the schema before it was last seen.
    """
    versions = {asset: schema_versions(descriptions) for asset, descriptions in described.items()}
    if returns := [(asset, each) for asset, own in versions.items() for each in own if each.returned_after]:
        arguments = arrays([(asset, each.returned_after, each.complete) for asset, each in returns])
        for (_, version), row in zip(returns, await connection.fetch(_SQL["next_runs"], *arguments), strict=True):
            version.first_seen = min(row["began"] or version.first_seen, version.first_seen)
    return versions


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
