"""Reading stored content."""

from collections import defaultdict
from collections.abc import Collection
from typing import TypeVar

from lineway.lineage.evidence import Profile, decode, newest_profile
from lineway.store.database import Connection

T = TypeVar("T")


async def load_contents(connection: Connection, ids: Collection[int], shape: type[T]) -> dict[int, T]:
    rows = await connection.fetch("SELECT id, body FROM content WHERE id = ANY ($1)", ids) if ids else ()
    return {content: decode(body, shape) for content, body in rows}


async def asset_profiles(connection: Connection, assets: Collection[int]) -> dict[int, Profile]:
    """What is known of each asset today: field by field the newest that events said, else the catalog's."""
    rows = await connection.fetch(
        """
        SELECT b.asset, c.body
        FROM binding b
        JOIN address a ON a.id = b.address
        JOIN observation o ON o.subject = b.address
        JOIN content c ON c.id = o.profile
        WHERE b.asset = ANY ($1)
        ORDER BY a.registered DESC, o.last_seen, o.profile
        """,
        assets,
    )
    said: dict[int, list[Profile]] = defaultdict(list)
    for asset, body in rows:
        said[asset].append(decode(body, Profile))
    return {asset: newest_profile(profiles) for asset, profiles in said.items()}
