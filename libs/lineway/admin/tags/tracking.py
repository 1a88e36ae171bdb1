"""Notices where tags have come and gone, by comparing where they are with where they were last found.

The feed gets the changes of every tag's origins. Only a watched tag is followed downstream, since most tags, such as
`nightly`, would reach every column. Replay and rebuild leave the graph as it was, so they give no difference.
"""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

import asyncpg
from asyncpg import Record

from lineway.admin.tags.messages import tell_too_wide, tell_watches
from lineway.base.errors import TooLargeError
from lineway.query.blind_spots import around
from lineway.query.edges import View
from lineway.query.gaps import Reached
from lineway.query.paging import MAX_OFFSET
from lineway.query.tag_origins import origins_of, tag_names
from lineway.query.tag_spread import Place, Spread, spread_of
from lineway.rules.naming.ids import storable
from lineway.store.database import Connection, load_queries
from lineway.store.feed import note_changes

_SQL = load_queries(__file__)
_UNWATCHED_TAGS_A_TURN = 20
# A run may lack the column lineage that the next has again. A place that the tag may still be in is kept for this long.
_DOUBT_LASTS = timedelta(days=1)


async def track_watched_tags(connection: Connection) -> None:
    await connection.execute(_SQL["forget_unwatched"])
    await _track(connection, [row["tag"] for row in await connection.fetch(_SQL["watched_due"])], followed=True)


async def track_origins(connection: Connection) -> None:
    """Takes the few tags that have waited longest."""
    if await connection.fetchval(_SQL["round_is_due"]):
        mark = await connection.fetchval("SELECT mark FROM tag_mark")
        due = await connection.fetch(_SQL["origins_due"], await tag_names(connection), _UNWATCHED_TAGS_A_TURN)
        await _track(connection, [row["tag"] for row in due], followed=False)
        if not due:
            await connection.execute(_SQL["end_round"], mark)


async def begin_tracking(connection: Connection, tag: str) -> None:
    """Notes where a newly watched tag is now, so that whatever it reaches from now on is news."""
    await _track(connection, [tag], followed=True)


async def _track(connection: Connection, tags: Sequence[str], followed: bool) -> None:
    for tag in tags:
        # Another process has got there first, or this tag takes too long. Neither may hold up the other tags.
        with suppress(asyncpg.SerializationError, asyncpg.QueryCanceledError, TooLargeError):
            async with connection.transaction(isolation="repeatable_read"):
                if await _graph_is_moving(connection):
                    return
                known = await connection.fetchval(_SQL["take"], tag, followed)
                await (_compare_reach(connection, tag, known) if followed else _compare_origins(connection, tag))


async def _graph_is_moving(connection: Connection) -> bool:
    """During an upgrade, a change of names or a backlog, the graph can show paths that will not last."""
    return "pending" in [spot.kind async for spot in around(connection, View(), Reached({}), timedelta(0))]


async def _compare_origins(connection: Connection, tag: str) -> None:
    """People's tags are left out, because they go to the feed as they are given."""
    found = {
        _key(asset, own.column): own._replace(column=_storable(own.column))
        async for asset, own in origins_of(connection, tag)
        if own.tag == tag and own.source != "person"
    }
    rows = await connection.fetch(_SQL["places"], tag, False)
    before, left = set(map(_place, rows)), [row for row in rows if _place(row) not in found]
    new = [(place[0], own) for place, own in found.items() if place not in before]
    await _store(connection, tag, False, [(asset, own.column) for asset, own in new], left)
    added = [(asset, {"tag": tag, "column": own.column, "source": own.source}) for asset, own in new]
    await note_changes(connection, "tag.added", added)
    await note_changes(connection, "tag.removed", _removals(tag, left))


async def _compare_reach(connection: Connection, tag: str, known: bool) -> None:
    """Unless the earlier reach is `known`, nothing counts as news."""
    spread = await spread_of(connection, tag, MAX_OFFSET)
    if len(spread.reached) >= MAX_OFFSET:
        if await connection.fetchval(_SQL["note_too_wide"], tag):
            await tell_too_wide(connection, tag, MAX_OFFSET)
        return
    rows = await connection.fetch(_SQL["places"], tag, True)
    reached = {_key(each.asset, each.column): each for each in spread.reached.values()}
    before, left = set(map(_place, rows)), [row for row in rows if _place(row) not in reached]
    doubted = left if any(_may_be_at(spread, _place(row)) for row in left) else []
    kept = {row["id"] for row in doubted if row["doubted_for"] < _DOUBT_LASTS}
    await connection.execute(_SQL["doubt"], tag, kept)
    left = [row for row in left if row["id"] not in kept]
    new = [each._replace(column=_storable(each.column)) for place, each in reached.items() if place not in before]
    await _store(connection, tag, True, [(each.asset, each.column) for each in new], left)
    if known:
        await note_changes(
            connection, "tag.reached", [(each.asset, {"tag": tag, "column": each.column}) for each in new]
        )
        await note_changes(connection, "tag.left", _removals(tag, left))
        await tell_watches(connection, tag, new)


async def _store(
    connection: Connection, tag: str, followed: bool, new: Sequence[tuple[int, str | None]], left: Sequence[Record]
) -> None:
    if new or left:
        assets, columns = [asset for asset, _ in new], [column for _, column in new]
        await connection.execute(_SQL["store"], tag, followed, assets, columns, [row["id"] for row in left])


def _may_be_at(spread: Spread, place: Place) -> bool:
    return place in spread.untraced or (place[0], None) in spread.untraced


def _place(row: Record) -> Place:
    return _key(row["asset"], row["column_name"])


def _key(asset: int, column: str | None) -> Place:
    return asset, column and storable(column).lower()


def _storable(column: str | None) -> str | None:
    return column and storable(column)


def _removals(tag: str, rows: Sequence[Record]) -> list[tuple[int, dict[str, object]]]:
    places = {_place(row): row for row in rows if row["asset"]}  # Assets that have merged have several rows.
    return [(row["asset"], {"tag": tag, "column": row["column_name"]}) for row in places.values()]
