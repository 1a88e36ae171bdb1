"""Loads the columns that assets have lost. A column edge into such a column has ended, and one from it is broken."""

from collections.abc import Collection
from datetime import datetime

from lineway.query.sql_parts import load_composed
from lineway.rules.lineage.gone_columns import GoneColumns, gone_columns
from lineway.store.database import Connection
from lineway.store.descriptions import load_descriptions

_SQL = load_composed(__file__)
IS_DESCRIBED_TWICE = _SQL["is_described_twice"]
_ASSETS_AT_ONCE = 500


async def load_gone_columns(
    connection: Connection, assets: Collection[int], time: datetime | None = None
) -> dict[int, GoneColumns]:
    """Leaves out the assets that have lost none."""
    changed = [row["id"] for row in await connection.fetch(_SQL["described_twice"], assets)] if assets else []
    found: dict[int, GoneColumns] = {}
    for start in range(0, len(changed), _ASSETS_AT_ONCE):
        described = await load_descriptions(connection, changed[start : start + _ASSETS_AT_ONCE])
        found |= {asset: gone for asset, each in described.items() if (gone := gone_columns(each, time))}
    return found
