"""What is known of assets and jobs today: field by field, the newest that was said."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from asyncpg import Record

from lineway.lineage.evidence import Profile, decode, newest_profile
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)


async def asset_profiles(connection: Connection, assets: Collection[int]) -> dict[int, Profile]:
    """The catalog's entry fills in what no event has said."""
    return _newest(await connection.fetch(_SQL["of_assets"], assets))


async def job_profiles(connection: Connection, jobs: Collection[int]) -> dict[int, Profile]:
    return _newest(await connection.fetch(_SQL["of_jobs"], jobs))


def _newest(rows: Iterable[Record]) -> dict[int, Profile]:
    said = defaultdict(list)
    for subject, body in rows:
        said[subject].append(decode(body, Profile))
    return {subject: each[0] if len(each) == 1 else newest_profile(each) for subject, each in said.items()}
