"""Counts what restrictions hide of an impact, so that hiding never makes an all-clear."""

from collections.abc import Collection

from lineway.query.hidden import caller_is_restricted, is_hidden
from lineway.query.lookup import Asset
from lineway.query.replies import BlindSpot
from lineway.rules.naming.addresses import leaf_of
from lineway.rules.naming.fqn import split
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)
_FIX = "Ask an admin, or someone in a group that may see them."


async def with_hidden(connection: Connection, spots: list[BlindSpot], reached: Collection[Asset]) -> list[BlindSpot]:
    """Gives a restricted caller's blind spots, in which a count of hidden assets stands for their untraced edges."""
    if not caller_is_restricted.get():
        return spots
    if count := sum(is_hidden(asset.fqn) for asset in reached):
        text = f"Restrictions hide {count:,} of the assets that are reached from you, with their columns and owners."
        others = [spot for spot in spots if spot.kind != "untraced" or not any(map(is_hidden, spot.assets))]
        return [BlindSpot("hidden", text, _FIX), *others]
    if spots:  # The answer is no all-clear anyway.
        return spots
    tables = [asset.fqn for asset in reached if asset.kind == "table"]
    if count := await connection.fetchval(_SQL["namesakes"], [leaf_of(split(each)[-1]) for each in tables], tables):
        text = f"Jobs read hidden tables, {count:,} in all, that may be ones that are reached under other names."
        return [BlindSpot("hidden", text, _FIX)]
    return []
