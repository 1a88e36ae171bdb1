"""A rebuild replaces the stored evidence of runs with what today's code and event filter make of their events."""

import asyncio
from collections.abc import AsyncIterator, Collection, Mapping
from dataclasses import dataclass, field

from asyncpg import Record
from msgspec.structs import replace

from lineway.admin.replay.selection import Selection
from lineway.admin.retention import load_horizon
from lineway.ingest.stages import CHUNK_BYTES, CHUNK_EVENTS, resolve_events
from lineway.rules.lineage.archive import run_marker
from lineway.rules.lineage.facts import Facts, RunFact, merge
from lineway.rules.lineage.resolve import run_key_of
from lineway.rules.openlineage.events import parse_event
from lineway.store.archive import (
    ALL_POSITIONS,
    ArchivedChunk,
    chunks_of_runs,
    parse_readable,
    read_chunks,
    settled_end,
    using_index_of_runs,
)
from lineway.store.database import Connection, load_queries
from lineway.store.evidence import EvidenceWriter, write_facts
from lineway.store.settings import load_event_types
from lineway.store.work import Work

StoredRuns = Mapping[bytes | None, Record]  # It gives, by run key, when the run's events happened and arrived.
_SQL = load_queries(__file__)
_CHUNKS_BETWEEN_MERGES = 20  # This bounds memory, since a streaming run may be in thousands of chunks.


async def load_stored_runs(connection: Connection, keys: Collection[bytes | None]) -> StoredRuns:
    return {row["key"]: row for row in await connection.fetch(_SQL["stored_runs"], keys)}


async def not_on_earlier_pages(
    connection: Connection, keys: set[bytes], selection: Selection, start: int
) -> set[bytes]:
    """Each run is rebuilt once, on the page where it first appears. This page begins at the position `start`."""
    markers, times = list(map(run_marker, keys)), (selection.since, selection.until)
    async with using_index_of_runs(connection):
        earlier = set(await connection.fetchval(_SQL["on_earlier_pages"], markers, start, *times))
    return {key for key in keys if run_marker(key) not in earlier}


@dataclass
class ResolvedRuns:
    """Holds what today's code makes of all the archived events of some runs, up to the position `end`."""

    keys: set[bytes]
    facts: Facts = field(default_factory=Facts)
    failed: set[bytes] = field(default_factory=set)  # These runs have an event that fails.
    end: int = 0

    async def read_until(self, connection: Connection, end: int) -> None:
        event_types = await load_event_types(connection)
        resolved: list[Facts] = []
        chunks = await chunks_of_runs(connection, self.keys)
        async for lines in _in_batches(read_chunks(connection, chunks, range(self.end, end))):
            events = parse_readable(lines)
            if len(events) < len(lines):  # An unreadable event could belong to any of the runs.
                self.failed |= self.keys
            events = [each for each in events if run_key_of(each) in self.keys]
            facts, letters = await asyncio.to_thread(resolve_events, events, event_types, True)
            self.failed.update(filter(None, (run_key_of(parse_event(letter.body)) for letter in letters)))
            resolved += facts
            if len(resolved) > _CHUNKS_BETWEEN_MERGES:
                resolved = [merge(resolved)]
        self.facts, self.end = merge([self.facts, *resolved]), end


async def _in_batches(chunks: AsyncIterator[ArchivedChunk]) -> AsyncIterator[list[bytes]]:
    """Joins small chunks, since a batch costs about the same however few events it has."""
    lines: list[bytes] = []
    size = 0
    async for chunk in chunks:
        lines, size = lines + chunk.bodies, size + sum(map(len, chunk.bodies))
        if len(lines) >= CHUNK_EVENTS or size >= CHUNK_BYTES:
            yield lines
            lines, size = [], 0
    if lines:
        yield lines


async def resolve_runs(connection: Connection, keys: set[bytes]) -> ResolvedRuns:
    resolved = ResolvedRuns(keys)
    for _ in range(2):  # The second reading takes what arrived during the first, so little is left for `replace_runs`.
        await resolved.read_until(connection, await settled_end(connection))
    return resolved


async def replace_runs(connection: Connection, resolved: ResolvedRuns) -> int:
    """Returns how many runs it replaced. It only adds to a run that has an event which fails or has expired."""
    # Writers lock these rows before runs, so they are committed first.
    await EvidenceWriter(connection).write(replace(resolved.facts, runs=[]))
    async with connection.transaction():
        locked = await connection.fetch(_SQL["lock"], resolved.keys | {run.key for run in resolved.facts.runs})
        await resolved.read_until(connection, ALL_POSITIONS.stop)  # While they are locked, the runs gain no event.
        horizon = await load_horizon(connection)
        replaced = (
            resolved.keys - resolved.failed - {row["key"] for row in locked if row["first_arrived"] < horizon.events}
        )
        variants, from_children = await _delete(connection, replaced & {row["key"] for row in locked})
        facts = merge([replace(resolved.facts, observations=[], queries=[]), Facts(runs=from_children)])
        await connection.execute("SET LOCAL lineway.rebuilding = on")  # The feed has had these runs' failures.
        await write_facts(connection, facts, Work(variants=variants))
        if triggers := {run.triggered_by for run in facts.runs if run.triggered_by}:
            await connection.execute(_SQL["clear_triggers"], triggers)
        # A rebuild must not put off the runs' retention.
        arrivals = ([row[name] for row in locked] for name in ("key", "first_arrived", "last_arrived"))
        await connection.execute(_SQL["restore_arrival"], *arrivals)
    return len(replaced)


async def _delete(connection: Connection, keys: set[bytes]) -> tuple[set[int], list[RunFact]]:
    """Returns the variants of the deleted runs, and what their child runs had said about them."""
    rows = [dict(row) for row in await connection.fetch(_SQL["delete"], keys)]
    variants = {row.pop("variant") for row in rows} - {None}
    return variants, [RunFact(**row, first_time=None) for row in rows if row["mentioned_as"] is not None]
