"""How an asset's columns have changed. Producers describe one table differently, and that is no change."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from lineway.query.changes import Period
from lineway.query.lookup import Asset, load_assets
from lineway.query.paging import Page, cut, read_cursor
from lineway.query.profiles import is_complete, known_columns
from lineway.query.replies import Retyped, SchemaChange, SchemaChanges, SchemaColumn, SchemaHistory, SchemaVersion
from lineway.rules.lineage.evidence import Column, Profile, decode
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)
_ASSETS_AT_ONCE = 500
_RECENCY = attrgetter("last_seen", "content")
_TYPE = re.compile(r"([\w ]*?) ?(\([\d, ]+\))?")
# Each group has Spark's name for a type first, and then the names that databases give it.
_SYNONYMS = {
    spelling: spellings[0]
    for spellings in (
        ("string", "text", "varchar", "character varying", "nvarchar", "varchar2", "char", "character", "bpchar"),
        ("integer", "int", "int4"),
        ("long", "bigint", "int8", "int64"),
        ("short", "smallint", "int2"),
        ("double", "double precision", "float8", "float64"),
        ("float", "real", "float4"),
        ("decimal", "numeric", "number"),
        ("boolean", "bool"),
        ("binary", "bytea", "bytes", "varbinary"),
        ("timestamp", "timestamptz", "datetime", "timestamp with time zone", "timestamp without time zone"),
    )
    for spelling in spellings
}


class _Observed(NamedTuple):
    first_seen: datetime
    last_seen: datetime
    content: int
    profile: Profile


async def schema_history(connection: Connection, asset: Asset, page: Page) -> SchemaHistory:
    observed = await _observations(connection, [asset.id])
    timelines = await _timelines(connection, observed)
    shown, cursor = page.cut(_versions(timelines.get(asset.id, ()))[::-1])
    return SchemaHistory(list(shown), cursor)


async def schema_changes(connection: Connection, period: Period, limit: int, cursor: str | None) -> SchemaChanges:
    start, end, _, among = period
    after = read_cursor(cursor, tuple[int, int]) if cursor else (0, -1)
    if among is None:
        among = {row["asset"] for row in await connection.fetch(_SQL["described_anew"], start, end)}
    candidates = sorted(asset for asset in among if asset >= after[0])
    found: list[tuple[tuple[int, int], SchemaChange]] = []
    for offset in range(0, len(candidates), _ASSETS_AT_ONCE):
        observed = await _observations(connection, candidates[offset : offset + _ASSETS_AT_ONCE])
        for asset, timeline in sorted((await _timelines(connection, observed)).items()):
            numbered = (((asset, n), change) for n, change in enumerate(_changes(observed[asset], timeline)))
            found += [(key, change) for key, change in numbered if key > after and start < change.at <= end]
        if len(found) > limit:
            break
    shown, next_cursor = cut(found, limit, lambda each: each[0])
    assets = await load_assets(connection, {asset for (asset, _), _ in shown})
    for (asset, _), change in shown:
        change.fqn = assets[asset].fqn
    return SchemaChanges([change for _, change in shown], next_cursor)


def nested(columns: Sequence[Column]) -> list[SchemaColumn]:
    """Gives each column its depth. A name with a dot is nested only if it follows its parent."""
    schema: list[SchemaColumn] = []
    parents: list[str] = []
    for column in columns:
        while parents and not column.name.startswith(parents[-1]):
            parents.pop()
        schema.append(SchemaColumn(column.name, column.type, column.description, len(parents)))
        parents.append(f"{column.name}.")
    return schema


async def _observations(connection: Connection, assets: Collection[int]) -> dict[int, list[_Observed]]:
    observed = defaultdict(list)
    for row in await connection.fetch(_SQL["profiles"], assets):
        profile = decode(row["body"], Profile)
        observed[row["asset"]].append(_Observed(row["first_seen"], row["last_seen"], row["content"], profile))
    return observed


async def _timelines(connection: Connection, observed: Mapping[int, list[_Observed]]) -> dict[int, list[_Observed]]:
    """Lists each asset's schemas as they first appeared. If it has gone back to an earlier one, that comes again last.

    Only the first and last time of a schema is stored, so its return is dated by the first run after the others.
    """
    timelines, returned, others_ended = {}, {}, {}
    for asset, described in observed.items():
        schemas = (
            [each for each in described if is_complete(each.profile)]
            or [each for each in described if each.profile.mapped_columns]
            or [each for each in described if each.profile.columns]
        )
        timeline = timelines[asset] = sorted(schemas, key=attrgetter("first_seen", "last_seen", "content"))
        if schemas and (current := max(schemas, key=_RECENCY)) is not timeline[-1]:
            returned[asset] = current
            others_ended[asset] = max(each.last_seen for each in schemas if each is not current)
    if returned:
        for row in await connection.fetch(_SQL["next_runs"], list(returned), list(others_ended.values())):
            schema = returned[row["asset"]]
            began = min(row["began"] or schema.last_seen, schema.last_seen)
            timelines[row["asset"]].append(schema._replace(first_seen=began))
    return timelines


def _changes(observed: Sequence[_Observed], timeline: Sequence[_Observed]) -> Iterator[SchemaChange]:
    for version in _versions(timeline)[1:]:
        yield SchemaChange("", version.first_seen, False, version.added, version.removed, version.retyped)
    lives = [each for each in observed if each.profile.dropped is not None]
    if lives and (last := max(lives, key=_RECENCY)).profile.dropped:
        yield SchemaChange("", last.last_seen, True, [], [], [])


def _versions(timeline: Sequence[_Observed]) -> list[SchemaVersion]:
    versions: list[SchemaVersion] = []
    for each in timeline:
        columns = nested(known_columns([each.profile]))
        added, removed, retyped = _difference(versions[-1].columns, columns) if versions else ([], [], [])
        if added or removed or retyped or not versions:
            versions.append(SchemaVersion(each.first_seen, each.last_seen, columns, added, removed, retyped))
        elif each.last_seen >= versions[-1].last_seen:
            versions[-1].last_seen, versions[-1].columns = each.last_seen, columns
    return versions


def _difference(old: Sequence[SchemaColumn], new: Sequence[SchemaColumn]) -> tuple[list[str], list[str], list[Retyped]]:
    before, after = ({column.name.lower(): column for column in columns} for columns in (old, new))
    return (
        [column.name for key, column in after.items() if key not in before],
        [column.name for key, column in before.items() if key not in after],
        [
            Retyped(column.name, before[key].type, column.type)
            for key, column in after.items()
            if key in before and not _same_type(before[key].type, column.type)
        ],
    )


def _same_type(one: str | None, other: str | None) -> bool:
    """A length or precision counts only where both give one."""
    if not one or not other or one.lower() == other.lower():
        return True
    ours, theirs = _TYPE.fullmatch(one.lower()[:100]), _TYPE.fullmatch(other.lower()[:100])
    if not ours or not theirs or _SYNONYMS.get(ours[1], ours[1]) != _SYNONYMS.get(theirs[1], theirs[1]):
        return False
    return not ours[2] or not theirs[2] or ours[2].replace(" ", "") == theirs[2].replace(" ", "")
