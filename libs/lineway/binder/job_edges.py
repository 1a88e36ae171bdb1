"""Keeps the job edges of units with a long or wide history, so that a run need revise only those that it bears on."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import NamedTuple

from asyncpg import Record

from lineway.base.times import LATEST
from lineway.rules.lineage.derivation import Derivation, JobSource
from lineway.rules.lineage.edges import Edge, shape_of
from lineway.rules.lineage.evidence import decode, encode
from lineway.rules.lineage.job_edges import JobEdge
from lineway.rules.lineage.sightings import Sightings, Write
from lineway.rules.naming.ids import name_id
from lineway.store.database import Connection, load_queries
from lineway.store.history import Unit
from lineway.store.rows import arrays

# A history beyond either of these would cost more to derive again on each run than its job edges cost to keep.
MAX_PLAIN_WRITES = 12
MAX_PLAIN_INPUTS = 256
_SQL = load_queries(__file__)


class JobEdgeRow(NamedTuple):
    id: int
    edge: int
    unit: int
    job: int
    shape: int
    first_seen: datetime
    last_seen: datetime
    variant: int
    latest_date: datetime
    unreplaced_since: datetime | None
    body: bytes


def is_worth_keeping(history: Sightings) -> bool:
    return history.writes > MAX_PLAIN_WRITES or (history.writes > 1 and history.inputs > MAX_PLAIN_INPUTS)


def job_edge_rows(unit: Unit, derivation: Derivation, edges: list[Edge], newest: Write) -> list[JobEdgeRow]:
    """`edges` are the derivation's job edges as `edge_of_job` gives them."""
    key = name_id(*unit)
    return [
        JobEdgeRow(
            name_id(key, edge.source, job_edge.job),
            name_id(key, edge.source),
            key,
            job_edge.job,
            name_id(*shape_of(edge)),
            edge.first_seen,
            LATEST if edge.variant == newest.variant else edge.last_seen,
            edge.variant,
            job_edge.latest_date(newest.variant),
            min(job_edge.unreplaced_since(newest.variant), default=None),
            encode(job_edge),
        )
        for job_edge, edge in zip(derivation.job_edges, edges, strict=True)
    ]


async def load_job_edges(
    connection: Connection, derivations: Mapping[Unit, Derivation]
) -> dict[Unit, dict[JobSource, JobEdge]]:
    """Loads what `Derivation.revise` asks for, for each of the derivations that is a revision."""
    revisions = {name_id(*unit): (unit, each) for unit, each in derivations.items() if each.newest_before}
    if not revisions:
        return {}
    replacing = [
        (key, job, write.variant, each.since)
        for key, (_, each) in revisions.items()
        for job, seen in each.sightings.jobs.items()
        for write in seen.replacing
    ]
    rows = await connection.fetch(
        _SQL["recently_dated"], revisions.keys(), [each.since for _, each in revisions.values()]
    )
    rows += await connection.fetch(_SQL["touched"], _touched_ids(derivations))
    rows += await connection.fetch(_SQL["replaceable"], *arrays(replacing)) if replacing else ()
    stored: dict[Unit, dict[JobSource, JobEdge]] = defaultdict(dict)
    for row in rows:
        unit, derivation = revisions[row["unit"]]
        edge = _decoded(row, derivation.newest_before)
        stored[unit][edge.job, edge.input.source] = edge
    return stored


async def drop_job_edges(connection: Connection, derivations: Mapping[Unit, Derivation]) -> None:
    """Deletes those that a revision has touched, and all those of a unit that was derived whole."""
    if whole := [name_id(*unit) for unit, each in derivations.items() if not each.newest_before]:
        await connection.execute("DELETE FROM job_edge WHERE unit = ANY ($1)", whole)
    if touched := _touched_ids(derivations):
        await connection.execute("DELETE FROM job_edge WHERE id = ANY ($1)", touched)


def _touched_ids(derivations: Mapping[Unit, Derivation]) -> list[int]:
    revisions = ((name_id(*unit), each) for unit, each in derivations.items() if each.newest_before)
    return [name_id(key, source, job) for key, each in revisions for job, source in each.touched]


async def other_jobs_edges(
    connection: Connection, sources: Mapping[Unit, Collection[int]], newest: Mapping[Unit, Write | None]
) -> dict[Unit, list[JobEdge]]:
    """Loads those stored edges from these sources that `merge_by_source` needs, however many jobs have one."""
    units = {name_id(*unit): unit for unit in sources}
    wanted = [name_id(key, source) for key, unit in units.items() for source in sources[unit]]
    found: dict[Unit, list[JobEdge]] = defaultdict(list)
    for row in await connection.fetch(_SQL["outermost"], wanted) if wanted else ():
        found[units[row["unit"]]].append(_decoded(row, newest[units[row["unit"]]]))
    return found


def _decoded(row: Record, newest: Write | None) -> JobEdge:
    edge = decode(row["body"], JobEdge)
    if newest and row["last_seen"] == LATEST:
        edge.last_seen, edge.variant = newest.last_seen, newest.variant
    return edge
