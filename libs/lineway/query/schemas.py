"""How an asset's columns have changed. Producers describe one table differently, and that is no change."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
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
_TYPE = re.compile(r"([\w ]*?) ?(\([\d, ]+\))?")
# What Spark calls a type, and what the databases that it reads do.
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


class _Report(NamedTuple):
    first_seen: datetime
    last_seen: datetime
    content: int
    profile: Profile


async def schema_history(connection: Connection, asset: Asset, page: Page) -> SchemaHistory:
    reports = await _reports(connection, [asset.id])
    timelines = await _timelines(connection, reports)
    shown, cursor = page.cut(_versions(timelines.get(asset.id, ()))[::-1])
    return SchemaHistory(list(shown), cursor)


async def schema_changes(connection: Connection, period: Period, limit: int, cursor: str | None) -> SchemaChanges:
    start, end, _, among = period
    after = read_cursor(cursor, tuple[int, int]) if cursor else (0, -1)
    if among is None:
        among = {row[0] for row in await connection.fetch(_SQL["described_anew"], start, end)}
    candidates = sorted(asset for asset in among if asset >= after[0])
    found: list[tuple[tuple[int, int], SchemaChange]] = []
    for offset in range(0, len(candidates), _ASSETS_AT_ONCE):
        reports = await _reports(connection, candidates[offset : offset + _ASSETS_AT_ONCE])
        for asset, timeline in sorted((await _timelines(connection, reports)).items()):
            numbered = (((asset, n), change) for n, change in enumerate(_changes(reports[asset], timeline)))
            found += [(key, change) for key, change in numbered if key > after and start < change.at <= end]
        if len(found) > limit:
            break
    shown, next_cursor = cut(found, limit, lambda each: each[0])
    assets = await load_assets(connection, {asset for (asset, _), _ in shown})
    for (asset, _), change in shown:
        change.fqn = assets[asset].fqn if asset in assets else ""
    return SchemaChanges([change for _, change in shown if change.fqn], next_cursor)


def nested(columns: Sequence[Column]) -> list[SchemaColumn]:
    """A name may hold a dot without being nested."""
    schema: list[SchemaColumn] = []
    parents: list[str] = []
    for column in columns:
        while parents and not column.name.startswith(parents[-1]):
            parents.pop()
        schema.append(SchemaColumn(column.name, column.type, column.description, len(parents)))
        parents.append(f"{column.name}.")
    return schema


async def _reports(connection: Connection, assets: Collection[int]) -> dict[int, list[_Report]]:
    reports = defaultdict(list)
    for asset, first_seen, last_seen, content, body in await connection.fetch(_SQL["profiles"], assets):
        reports[asset].append(_Report(first_seen, last_seen, content, decode(body, Profile)))
    return reports


async def _timelines(connection: Connection, reports: Mapping[int, list[_Report]]) -> dict[int, list[_Report]]:
    """Each schema from when it first appeared; and, if an earlier one was reported in the end, that one again.

    Only the first and last report of a schema is stored, so its return is dated by the first run after the others.
    """
    timelines, returned, others_ended = {}, {}, {}
    for asset, described in reports.items():
        schemas = (
            [report for report in described if is_complete(report.profile)]
            or [report for report in described if report.profile.mapped_columns]
            or [report for report in described if report.profile.columns]
        )
        timeline = timelines[asset] = sorted(schemas, key=lambda report: report[:3])
        if schemas and (current := max(schemas, key=lambda report: report[1:3])) is not timeline[-1]:
            returned[asset] = current
            others_ended[asset] = max(report.last_seen for report in schemas if report is not current)
    if returned:
        for asset, began in await connection.fetch(_SQL["next_runs"], list(returned), list(others_ended.values())):
            last_seen = returned[asset].last_seen
            timelines[asset].append(returned[asset]._replace(first_seen=min(began or last_seen, last_seen)))
    return timelines


def _changes(reports: Sequence[_Report], timeline: Sequence[_Report]) -> Iterator[SchemaChange]:
    for version in _versions(timeline)[1:]:
        yield SchemaChange("", version.first_seen, False, version.added, version.removed, version.retyped)
    lives = [report for report in reports if report.profile.dropped is not None]
    if lives and (last := max(lives, key=lambda report: report[1:3])).profile.dropped:
        yield SchemaChange("", last.last_seen, True, [], [], [])


def _versions(timeline: Sequence[_Report]) -> list[SchemaVersion]:
    versions: list[SchemaVersion] = []
    for report in timeline:
        columns = nested(known_columns([report.profile]))
        added, removed, retyped = _difference(versions[-1].columns, columns) if versions else ([], [], [])
        if added or removed or retyped or not versions:
            versions.append(SchemaVersion(report.first_seen, report.last_seen, columns, added, removed, retyped))
        elif report.last_seen >= versions[-1].last_seen:
            versions[-1].last_seen, versions[-1].columns = report.last_seen, columns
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
