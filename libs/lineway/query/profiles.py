"""Gives today's profile of assets and jobs. Each field comes from the newest observation that has it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from asyncpg import Record
from msgspec.structs import replace

from lineway.rules.lineage.evidence import Column, Profile, decode, newest_profile
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)


async def asset_profiles(connection: Connection, assets: Collection[int]) -> dict[int, Profile]:
    """The catalog's entry fills in what no event has said."""
    return _newest(await connection.fetch(_SQL["of_assets"], assets))


async def job_profiles(connection: Connection, jobs: Collection[int]) -> dict[int, Profile]:
    return _newest(await connection.fetch(_SQL["of_jobs"], jobs))


def is_complete(profile: Profile) -> bool:
    """Tells whether the profile lists every column. dbt without its catalog lists only documented ones, untyped."""
    return profile.columns == [] or any(column.type for column in profile.columns or ())


def known_columns(profiles: Sequence[Profile]) -> list[Column]:
    """Gives the last complete schema and the columns named since. The profiles must come oldest first."""
    complete: list[Column] = []
    documented: list[Column] = []
    mapped: list[str] = []
    descriptions: dict[str, str] = {}
    for profile in profiles:
        if is_complete(profile):
            complete, documented, mapped = profile.columns or [], [], []
        else:
            documented, mapped = profile.columns or documented, profile.mapped_columns or mapped
        descriptions |= {each.name.lower(): each.description for each in profile.columns or () if each.description}
    listed = {column.name.lower() for column in complete}
    others = {each.name.lower(): each for each in (*map(Column, mapped), *documented)}
    return [
        column if column.description else replace(column, description=descriptions.get(column.name.lower()))
        for column in (*complete, *(column for key, column in others.items() if key not in listed))
    ]


def _newest(rows: Iterable[Record]) -> dict[int, Profile]:
    """A subject that nothing describes has an empty profile."""
    said = defaultdict(list)
    for row in rows:
        said[row["subject"]].append(decode(row["body"], Profile))
    return defaultdict(Profile, {subject: _merged(profiles) for subject, profiles in said.items()})


def _merged(profiles: list[Profile]) -> Profile:
    if len(profiles) == 1 and is_complete(profiles[0]):
        return profiles[0]
    return replace(newest_profile(profiles), columns=known_columns(profiles), mapped_columns=None)
