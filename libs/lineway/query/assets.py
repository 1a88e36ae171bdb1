"""What is known of one asset, and of the edges between two."""

from datetime import datetime
from typing import Any

from msgspec.structs import asdict, replace

from lineway.query.edges import View, edges_between
from lineway.query.lookup import Asset
from lineway.query.paging import Page
from lineway.query.profiles import asset_profiles, link_of
from lineway.query.replies import AssetDetail, Spelling, Tag
from lineway.query.run_replies import EdgeDetail, EdgeDetails
from lineway.query.runs import load_runs, newest_of_variants, sql_of_variants
from lineway.query.schemas import columns_at, nested
from lineway.query.walk import Walk
from lineway.rules.lineage.descriptions import dropped_at, in_order, summary
from lineway.rules.lineage.evidence import Profile
from lineway.rules.lineage.tracing import decode_untraced
from lineway.store.database import Connection, load_queries
from lineway.store.descriptions import load_descriptions

_SQL = load_queries(__file__)
_MAX_ADDRESSES = 100


def described(profile: Profile) -> dict[str, Any]:
    """Gives the reply fields that assets, pipelines and jobs have in common."""
    tags = [Tag(tag.key, tag.value, tag.column) for tag in profile.tags or ()]
    return {
        "description": profile.description or None,
        "owners": profile.owners or [],
        "tags": tags,
        "source_code": profile.location or None,
        "url": link_of(profile),
    }


async def asset_detail(connection: Connection, asset: Asset, at: datetime | None = None) -> AssetDetail:
    profile = (
        await _profile_at(connection, asset, at) if at else (await asset_profiles(connection, [asset.id]))[asset.id]
    )
    rows = await connection.fetch(_SQL["addresses"], asset.id)
    in_events = [row for row in rows if not row["registered"]]
    spellings = dict.fromkeys((row["namespace"], row["name"]) for row in in_events)
    return AssetDetail.of(
        asset._asdict() | described(profile),
        columns=nested(profile.columns or ()),
        type=profile.type or None,
        storage=profile.storage or None,
        dropped=bool(profile.dropped),
        in_catalog=any(row["registered"] and row["last_seen"] for row in rows),
        first_seen=min(filter(None, (row["first_seen"] for row in in_events)), default=None),
        last_seen=max(filter(None, (row["last_seen"] for row in in_events)), default=None),
        addresses=[Spelling(namespace, name) for namespace, name in spellings][:_MAX_ADDRESSES],
    )


async def _profile_at(connection: Connection, asset: Asset, at: datetime) -> Profile:
    descriptions = (await load_descriptions(connection, [asset.id]))[asset.id]
    said, columns = in_order(descriptions, at), await columns_at(connection, asset, descriptions, at)
    return replace(summary(said), columns=columns, dropped=dropped_at(said) is not None)


async def edge_details(
    connection: Connection, source: Asset, target: Asset, page: Page, at: datetime | None = None
) -> EdgeDetails:
    view = View(at, past=True, columns=True)
    walked = Walk(connection, view, page)
    await walked.take(await edges_between(connection, view, source.id, target.id))
    steps, cursor = walked.page.cut(walked.steps)
    newest = await newest_of_variants(connection, {step.edge.variant for step in steps}, at)
    queries = await sql_of_variants(connection, newest.keys(), at)
    runs = await load_runs(connection, [row["key"] for row in newest.values()])
    details = []
    for step in steps:
        edge = step.edge
        shown = view.show(edge, {source.id: source.fqn, target.id: target.fqn}, step.columns)
        if variant := newest.get(edge.variant):
            sql, run = queries.get(edge.variant), runs.get(variant["key"])
            untraced = decode_untraced(edge.untraced)
            columns = None if untraced.unknown_columns else list(untraced.columns)
            details.append(
                EdgeDetail(**asdict(shown), job=variant["job_name"], sql=sql, run=run, untraced_columns=columns)
            )
    return EdgeDetails(details, cursor)
