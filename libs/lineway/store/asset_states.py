"""Reads the stored states of assets, and finds the assets that a state bears on."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from lineway.rules.health.problems import Assessment
from lineway.rules.lineage.descriptions import summary
from lineway.rules.lineage.evidence import decode
from lineway.store.asset_histories import assess_assets
from lineway.store.database import Connection, load_queries
from lineway.store.descriptions import load_descriptions

MOST_UPSTREAM, MOST_DOWNSTREAM = 20_000, 500_000
_SQL = load_queries(__file__)


class StoredState(NamedTuple):
    assessment: Assessment | None
    current: bool  # Nothing has happened since that could change it.
    tell_at: datetime | None


async def load_states(connection: Connection, assets: Collection[int], now: datetime) -> dict[int, StoredState]:
    return {
        row["asset"]: StoredState(
            decode(row["body"], Assessment) if row["body"] else None, row["current"], row["tell_at"]
        )
        for row in await connection.fetch(_SQL["stored"], assets, now)
    }


async def current_assessments(connection: Connection, assets: Collection[int], now: datetime) -> dict[int, Assessment]:
    """Uses the stored ones that still hold, and works out the others, so the answer never waits for the watcher."""
    stored = await load_states(connection, assets, now)
    found = {asset: each.assessment for asset, each in stored.items() if each.current and each.assessment}
    fresh = await assess_assets(connection, stored.keys() - found.keys(), now)
    return found | {asset: assessment for asset, (_, assessment) in fresh.items()}


async def sources_upstream(connection: Connection, assets: Collection[int]) -> dict[int, list[int]]:
    """Gives the direct sources of these assets and of all upstream of them, nearest first."""
    return {row["asset"]: row["neighbours"] for row in await connection.fetch(_SQL["upstream"], assets, MOST_UPSTREAM)}


async def with_downstream(connection: Connection, assets: Collection[int]) -> list[int]:
    """Lists these assets and all downstream of them, nearest first."""
    return [row["asset"] for row in await connection.fetch(_SQL["downstream"], assets, MOST_DOWNSTREAM)]


async def written_near(connection: Connection, runs: Collection[bytes]) -> list[int]:
    return list(await connection.fetchval(_SQL["near_runs"], runs))


async def with_schema_changed_since(connection: Connection, time: datetime) -> list[int]:
    """Lists the assets in which the watcher has found a later change of schema."""
    return list(await connection.fetchval(_SQL["schema_changed"], time))


async def load_owners(connection: Connection, assets: Collection[int]) -> dict[int, list[str]]:
    described = await load_descriptions(connection, assets)
    return {asset: summary(described[asset]).owners or [] for asset in assets}
