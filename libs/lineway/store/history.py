"""Loads the writes and completed runs that edges are derived from, as they stand now or stood at some past time."""

import asyncio
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext
from datetime import datetime
from functools import partial
from typing import NamedTuple, Protocol, TypeVar

from asyncpg import Record

from lineway.base.times import EARLIEST
from lineway.rules.lineage.derivation import Derivation
from lineway.rules.lineage.edges import Edge, edge_of_job, merge_by_source
from lineway.rules.lineage.evidence import decode
from lineway.rules.lineage.flows import Flow, FlowInput
from lineway.rules.lineage.replacements import Completion
from lineway.rules.lineage.sightings import Sightings, Write
from lineway.store.contents import load_contents
from lineway.store.corrections import Corrections
from lineway.store.database import Connection, load_queries
from lineway.store.rows import arrays

T = TypeVar("T")
_SQL = load_queries(__file__)
_LONE_WRITES_AT = _SQL["lone_writes"].format(writes=_SQL["writes_at"])
_WRITES_A_PAGE = 500


class Unit(NamedTuple):
    """Names the edges that are derived together: those of one pipeline into one asset."""

    target: int
    pipeline: int


class LoneWrite(NamedTuple):
    last_seen: datetime
    variant: int


class Compute(Protocol):
    """Runs pure code, in a thread if it may take long."""

    def __call__(self, function: Callable[[], T], /) -> Awaitable[T]: ...


async def edges_at(connection: Connection, units: Collection[Unit], at: datetime | None) -> dict[Unit, list[Edge]]:
    """Returns the edges that the runs up to `at`, or all runs, give under today's names. Stored edges are not used."""
    async with nullcontext() if connection.is_in_transaction() else connection.transaction():
        corrections = await Corrections.load(connection)
        sightings = await load_sightings(connection, dict.fromkeys(units, EARLIEST), corrections, asyncio.to_thread, at)

        def revise() -> dict[Unit, Derivation]:
            derivations = {unit: Derivation(unit.target, seen) for unit, seen in sightings.items()}
            for derivation in derivations.values():
                derivation.revise({})
            return derivations

        derivations = await asyncio.to_thread(revise)
        await find_replacements(connection, derivations.values(), asyncio.to_thread)
    return await asyncio.to_thread(
        lambda: {
            unit: merge_by_source(edges_of_jobs(unit, each, corrections, at)) for unit, each in derivations.items()
        }
    )


async def lone_writes_at(connection: Connection, units: Collection[Unit], at: datetime) -> dict[Unit, LoneWrite]:
    """Dates the units that had been written in only one way by `at`. That needs no deriving."""
    rows = await connection.fetch(_LONE_WRITES_AT, *arrays(units), at) if units else ()
    return {Unit(target, pipeline): LoneWrite(last_seen, variant) for target, pipeline, last_seen, variant in rows}


def edges_of_jobs(
    unit: Unit, derivation: Derivation, corrections: Corrections, at: datetime | None = None
) -> list[Edge]:
    """A job that was retired after `at` counts as not retired."""
    retirements = ((edge, corrections.retired_at(edge.job, unit.pipeline)) for edge in derivation.job_edges)
    return [edge_of_job(edge, None if at and retired and retired > at else retired) for edge, retired in retirements]


async def load_sightings(
    connection: Connection,
    since: Mapping[Unit, datetime],
    corrections: Corrections,
    compute: Compute,
    at: datetime | None = None,
) -> dict[Unit, Sightings]:
    """Streams each unit's writes that were last seen from its `since` on. The caller must be in a transaction."""
    sightings = {unit: Sightings() for unit in since}
    units = arrays(since)
    cursor = await (
        connection.cursor(_SQL["writes_at"], *units, at)
        if at
        else connection.cursor(_SQL["writes"], *units, list(since.values()))
    )
    while True:
        rows = await cursor.fetch(_WRITES_A_PAGE)
        writes = await read_writes(connection, rows, corrections, compute, at)
        await compute(partial(_add_writes, sightings, writes))
        if len(rows) < _WRITES_A_PAGE:
            return sightings


def _add_writes(sightings: Mapping[Unit, Sightings], writes: Iterable[tuple[Unit, Write]]) -> None:
    for unit, write in writes:
        sightings[unit].add(write)


async def read_writes(
    connection: Connection,
    rows: Sequence[Record],
    corrections: Corrections,
    compute: Compute,
    at: datetime | None = None,
) -> list[tuple[Unit, Write]]:
    """Decodes rows that have the columns of the query `writes`, and leaves out what an admin has deleted."""
    flows = await compute(lambda: [decode(row["flow"], Flow) for row in rows])
    shared = await load_contents(connection, {flow.shared for flow in flows if flow.shared}, frozenset[FlowInput])

    def read() -> list[tuple[Unit, Write, set[datetime]]]:
        writes = []
        for row, flow in zip(rows, flows, strict=True):
            inputs = shared[flow.shared].union(flow.inputs) if flow.shared else frozenset(flow.inputs)
            write = Write(row["last_seen"], row["variant"], row["job"], row["first_seen"], flow, inputs)
            unit = Unit(row["target"], row["pipeline"])
            writes.append((unit, write, corrections.deletions_since(*unit, write)))
        return writes

    writes = await compute(read)
    resumed: dict[int, dict[datetime, datetime]] = defaultdict(dict)
    # A run that was under way at `at` may outlast a deletion that came later.
    if probes := {
        (write.variant, time)
        for _, write, deletions in writes
        for time in deletions
        if write.last_seen > time or write.last_seen == at
    }:
        for row in await connection.fetch(_SQL["resumed"], *arrays(probes)):
            resumed[row["variant"]][row["deleted_at"]] = row["first_seen"]
    return await compute(
        lambda: [
            (unit, each)
            for unit, write, deletions in writes
            for each in (corrections.surviving(*unit, write, resumed[write.variant]) if deletions else [write])
        ]
    )


async def find_replacements(connection: Connection, derivations: Collection[Derivation], compute: Compute) -> None:
    """Loads each replacing variant's first completion, and its first after each time that a derivation asks about."""
    questions = await compute(
        lambda: [
            (write, times)
            for derivation in derivations
            for writes, times in derivation.open_questions()
            for write in writes
            if write.last_seen > times[0]
        ]
    )
    if not questions:
        return
    completions: dict[int, list[Completion]] = defaultdict(list)

    async def load(query: str, probes: Iterable[tuple[object, ...]]) -> None:
        for row in await connection.fetch(_SQL[query], *arrays(probes)):
            completions[row["variant"]].append(Completion(row["attempt_began"], row["ended"]))

    await load("first_completions", {(write.variant, write.last_seen) for write, _ in questions})
    if probes := {
        (write.variant, write.last_seen, time)
        for write, times in questions
        if (known := completions.get(write.variant))
        for time in times[bisect_left(times, min(known).attempt_began) : bisect_left(times, write.last_seen)]
    }:
        await load("next_completions", probes)

    def find() -> None:
        for derivation in derivations:
            derivation.find_replacements(completions)

    await compute(find)
