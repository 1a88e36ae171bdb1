"""Follows the changes to one table through the graph, except into consumers that the same change mends."""

from collections.abc import Hashable, Mapping
from datetime import timedelta

from lineway.admin.check import blind_spots
from lineway.admin.check.tables import Table
from lineway.base.errors import NotFoundError
from lineway.query.check_replies import ChangedTable
from lineway.query.column_names import find_column
from lineway.query.edges import Edge, View
from lineway.query.impact import impact
from lineway.query.lookup import load_assets
from lineway.query.paging import Page
from lineway.query.proposals import Proposal
from lineway.query.replies import BlindSpot
from lineway.query.walk import Effect, Reach
from lineway.rules.check.results import REMOVALS
from lineway.rules.lineage.columns import overlap
from lineway.store.database import Connection

_ANY_DEPTH = 10_000


async def add_reach(
    connection: Connection,
    view: View,
    table: Table,
    changed: Mapping[Hashable, Table],
    reply: ChangedTable,
    delay: timedelta,
) -> list[BlindSpot]:
    """Fills in the reply's assets, jobs and mended consumers, and returns the blind spots."""
    assert table.asset is not None
    asset, spots = (await load_assets(connection, [table.asset]))[table.asset], []
    starts: dict[str | None, Effect] = {}
    removed: dict[str | None, bool] = {}  # This says of each start whether it only goes.
    for change in (each for each in table.changes if each.kind != "added"):
        column = change.column
        if column is not None:
            try:
                column, known = await find_column(connection, asset, column)
            except NotFoundError:
                known = False
            spots += [] if known else [blind_spots.unknown_column(asset.fqn, column)]
        effect = Effect.POSSIBLE if change.kind in ("unknown", "moved") else Effect.DIRECT
        starts[column] = max(effect, starts.get(column, effect))
        removed[column] = removed.get(column, True) and change.kind in REMOVALS
    mended: dict[int, Table] = {}

    def mends(edge: Edge, reach: Reach) -> bool:
        consumer = changed.get(edge.target)
        if consumer is None or reach.asset != asset.id or not removed.get(reach.column) or _may_use(consumer, reach):
            return False
        if not all(row["defines"] for row in consumer.writers if row["pipeline"] == edge.pipeline_id):
            return False
        mended[edge.target] = consumer
        return True

    page = Page.of_edges(None, None)
    found = await impact(connection, view, asset, None, _ANY_DEPTH, page, delay, Proposal(starts, mends))
    reached = {each.fqn for each in found.assets}
    freed = [each for each in mended.values() if each.fqn not in reached]
    freed_jobs = {(row["namespace"], row["job_name"]) for each in freed for row in each.writers if row["defines"]}
    reply.assets, reply.mended = found.assets, sorted(each.label for each in freed)
    reply.jobs = [job for job in found.jobs if (job.namespace, job.name) not in freed_jobs or job.reads != [asset.fqn]]
    for consumer in changed.values():  # No stored edge shows a use that the change itself brings.
        if consumer is not table and consumer.fqn not in reached and (used := (consumer.uses or {}).get(asset.id)):
            gone = [column for column, goes in removed.items() if goes and (column is None or column in used)]
            spots += [blind_spots.still_used(asset.fqn, column, consumer.label) for column in gone]
    return spots + found.blind_spots


def _may_use(consumer: Table, reach: Reach) -> bool:
    if consumer.uses is None:
        return True
    used = consumer.uses.get(reach.asset)
    if used is None or reach.column is None:
        return used is not None
    return any(each is None or overlap(each, reach.column) for each in used)
