"""Keeps a row for each variant, with the times of its first and last run, and the flows that its reports give."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from lineway.base.times import EARLIEST
from lineway.binder.admission import Admission, Candidate
from lineway.binder.changes import Changes
from lineway.binder.pieces import Piece
from lineway.binder.uses import Reported, drop_uses, store_uses
from lineway.rules.lineage.evidence import Report
from lineway.rules.lineage.flows import column_maps_of
from lineway.rules.naming.ids import fqn_key, job_id
from lineway.rules.naming.pipelines import PipelineCandidate, pipeline_label
from lineway.store.contents import load_contents
from lineway.store.database import Connection, load_queries
from lineway.store.history import Unit
from lineway.store.rows import insert
from lineway.store.work import Kind

_SQL = load_queries(__file__)
_VARIANT_WEIGHT = 1000
_WEIGHT_OF_A_REPORTS_BYTE = 8  # Twenty bytes of a report name a dataset, which costs a lookup and a row.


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


async def refresh_variants(piece: Piece, changes: Changes) -> None:
    """Notes in `changes` the units that this bears on. What the piece cannot take on now is queued again."""
    connection, since, stale = piece.connection, piece.dated_ids(Kind.VARIANT), piece.dated_ids(Kind.FLOW)
    if not since and not stale:
        return
    admission = Admission(piece, await _find(connection, since, stale))
    reports = await _admit(piece, admission, changes)
    reported = await Reported.load(
        piece, {each.id: each.reports for each in admission.candidates if each.reports}, reports
    )
    if unbound := reported.unbound():
        await admission.postpone_until_bound(unbound)
    candidates = {each.id: each for each in admission.candidates}

    new, gone, emptied_pipelines = [], [], set()
    first_seen: dict[int, datetime] = {}
    changed = {each.id: each.since or EARLIEST for each in candidates.values() if each.since or each.reports}
    ran = [candidates[each].since is not None for each in changed]
    arguments = changed.keys(), changed.values(), ran, [each.id for each in candidates.values() if each.reports]
    for row in await connection.fetch(_SQL["refresh"], *arguments) if changed else ():
        outcome, variant = row["outcome"], candidates.get(row["id"])
        if outcome == "unit" or variant is None:
            changes.note(Unit(row["target"], row["pipeline"]), row["since"])
        elif outcome == "gone":
            gone.append(variant.id)
            emptied_pipelines.add(row["pipeline"])
        elif outcome == "new" and not variant.reports:  # Another binder has dropped it since it was looked up.
            piece.later(Kind.VARIANT, {variant.id: variant.since})
        elif variant.reports:
            first_seen[variant.id] = EARLIEST if variant.set_aside else row["first_seen"]
            if outcome == "new":
                new.append(
                    _variant(variant, [reports[each] for each in variant.reports], row["first_seen"], row["last_seen"])
                )

    await _add(connection, new, reports)
    if gone:
        await drop_uses(connection, gone)
        await connection.execute("DELETE FROM variant WHERE id = ANY ($1)", gone)
        await connection.execute(_SQL["drop_empty_pipelines"], emptied_pipelines)
    if retried := [each for each in first_seen if candidates[each].set_aside]:
        await connection.execute("UPDATE variant SET set_aside = false WHERE id = ANY ($1)", retried)
    await store_uses(piece, reported, [(candidates[each], time) for each, time in first_seen.items()], changes)


async def _find(connection: Connection, since: Mapping[int, datetime], stale: Mapping[int, object]) -> list[Candidate]:
    ids = list(since.keys() | stale.keys())
    return [
        Candidate(
            row["id"],
            row["job"],
            row["pipeline"],
            row["stored"],
            since.get(row["id"]),
            row["id"] in stale,
            row["set_aside"],
            row["reports"],
            _VARIANT_WEIGHT + _WEIGHT_OF_A_REPORTS_BYTE * row["bytes"] if row["reports"] else 0,
        )
        for row in await connection.fetch(_SQL["find"], ids, [each in stale for each in ids])
    ]


async def _admit(piece: Piece, admission: Admission, changes: Changes) -> dict[int, Report]:
    """Weighs each variant before it loads more of it, locks the pipelines, and returns the reports that it loaded."""
    connection = piece.connection
    admission.keep_within_budget()
    reports = await load_contents(connection, {r for each in admission.candidates for r in each.reports or ()}, Report)
    maps = {each.id: column_maps_of(reports[r] for r in each.reports) for each in admission.candidates if each.reports}
    if wanted := set[int]().union(*maps.values()):
        sizes = {row["id"]: row["bytes"] for row in await connection.fetch(_SQL["sizes"], wanted)}
        for each in admission.candidates:
            each.weight += sum(sizes[column_map] for column_map in maps.get(each.id, ()))
        admission.keep_within_budget()
    for each in admission.candidates:
        if each.reports and not each.stored and (pipeline := _pipeline([reports[r] for r in each.reports])):
            each.pipeline = pipeline.id
    await changes.lock(connection, (each.pipeline or each.job for each in admission.candidates))
    admission.postpone_jobs(lambda each: (each.pipeline or each.job) not in changes.locked)
    return reports


def _pipeline(reports: Sequence[Report]) -> PipelineCandidate | None:
    """The strongest candidate wins, as it does in the run's row."""
    return max((each.pipeline for each in reports if each.pipeline), key=lambda each: each.strength, default=None)


def _variant(candidate: Candidate, reports: Sequence[Report], first_seen: datetime, last_seen: datetime) -> Variant:
    named = reports[0] if len(reports) == 1 else max(reports, key=lambda each: job_id(each.namespace, each.job_name))
    return Variant(
        candidate.id,
        candidate.job,
        candidate.pipeline,
        first_seen,
        last_seen,
        named.namespace,
        named.job_name,
        max(each.job_type for each in reports),
        max(each.engine for each in reports),
        candidate.reports or [],
    )


async def _add(connection: Connection, variants: list[Variant], reports: Mapping[int, Report]) -> None:
    pipelines = {}
    for variant in variants:
        if variant.pipeline not in pipelines and (named := _pipeline([reports[each] for each in variant.reports])):
            label = pipeline_label(named.namespace, named.name)
            pipelines[variant.pipeline] = (variant.pipeline, fqn_key(label), named.namespace, named.name, label)
    if pipelines:
        await connection.execute(_SQL["add_pipelines"], list(pipelines.values()))
    await insert(connection, "variant", variants)
