"""Answers where a tag has reached, and which tags have reached an asset."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import timedelta
from itertools import chain, islice
from typing import Any

from msgspec.structs import replace

from lineway.query import blind_spots
from lineway.query.column_path import ColumnPath
from lineway.query.edges import View, edges_beside
from lineway.query.lookup import Asset, load_assets
from lineway.query.paging import MAX_OFFSET, Page
from lineway.query.replies import BlindSpot
from lineway.query.suspected_edges import SuspectedEdges
from lineway.query.tag_origins import load_tag_rules, own_tags_of, persons_tags, stops_of
from lineway.query.tag_replies import AssetTags, HeldTag, Tagged, TaggedColumn, TagStop, Via
from lineway.query.tag_spread import Arrival, Spread, spread_of
from lineway.query.unseen_readers import unseen_readers
from lineway.query.walk import DOWN, UP, Reach, Walk
from lineway.rules.lineage.columns import overlap
from lineway.rules.lineage.tags import OwnTag
from lineway.store.database import Connection

_CUT_BY_LIMIT = BlindSpot("cut short", "The list was cut at its limit, so the tag is in more places.", "Raise `limit`.")
_RESTRICTED = BlindSpot(
    "hidden", "Restrictions hide some assets from you, and the tag may come from or go through them.", "Ask an admin."
)
_UNTRACED = "Column lineage from the first asset to the second is missing, so an untraced column may carry the tag."
_TRACE_IT = "Have the job send its SQL or whole column lineage. If the tag does not go there, stop it."


async def tagged(connection: Connection, tag: str, page: Page, delay: timedelta, restricted: bool) -> Tagged:
    """`delay` is how long the oldest event has waited that is not stored yet."""
    spread = await spread_of(connection, tag, page.needed)
    shown, cursor = page.cut(list(spread.reached.values()))
    ends = [list(islice(each.values(), page.end)) for each in (spread.masked, spread.stopped, spread.untraced)]
    suspected = SuspectedEdges(connection, spread.view)
    frontier = defaultdict(list)
    for each in spread.reached.values():
        frontier[each.asset].append(Reach(each.asset, DOWN, each.column))
    guesses = [step for step in await suspected.steps(frontier, 1) if not spread.is_stopped(step.far, None)]
    assets = await load_assets(
        connection, {*frontier, *(each.asset for each in chain(*ends)), *(g.far for g in guesses)}
    )
    names = {each.id: each.fqn for each in assets.values()}

    spots = [_CUT_BY_LIMIT] * bool(cursor) + [_RESTRICTED] * restricted + list(_untraced(ends[-1], names))
    spots += blind_spots.along(guesses, ColumnPath(spread.view), suspected, names)
    spots += await unseen_readers(connection, spread.view, [assets[each] for each in frontier], delay)
    lists = ([TaggedColumn(**_fields(spread, each, names)) for each in found] for found in (shown, *ends))
    columns, masked, stopped, untraced = lists
    return Tagged(tag, columns, masked, stopped, untraced, not spots, blind_spots.first_of_each_kind(spots), cursor)


async def tags_of_asset(connection: Connection, asset: Asset, column: str | None) -> AssetTags:
    """Looks upstream for the assets whose values get here, and then follows each of their tags through those alone."""
    view = View(columns=True)
    walk = Walk(connection, view, Page(0, MAX_OFFSET), ColumnPath(view, only_masking=True).follow)
    upstream = {asset.id, *(step.far for step in await walk.go([Reach(asset.id, UP, column)], {UP: MAX_OFFSET}))}
    origins: dict[str, list[tuple[int, OwnTag]]] = defaultdict(list)
    async for holder, own in own_tags_of(connection, sorted(upstream), await load_tag_rules(connection)):
        origins[own.tag].append((holder, own))

    def wanted(name: str | None) -> bool:
        return column is None or name is None or overlap(name, column)

    names, tags = {each.id: each.fqn for each in (await load_assets(connection, upstream)).values()}, []
    by_source = defaultdict(list)  # An origin may be a hub, of whose many edges only a few lead here.
    for edge in (await edges_beside(connection, view, sorted(upstream), [], MAX_OFFSET))[0] if origins else ():
        by_source[edge.source].append(replace(edge, upstream=False))
    for tag in sorted(origins):
        spread = Spread(tag, await stops_of(connection, tag), by_source, view=view)
        for holder, own in origins[tag]:
            spread.start_at(holder, own)
        await spread.go(connection)
        here = (each for each in spread.reached.values() if each.asset == asset.id and wanted(each.column))
        tags += [HeldTag(**_fields(spread, each, names), tag=tag) for each in here]
    said = (await persons_tags(connection, [asset.id])).get(asset.id, ())
    return AssetTags(tags, [TagStop(each.tag, each.column) for each in said if each.stop and wanted(each.column)])


def _fields(spread: Spread, arrival: Arrival, names: Mapping[int, str]) -> dict[str, Any]:
    edge = arrival.edge
    return {
        "asset": names[arrival.asset],
        "column": arrival.column,
        "inherited": edge is not None,
        "sources": [] if edge else spread.sources[arrival.place],
        "depth": arrival.depth,
        "via": edge and arrival.source and Via(names[edge.source], arrival.source.column, edge.pipeline),
    }


def _untraced(arrivals: Collection[Arrival], names: Mapping[int, str]) -> Iterable[BlindSpot]:
    for edge in (each.edge for each in arrivals if each.edge):
        yield BlindSpot("untraced", _UNTRACED, _TRACE_IT, [names[edge.source], names[edge.target]], None, edge.pipeline)
