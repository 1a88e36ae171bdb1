"""Keeps a row for each variant, with the times of its first and last run, and the flows that its reports give."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from asyncpg import Record

from lineway.base.times import EARLIEST
from lineway.binder.admission import Admission, Candidate
from lineway.binder.changes import Changes
from lineway.binder.pieces import Piece
from lineway.binder.placed_names import PlacedNames, add_pipelines, placed_names
from lineway.binder.ruling import AppliedRules
from lineway.binder.uses import Reported, drop_uses, store_uses
from lineway.rules.lineage.evidence import Report
from lineway.rules.lineage.facts import NOTHING
from lineway.rules.lineage.flows import column_maps_of
from lineway.rules.naming.pipeline_rules import PipelineRules
from lineway.store.contents import load_contents
from lineway.store.database import load_queries
from lineway.store.history import Unit
from lineway.store.placements import load_placements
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
    placement: int | None
    unruled: int | None


async def refresh_variants(piece: Piece, changes: Changes, applied: AppliedRules) -> None:
    """Notes in `changes` the units that this bears on. What the piece cannot take on now is queued again."""
    connection, since, stale = piece.connection, piece.dated_ids(Kind.VARIANT), piece.dated_ids(Kind.FLOW)
    if not since and not stale:
        return
    rows = await connection.fetch(_SQL["find"], ids := list(since.keys() | stale.keys()), [i in stale for i in ids])
    await _look_again_later(piece, since.keys() - {row["id"] for row in rows})
    admission, names = Admission(piece, (_candidate(row, since, stale) for row in rows)), {}
    reports = await _weigh(piece, admission)
    if not all(each.stored for each in admission.candidates):
        names = await _name_new(piece, admission, reports, await applied.load(piece, rows[0]["settings_version"]))
    await changes.lock(connection, (each.pipeline or each.job for each in admission.candidates))
    admission.postpone_jobs(lambda each: (each.pipeline or each.job) not in changes.locked)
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
    reloaded = [each.id for each in candidates.values() if each.reports]
    arguments = changed.keys(), changed.values(), ran, reloaded, [candidates[each].job for each in changed]
    for row in await connection.fetch(_SQL["refresh"], *arguments) if changed else ():
        outcome, variant = row["outcome"], candidates.get(row["id"])
        if outcome == "unit" or variant is None:
            changes.note(Unit(row["target"], row["pipeline"]), row["since"])
        elif outcome == "gone":
            gone.append(variant.id)
            emptied_pipelines.add(row["pipeline"])
        elif outcome == "new" and variant.stored:  # Another binder has dropped it since it was looked up.
            piece.later(Kind.VARIANT, {variant.id: variant.since or EARLIEST})
        elif variant.reports:
            first_seen[variant.id] = EARLIEST if variant.set_aside else row["first_seen"]
            if outcome == "new":
                new.append(_variant(variant, names[variant.id], [reports[each] for each in variant.reports], row))

    await add_pipelines(connection, (names[each.id] for each in new))
    await insert(connection, "variant", new)
    piece.later(Kind.RULED, {each.id for each in candidates.values() if each.moving}.difference(gone), bulk=True)
    if gone:
        await drop_uses(connection, gone)
        await connection.execute("DELETE FROM variant WHERE id = ANY ($1)", gone)
        await connection.execute(_SQL["drop_empty_pipelines"], emptied_pipelines)
    if retried := [each for each in first_seen if candidates[each].set_aside]:
        await connection.execute("UPDATE variant SET set_aside = false WHERE id = ANY ($1)", retried)
    await store_uses(piece, reported, [(candidates[each], time) for each, time in first_seen.items()], changes)


async def _look_again_later(piece: Piece, without_runs: set[int]) -> None:
    """Another binder may have seen a run that has since left its variant, and be about to add that variant."""
    if without_runs:
        piece.later(Kind.VARIANT, await piece.connection.fetchval(_SQL["being_added"], without_runs))


def _candidate(row: Record, since: Mapping[int, datetime], stale: Mapping[int, object]) -> Candidate:
    findings = row["findings_bytes"] or 0
    return Candidate(
        row["id"],
        row["job"],
        row["pipeline"],
        row["stored"],
        since.get(row["id"]),
        row["id"] in stale,
        row["set_aside"],
        row["reports"],
        _VARIANT_WEIGHT + _WEIGHT_OF_A_REPORTS_BYTE * row["bytes"] + findings // 2 if row["reports"] else 0,
        row["placement"],
        row["moving"],
    )


async def _weigh(piece: Piece, admission: Admission) -> dict[int, Report]:
    """Weighs each variant before it loads more of it, and returns the reports that it loaded."""
    connection = piece.connection
    admission.keep_within_budget()
    reports = await load_contents(connection, {r for each in admission.candidates for r in each.reports or ()}, Report)
    maps = {each.id: column_maps_of(reports[r] for r in each.reports) for each in admission.candidates if each.reports}
    if wanted := set[int]().union(*maps.values()):
        sizes = {row["id"]: row["bytes"] for row in await connection.fetch(_SQL["sizes"], wanted)}
        for each in admission.candidates:
            each.weight += sum(sizes[column_map] for column_map in maps.get(each.id, ()))
        admission.keep_within_budget()
    return reports


async def _name_new(
    piece: Piece, admission: Admission, reports: Mapping[int, Report], rules: PipelineRules
) -> dict[int, PlacedNames]:
    """Names the new variants. Those that a rule puts elsewhere are never added, and their runs are moved instead."""
    new = [each for each in admission.candidates if each.reports and not each.stored]
    placements = await load_placements(piece.connection, {each.placement for each in new if each.placement})
    names = {}
    for each in new:
        own = placed_names([reports[r] for r in each.reports or ()], placements.get(each.placement or NOTHING))
        names[each.id], each.job, each.pipeline = own, own.job, own.pipeline
    if misplaced := {variant for variant, own in names.items() if not own.follow(rules)}:
        admission.candidates = [each for each in admission.candidates if each.id not in misplaced]
        piece.later(Kind.RULED, misplaced)
    return names


def _variant(candidate: Candidate, names: PlacedNames, reports: Sequence[Report], times: Record) -> Variant:
    return Variant(
        candidate.id,
        names.job,
        names.pipeline,
        times["first_seen"],
        times["last_seen"],
        names.namespace,
        names.job_name,
        max(each.job_type for each in reports),
        max(each.engine for each in reports),
        candidate.reports or [],
        candidate.placement,
        names.unruled,
    )
