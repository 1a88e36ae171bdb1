"""Loads what edges are derived from, as it stands now or stood at some past time."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from asyncpg import Record

from lineway.rules.lineage.edges import Edge, derive_edges, rivals
from lineway.rules.lineage.evidence import decode
from lineway.rules.lineage.flows import Flow
from lineway.rules.lineage.replacements import Completion, Write
from lineway.store.corrections import Corrections
from lineway.store.database import Connection, load_queries
from lineway.store.rows import arrays

_SQL = load_queries(__file__)
_END_OF_TIME = datetime.max.replace(tzinfo=UTC)


class Unit(NamedTuple):
    """The edges that are derived together: one pipeline's, into one asset."""

    target: int
    pipeline: int


class Derived(NamedTuple):
    edges: list[Edge]
    contests: dict[int, datetime]  # by job: when it was last seen


async def derive(
    connection: Connection, units: Collection[Unit], corrections: Corrections, at: datetime | None = None
) -> dict[Unit, Derived]:
    writes = await load_writes(connection, units, corrections, at)
    contests = {unit: rivals(found) for unit, found in writes.items()}
    completions = await load_completions(connection, (own for jobs in contests.values() for own in jobs.values()), at)
    return {
        unit: Derived(
            derive_edges(found, completions, corrections.retirements(unit.pipeline, found)),
            {job: own[-1].last_seen for job, own in contests[unit].items()},
        )
        for unit, found in writes.items()
    }


async def edges_at(connection: Connection, units: Collection[Unit], at: datetime) -> dict[Unit, list[Edge]]:
    """The edges that the runs up to `at` give, under today's names. Only contested edges need this."""
    derived = await derive(connection, units, await Corrections.load(connection), at)
    return {unit: found.edges for unit, found in derived.items()}


async def load_writes(
    connection: Connection, units: Collection[Unit], corrections: Corrections, at: datetime | None = None
) -> dict[Unit, list[Write]]:
    if not units:
        return {}
    arguments = arrays(units)
    rows = await (
        connection.fetch(_SQL["writes_at"], *arguments, at) if at else connection.fetch(_SQL["writes"], *arguments)
    )
    return writes_by_unit(rows, corrections)


async def load_some_writes(
    connection: Connection, wanted: Collection[tuple[int, int]], corrections: Corrections
) -> dict[Unit, list[Write]]:
    """By variant and target."""
    return writes_by_unit(await connection.fetch(_SQL["some_writes"], *arrays(wanted)), corrections) if wanted else {}


def writes_by_unit(rows: Iterable[Record], corrections: Corrections) -> dict[Unit, list[Write]]:
    writes: dict[Unit, list[Write]] = defaultdict(list)
    for target, pipeline, last_seen, variant, job, first_seen, flow in rows:
        writes[Unit(target, pipeline)].append(Write(last_seen, variant, job, first_seen, decode(flow, Flow)))
    return {unit: corrections.surviving(*unit, found) for unit, found in writes.items()}


async def load_completions(
    connection: Connection, contests: Iterable[list[Write]], at: datetime | None = None
) -> Mapping[int, list[Completion]]:
    """For each replacing variant: its first completion, and the first after each rival was last seen."""
    contests = list(contests)
    variants = {write.variant for own in contests for write in own if write.flow.replaces}
    completions: dict[int, list[Completion]] = defaultdict(list)
    if not variants:
        return completions
    for variant, began, ended in await connection.fetch(_SQL["first_completions"], variants, at or _END_OF_TIME):
        completions[variant].append(Completion(began, ended))
    probes: set[tuple[int, datetime]] = set()
    for own in contests:
        times = [write.last_seen for write in own]  # in order
        for write in own:
            if write.flow.replaces and (known := completions.get(write.variant)):
                between = slice(bisect_left(times, min(known).attempt_began), bisect_left(times, write.last_seen))
                probes.update((write.variant, time) for time in times[between])
    if probes:
        rows = await connection.fetch(_SQL["next_completions"], *zip(*probes, strict=True), at or _END_OF_TIME)
        for variant, began, ended in rows:
            completions[variant].append(Completion(began, ended))
    return completions
