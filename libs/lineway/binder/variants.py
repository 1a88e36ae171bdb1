"""Keeps a row for each variant: the runs that reported the same."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from lineway.binder.changes import Changes
from lineway.rules.lineage.evidence import Report
from lineway.rules.naming.ids import fqn_key, job_id
from lineway.rules.naming.pipelines import pipeline_label
from lineway.store.contents import load_contents
from lineway.store.database import Connection, load_queries
from lineway.store.history import Unit
from lineway.store.rows import insert
from lineway.store.work import ANY_TIME, Work

_SQL = load_queries(__file__)


class Variant(NamedTuple):
    id: int
    job: int
    pipeline: int | None
    first_seen: datetime
    last_seen: datetime
    namespace: str
    job_name: str
    job_type: str
    engine: str
    reports: list[int]


@dataclass
class Refreshed:
    new: list[Variant] = field(default_factory=list)
    gone: set[int] = field(default_factory=set)
    reports: dict[int, Report] = field(default_factory=dict)  # those of `new`


async def refresh_variants(connection: Connection, work: Work, changes: Changes) -> Refreshed:
    """Also moves the times of edges that are one variant's alone, which is all that most runs change."""
    refreshed = Refreshed()
    if not work.variants:
        return refreshed
    fresh, left_pipelines = [], set()
    ids = sorted(work.variants)
    for outcome, variant, job, since, target, pipeline, first_seen, last_seen, reports in await connection.fetch(
        _SQL["refresh"], ids, [work.since.get(each, ANY_TIME) for each in ids]
    ):
        changes.note(job, since)
        if outcome == "new":
            fresh.append((variant, first_seen, last_seen, reports))
        elif outcome == "gone":
            refreshed.gone.add(variant)
            left_pipelines.add(pipeline)
        elif outcome == "retimed":
            changes.variants[Unit(target, pipeline)].add(variant)
        else:
            changes.contests[Unit(target, pipeline)].add(job)
    if fresh:
        refreshed.reports = await load_contents(connection, {report for *_, ids in fresh for report in ids}, Report)
        refreshed.new = await _add(connection, fresh, refreshed.reports)
    if refreshed.gone:
        await connection.execute("DELETE FROM variant WHERE id = ANY ($1)", refreshed.gone)
        await connection.execute(_SQL["drop_empty_pipelines"], left_pipelines)
    return refreshed


async def _add(
    connection: Connection, fresh: list[tuple[int, datetime, datetime, list[int]]], known: dict[int, Report]
) -> list[Variant]:
    variants, pipelines = [], {}
    for variant, first_seen, last_seen, report_ids in fresh:
        reports = [known[report] for report in report_ids]
        # The same choices as the run's row has made, by taking the greatest.
        job, namespace, name = max(
            (job_id(each.namespace, each.job_name), each.namespace, each.job_name) for each in reports
        )
        claim = max(
            (each.pipeline for each in reports if each.pipeline), key=lambda claim: claim.strength, default=None
        )
        pipeline = claim.id if claim else None
        if claim and pipeline not in pipelines:
            label = pipeline_label(claim.namespace, claim.name)
            pipelines[pipeline] = (pipeline, fqn_key(label), claim.namespace, claim.name, label)
        job_type, engine = max(each.job_type for each in reports), max(each.engine for each in reports)
        variants.append(
            Variant(variant, job, pipeline, first_seen, last_seen, namespace, name, job_type, engine, report_ids)
        )
    if pipelines:
        await connection.execute(_SQL["add_pipelines"], list(pipelines.values()))
    await insert(connection, "variant", variants, Variant._fields)
    return variants


async def stored_variants(connection: Connection, ids: Collection[int]) -> list[Variant]:
    return [Variant(*row) for row in await connection.fetch(_SQL["variants"], ids)] if ids else []
