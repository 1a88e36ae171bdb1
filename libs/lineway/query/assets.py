"""What is known of one asset, and of the edges between two."""

from collections.abc import Sequence
from datetime import datetime
from itertools import groupby
from typing import Any

import msgspec

from lineway.lineage.evidence import Column, Profile, decode
from lineway.query.edges import View, edges_between
from lineway.query.lookup import Asset
from lineway.query.paging import Page
from lineway.query.profiles import asset_profiles
from lineway.query.replies import (
    AssetDetail,
    EdgeDetail,
    EdgeDetails,
    Retyped,
    SchemaColumn,
    SchemaHistory,
    SchemaVersion,
    Spelling,
    Tag,
)
from lineway.query.runs import load_runs, newest_of_variants, sql_of_variants
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)
_MAX_ADDRESSES = 100


def described(profile: Profile) -> tuple[str | None, list[str], list[Tag]]:
    """Description, owners and tags."""
    tags = [Tag(tag.key, tag.value, tag.column) for tag in profile.tags or ()]
    return profile.description or None, profile.owners or [], tags


async def asset_detail(connection: Connection, asset: Asset) -> AssetDetail:
    profile = (await asset_profiles(connection, [asset.id])).get(asset.id, Profile())
    rows = await connection.fetch(_SQL["addresses"], asset.id)
    in_events = [row for row in rows if not row["registered"]]
    return AssetDetail(
        asset.fqn,
        asset.kind,
        asset.service,
        *described(profile),
        _schema(profile.columns or [Column(name) for name in profile.mapped_columns or ()]),
        bool(profile.dropped),
        any(row["registered"] and row["last_seen"] for row in rows),
        min(filter(None, (row["first_seen"] for row in in_events)), default=None),
        max(filter(None, (row["last_seen"] for row in in_events)), default=None),
        [Spelling(*names) for names in dict.fromkeys((row[0], row[1]) for row in in_events)][:_MAX_ADDRESSES],
    )


async def schema_history(connection: Connection, asset: Asset, page: Page) -> SchemaHistory:
    """Only the first and last report of each schema is stored, so one that comes and goes often shows twice."""
    reports: list[tuple[datetime, datetime, int, list[Column]]] = []
    for first_seen, last_seen, profile, body in await connection.fetch(_SQL["profiles"], asset.id):
        if (columns := decode(body, Profile).columns) is not None:
            reports.append((first_seen, last_seen, profile, columns))
    # Each schema from when it first appeared; and, if another was reported in the end, that one again.
    timeline = sorted(reports, key=lambda report: report[:3])
    if reports and (current := max(reports, key=lambda report: report[1:3])) is not timeline[-1]:
        timeline.append((current[1], *current[1:]))

    versions: list[SchemaVersion] = []
    before: dict[str, str | None] = {}
    for shape, same in groupby(timeline, lambda report: {column.name: column.type for column in report[3]}):
        spans = list(same)
        newest = max(spans, key=lambda report: report[1:3])
        retyped = [Retyped(name, before[name], now) for name, now in shape.items() if before.get(name, now) != now]
        added = [name for name in shape if name not in before] if versions else []
        removed = [name for name in before if name not in shape]
        versions.append(SchemaVersion(spans[0][0], newest[1], _schema(newest[3]), added, removed, retyped))
        before = shape
    shown, cursor = page.cut(versions[::-1])
    return SchemaHistory(list(shown), cursor)


async def edge_details(connection: Connection, source: Asset, target: Asset, page: Page) -> EdgeDetails:
    view = View(past=True, columns=True)
    edges, cursor = page.cut(await edges_between(connection, view, source.id, target.id))
    newest = await newest_of_variants(connection, {edge.variant for edge in edges})
    queries = await sql_of_variants(connection, newest.keys())
    runs = await load_runs(connection, [row["key"] for row in newest.values()])
    details = []
    for edge in edges:
        shown = view.show(edge, {source.id: source.fqn, target.id: target.fqn}, view.all_columns(edge))
        if variant := newest.get(edge.variant):
            behind: tuple[Any, ...] = (variant["job_name"], queries.get(edge.variant), runs.get(variant["key"]))
            details.append(EdgeDetail(*msgspec.structs.astuple(shown), *behind))
    return EdgeDetails(details, cursor)


def _schema(columns: Sequence[Column]) -> list[SchemaColumn]:
    """A name may hold a dot without being nested."""
    schema: list[SchemaColumn] = []
    parents: list[str] = []
    for column in columns:
        while parents and not column.name.startswith(parents[-1]):
            parents.pop()
        schema.append(SchemaColumn(column.name, column.type, column.description, len(parents)))
        parents.append(f"{column.name}.")
    return schema
