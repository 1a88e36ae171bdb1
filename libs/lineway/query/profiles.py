"""Gives today's profile of assets and jobs. One that nothing describes has an empty profile."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from lineway.rules.lineage.descriptions import Description, dropped_at, summary
from lineway.rules.lineage.evidence import Profile
from lineway.rules.lineage.schemas import schema_at
from lineway.store.database import Connection
from lineway.store.descriptions import load_descriptions, load_job_descriptions

_LINK = re.compile(r"https?://[^/\\\x00-\x20][^\x00-\x1f]*", re.IGNORECASE)


async def asset_profiles(connection: Connection, assets: Collection[int]) -> dict[int, Profile]:
    described = await load_descriptions(connection, assets)
    return defaultdict(Profile, {asset: _today(descriptions) for asset, descriptions in described.items()})


async def job_profiles(connection: Connection, jobs: Collection[int]) -> dict[int, Profile]:
    described = await load_job_descriptions(connection, jobs)
    return defaultdict(Profile, {job: summary(descriptions) for job, descriptions in described.items()})


def link_of(profile: Profile) -> str | None:
    """Only http and https make a link, because other schemes can run code in a browser."""
    return profile.location if _LINK.fullmatch(profile.location or "") else None


def _today(descriptions: Sequence[Description]) -> Profile:
    columns, dropped = schema_at(descriptions).columns, dropped_at(descriptions) is not None
    return replace(summary(descriptions), columns=columns, dropped=dropped)
