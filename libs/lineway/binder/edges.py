"""Stores what has been derived for some units: their edges, their newest writes, and what a later revision needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from lineway.binder.job_edges import JobEdgeRow, drop_job_edges, is_worth_keeping, job_edge_rows, other_jobs_edges
from lineway.binder.pieces import Piece
from lineway.rules.lineage.derivation import Derivation
from lineway.rules.lineage.edges import edge_of_job, merge_by_source
from lineway.rules.lineage.evidence import encode
from lineway.rules.lineage.job_edges import JobEdge
from lineway.rules.lineage.sightings import Write
from lineway.store.corrections import Corrections
from lineway.store.database import load_queries
from lineway.store.history import Unit, edges_of_jobs
from lineway.store.rows import arrays, insert

_SQL = load_queries(__file__)


class Derived(NamedTuple):
    unit: Unit
    derivation: Derivation
    has_rows: bool  # Something was stored for the unit before.


class EdgeRow(NamedTuple):
    target: int
    pipeline: int
    source: int
    first_seen: datetime
    last_seen: datetime | None  # None means that the unit's newest write shows the edge, and gives this value.
    superseded_at: datetime | None
    variant: int | None  # None has the same meaning here.
    coverage: int
    contested: bool
    waiting: bool
    suppressed: bool
    columns: bytes
    basis: int
    untraced: bytes


class UnitRow(NamedTuple):
    target: int
    pipeline: int
    variant: int
    last_seen: datetime
    job: int
    steady: bool
    flow: bytes | None


class ContestRow(NamedTuple):
    """Says that a run of this job which began by `last_seen` may change what the job has superseded in this unit."""

    target: int
    pipeline: int
    job: int
    last_seen: datetime


@dataclass
class _Rows:
    edges: list[EdgeRow] = field(default_factory=list)
    units: list[UnitRow] = field(default_factory=list)
    contests: list[ContestRow] = field(default_factory=list)
    job_edges: list[JobEdgeRow] = field(default_factory=list)


async def store_edges(piece: Piece, derived: list[Derived], corrections: Corrections) -> None:
    connection = piece.connection
    known = {each.unit: each.derivation for each in derived if each.has_rows}
    await drop_job_edges(connection, known)
    revised = {unit: {source for _, source in each.touched} for unit, each in known.items() if each.newest_before}
    others = await other_jobs_edges(connection, revised, {unit: known[unit].sightings.newest for unit in revised})
    rows = await piece.compute(lambda: _rows(derived, others, corrections))

    # `old` holds the edges that may exist and have been derived again, so those of them that `rows` lacks are gone.
    old = {(*unit, source) for unit, sources in revised.items() for source in sources}
    if whole := [unit for unit in known if unit not in revised]:
        for row in await connection.fetch(
            _SQL["clear_units"], *arrays(whole), [known[each].sightings.writes == 0 for each in whole]
        ):
            old.update((row["target"], row["pipeline"], source) for source in row["sources"])
    kept = [edge for edge in rows.edges if (edge.target, edge.pipeline, edge.source) in old]
    added = [edge for edge in rows.edges if (edge.target, edge.pipeline, edge.source) not in old]
    if gone := old.difference((edge.target, edge.pipeline, edge.source) for edge in kept):
        await connection.execute(_SQL["delete"], *arrays(gone))
    await insert(connection, "edge", added)
    await insert(connection, "job_edge", rows.job_edges)
    await insert(connection, "unit", [row for row in rows.units if (row.target, row.pipeline) not in known])
    if known or rows.contests:
        units = [row for row in rows.units if (row.target, row.pipeline) in known]
        await connection.execute(_SQL["upsert"], kept, units, rows.contests)
    if keeping := [(row.target, row.pipeline) for row in rows.units if row.flow]:
        await connection.execute(_SQL["date_writes"], *arrays(keeping))


def _rows(derived: list[Derived], others: Mapping[Unit, list[JobEdge]], corrections: Corrections) -> _Rows:
    rows = _Rows()
    for unit, derivation, _ in derived:
        if (newest := derivation.sightings.newest) is None:
            continue
        edges = edges_of_jobs(unit, derivation, corrections)
        keeps_job_edges = derivation.newest_before is not None or is_worth_keeping(derivation.sightings)
        if keeps_job_edges:
            rows.job_edges += job_edge_rows(unit, derivation, edges, newest)
        edges += [edge_of_job(each, corrections.retired_at(each.job, unit.pipeline)) for each in others.get(unit, ())]
        shown = {edge.source for edge in edges if edge.variant == newest.variant}
        rows.edges += [
            EdgeRow(
                unit.target,
                unit.pipeline,
                edge.source,
                edge.first_seen,
                None if edge.source in shown else edge.last_seen,
                edge.superseded_at,
                None if edge.variant == newest.variant else edge.variant,
                edge.tracing.coverage,
                edge.contested,
                edge.waiting,
                corrections.suppresses(edge.source, *unit),
                edge.columns,
                edge.tracing.basis,
                edge.tracing.untraced,
            )
            for edge in merge_by_source(edges)
        ]
        steady, flow = (False, encode(newest.flow)) if keeps_job_edges else (_is_steady(derivation, newest), None)
        rows.units.append(UnitRow(*unit, newest.variant, newest.last_seen, newest.job, steady, flow))
        rows.contests += [
            ContestRow(*unit, job, seen.span.last_seen)
            for job, seen in derivation.sightings.jobs.items()
            if seen.replacing and (seen.in_some_writes or keeps_job_edges)
        ]
    return rows


def _is_steady(derivation: Derivation, newest: Write) -> bool:
    """One more run of the newest write changes only times, unless it could replace something that still stands."""
    own = (edge for edge in derivation.job_edges if edge.job == newest.job)
    return not newest.flow.replaces or not any(any(edge.unreplaced_since(newest.variant)) for edge in own)
