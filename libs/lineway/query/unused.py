"""Finds assets that are written but not read, and columns that nothing uses. Both are as cautious as impact is."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Annotated

from asyncpg import Record

from lineway.query.blind_spots import first_of_each_kind
from lineway.query.column_names import FoundColumn, columns_read
from lineway.query.edges import View, edges_beside, with_columns
from lineway.query.impact import impact
from lineway.query.lookup import Asset
from lineway.query.paging import MAX_EDGES, Page, read_cursor, write_cursor
from lineway.query.profiles import asset_profiles
from lineway.query.replies import AssetKind, BlindSpot, Reply, note
from lineway.query.sql_parts import load_composed
from lineway.query.unseen_readers import unseen_readers
from lineway.rules.lineage.columns import root_of
from lineway.rules.lineage.evidence import Profile
from lineway.rules.lineage.tracing import COLUMNS_UNKNOWN, decode_untraced
from lineway.store.database import Connection

_SQL = load_composed(__file__)
# One request looks at no more assets than this, so a page may be short, or empty, and still have a next one.
_ASSETS_SCANNED = 10_000
_MAX_ID = (1 << 63) - 1
# No job names this column, so its impact is that of every column which no job names.
_UNNAMED_COLUMN = FoundColumn("lineway#unnamed", known=True)
_WHOLE_READ, _SEND_SQL = "This job reads the asset, and does not say which of its columns.", "Have it send its SQL."
NextScan = Annotated[str | None, note("Pass it as `cursor` to go on. A page may be empty and yet have a next one.")]


class UnreadAsset(Reply):
    fqn: str
    kind: AssetKind
    last_written: datetime
    last_read: Annotated[datetime | None, note("Null if Lineway has never seen it read.")]
    owners: list[str]
    blind_spots: list[BlindSpot]


class UnreadAssets(Reply):
    """Only reads that producers report are seen. An asset that was first written after `since` is not judged."""

    since: datetime
    assets: Annotated[list[UnreadAsset], note("No job has read these since then, and there is no blind spot.")]
    undecided: Annotated[list[UnreadAsset], note("No read of these was seen, but a blind spot may hide one.")]
    next: NextScan


class AssetColumns(Reply):
    fqn: str
    columns: Annotated[list[str], note("No job names these.")]
    owners: list[str]
    blind_spots: list[BlindSpot]


class UnusedColumns(Reply):
    assets: Annotated[list[AssetColumns], note("The impact of each of these columns is empty and complete.")]
    undecided: Annotated[list[AssetColumns], note("Only with `asset`: a job may use these without naming them.")]
    next: NextScan


async def unread_assets(
    connection: Connection, since: datetime, limit: int, cursor: str | None, delay: timedelta
) -> UnreadAssets:
    rows, cursor = await _scan(connection, "unread", cursor, limit, since)
    profiles = await asset_profiles(connection, [row["id"] for row in rows])
    rows = [row for row in rows if not profiles[row["id"]].dropped]
    view, reply = View(since=since), UnreadAssets(since, [], [], cursor)
    doubtful = rows and await unseen_readers(connection, view, list(map(_asset, rows)), delay)
    for row in rows:
        spots = first_of_each_kind(await unseen_readers(connection, view, [_asset(row)], delay)) if doubtful else []
        unread = UnreadAsset.of(row, owners=profiles[row["id"]].owners or [], blind_spots=spots)
        (reply.undecided if spots else reply.assets).append(unread)
    return reply


async def unused_columns(connection: Connection, limit: int, cursor: str | None, delay: timedelta) -> UnusedColumns:
    """Looks at up to `limit` assets that some job reads."""
    rows, cursor = await _scan(connection, "traced", cursor, limit, COLUMNS_UNKNOWN)
    return UnusedColumns((await unused_columns_of(connection, list(map(_asset, rows)), delay)).assets, [], cursor)


async def unused_columns_of(connection: Connection, assets: Sequence[Asset], delay: timedelta) -> UnusedColumns:
    profiles, reply = await asset_profiles(connection, [each.id for each in assets]), UnusedColumns([], [], None)
    for asset in assets:
        if columns := await _unnamed_columns(connection, asset, profiles[asset.id]):
            spots = await _unnamed_uses(connection, asset, delay)
            found = AssetColumns(asset.fqn, columns, profiles[asset.id].owners or [], spots)
            (reply.undecided if spots else reply.assets).append(found)
    return reply


async def _unnamed_columns(connection: Connection, asset: Asset, profile: Profile) -> list[str]:
    """Gives the columns that no edge or reader cites. A use of one field counts for its whole struct."""
    if not profile.columns or profile.dropped:
        return []
    view = View(columns=True)
    edges, cut_short = await edges_beside(connection, view, [], [asset.id], MAX_EDGES)
    cited = await columns_read(connection, asset)
    async for edge in with_columns(connection, edges):
        cited.update(column.source for column in view.reported_columns_of(edge))
        cited.update(decode_untraced(edge.untraced).candidates or ())
    roots, names = set(map(root_of, cited)), [column.name for column in profile.columns]
    listed = set(names)
    outermost = (name for name in names if "." not in name or name.partition(".")[0] not in listed)
    return [] if cut_short else [name for name in outermost if root_of(name) not in roots]


async def _unnamed_uses(connection: Connection, asset: Asset, delay: timedelta) -> list[BlindSpot]:
    """Gives the reasons why a job may use a column of the asset without naming it."""
    found = await impact(connection, View(columns=True), asset, _UNNAMED_COLUMN, 1, Page.of_edges(None, None), delay)
    spots = [spot for spot in found.blind_spots if spot.kind != "cut short"]
    if not spots and (found.jobs or found.assets or not found.complete):
        readers: list[tuple[str | None, str | None]] = [(job.name, job.pipeline) for job in found.jobs]
        readers = readers or [(None, None)]
        spots = [BlindSpot("untraced", _WHOLE_READ, _SEND_SQL, [asset.fqn], *each) for each in readers]
    return first_of_each_kind(spots)


async def _scan(
    connection: Connection, query: str, cursor: str | None, limit: int, argument: object
) -> tuple[list[Record], str | None]:
    """Gives the query's first rows among the assets that follow the cursor, and the cursor that follows them."""
    after = min(max(read_cursor(cursor, int), 0), _MAX_ID) if cursor else 0
    ids = await connection.fetchval(_SQL["next_assets"], after, _ASSETS_SCANNED)
    rows = await connection.fetch(_SQL[query], ids, limit + 1, argument)
    if len(rows) > limit:
        return rows[:limit], write_cursor(rows[limit - 1]["id"])
    return rows, write_cursor(ids[-1]) if len(ids) == _ASSETS_SCANNED else None


def _asset(row: Record) -> Asset:
    return Asset(row["id"], row["fqn"], row["kind"], row["service"])
