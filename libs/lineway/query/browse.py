"""Lists assets as a tree: services, databases and schemas, or buckets and folders.

The tree is not stored. It is read from an index of names, so it shows just the assets that the caller may see.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Literal, NamedTuple

from asyncpg import Record

from lineway.base.errors import LinewayError, NotFoundError
from lineway.query.lookup import find_asset
from lineway.query.paging import cut, read_cursor
from lineway.query.replies import AssetKind, Next, Reply, note
from lineway.query.sql_parts import load_composed
from lineway.query.tag_origins import load_tag_rules, own_tags_of
from lineway.rules.naming.fqn import split
from lineway.rules.naming.ids import storable
from lineway.store import asset_states
from lineway.store.database import Connection

MOST_COUNTED = 20_000  # The groups of a page share this equally.
_SQL = load_composed(__file__)
# A key begins with one of these, which also separates its parts: see `browse_key` in 0021_browsing.sql.
_DOTTED, _PATH = ".", "/"
_DOTTED_GROUP, _BUCKET, _FOLDER = r'^(?:"(?:[^"]|"")*"|[^."]*)\.', r"^[^/]*/+[^/]+/", r"^[^/]*/"

GroupKind = Literal["service", "database", "schema", "folder"]
_LEVELS: dict[int, GroupKind] = {1: "service", 2: "database", 3: "schema"}


class Child(Reply):
    name: str
    fqn: Annotated[str, note("Pass a group's as `under`. A folder's ends in a slash.")]
    kind: Literal[GroupKind, AssetKind]
    assets: Annotated[int | None, note("How many assets a group holds, at any depth. Null for an asset.")]
    troubled: Annotated[int | None, note("How many of those had trouble of their own when the watcher last looked.")]
    more_assets: Annotated[bool, note("The group holds more assets than were counted.")]
    owners: list[str]
    tags: Annotated[list[str], note("An asset's own tags and those of its columns, without inherited ones.")]
    state: Annotated[str | None, note("`ok`, or an asset's own trouble. `/diagnosis` also looks upstream.")]
    last_write: datetime | None


class Children(Reply):
    children: list[Child]
    next: Next


class _Found(NamedTuple):
    prefix: str  # All keys of the listing begin with this.
    row: Record


async def browse(connection: Connection, under: str, limit: int, cursor: str | None, now: datetime) -> Children:
    """An asset has no children. Any other name that has none is unknown."""
    after = read_cursor(cursor, tuple[str, int]) if cursor else ("", 0)
    if storable(after[0]) != after[0] or abs(after[1]) >= 2**63:
        raise LinewayError("cursor: not the `next` of a reply from this route")
    found: list[_Found] = []
    for prefix in _prefixes(under):
        pattern = _DOTTED_GROUP if prefix[0] == _DOTTED else _BUCKET if prefix == _PATH else _FOLDER
        start = max(after, (prefix, 0))
        rows = await connection.fetch(_SQL["children"], prefix, *start, pattern, limit + 1 - len(found))
        found += [_Found(prefix, row) for row in rows]
    if under and not found and not cursor:
        with suppress(NotFoundError):
            await find_asset(connection, under)
            return Children([], None)
        raise NotFoundError(f"No service, database, schema or folder is named {under!r}")
    page, next_cursor = cut(found, limit, lambda each: (each.row["after_key"], each.row["after_id"]))
    groups = iter(await _groups(connection, [each for each in page if each.row["part"]]))
    assets = iter(await _assets(connection, [each for each in page if not each.row["part"]], now))
    return Children([next(groups if each.row["part"] else assets) for each in page], next_cursor)


def _prefixes(under: str) -> tuple[str, str]:
    """Gives the starts of the keys that lie under a name, in their order: as a dotted name, and as a folder."""
    return (f"{_DOTTED}{under}.", f"{_PATH}{under.removesuffix('/')}/") if under else (_DOTTED, _PATH)


async def _groups(connection: Connection, found: Sequence[_Found]) -> list[Child]:
    if not found:
        return []
    most = MOST_COUNTED // len(found)
    firsts, pasts = [prefix + row["part"] for prefix, row in found], [row["after_key"] for _, row in found]
    groups = []
    for (prefix, row), counts in zip(
        found, await connection.fetch(_SQL["counts"], firsts, pasts, most + 1), strict=True
    ):
        fqn, name = prefix[1:] + row["part"], row["part"][:-1]
        kind: GroupKind = "folder"
        if prefix[0] == _DOTTED:
            parts = split(fqn := fqn[:-1])
            name, kind = parts[-1], _LEVELS.get(len(parts), "schema")
        assets, troubled = min(counts["assets"], most), min(counts["troubled"], most)
        groups.append(Child(name, fqn, kind, assets, troubled, counts["assets"] > most, [], [], None, None))
    return groups


async def _assets(connection: Connection, found: Sequence[_Found], now: datetime) -> list[Child]:
    if not found:
        return []
    ids = [row["id"] for _, row in found]
    owners = await asset_states.load_owners(connection, ids)
    assessments = await asset_states.current_assessments(connection, ids, now)
    tags: dict[int, set[str]] = defaultdict(set)
    async for asset, own in own_tags_of(connection, ids, await load_tag_rules(connection)):
        tags[asset].add(own.tag)
    assets = []
    for prefix, row in found:
        asset, rest = row["id"], row["fqn"][len(prefix) - 1 :]
        name = ".".join(split(rest)) if prefix[0] == _DOTTED else rest
        state, last_write = assessments[asset].state, assessments[asset].last_write
        assets.append(
            Child(
                name, row["fqn"], row["kind"], None, None, False, owners[asset], sorted(tags[asset]), state, last_write
            )
        )
    return assets
