"""A rebuild replaces the stored evidence of runs with what today's code and event filter make of their events."""

from collections.abc import Collection, Mapping

from asyncpg import Record

from lineway.admin.replay.selection import Selection
from lineway.admin.retention import load_horizon
from lineway.ingest.stages import resolve_events
from lineway.rules.lineage.archive import run_marker
from lineway.rules.lineage.facts import Facts, RunFact, merge
from lineway.rules.lineage.resolve import run_key_of
from lineway.rules.openlineage.events import parse_event
from lineway.store.archive import chunks_of_runs, parse_readable, read_chunks, using_index_of_runs
from lineway.store.database import Connection, connect_worker, load_queries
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


async def rebuild_runs(connection: Connection, dsn: str, keys: set[bytes], before: StoredRuns) -> int:
    """Returns how many runs it replaced. It only adds to a run that has changed meanwhile, or has an event that fails.

    The caller reads `before` first, so that an event which arrives after its chunks were read shows as a changed row.
    """
    if not keys:
        return 0
    facts, failed = await _facts_of(connection, keys)
    runs, facts.runs = facts.runs, []
    async with connect_worker(dsn) as writing:
        await EvidenceWriter(writing).write(facts)  # Writers lock these rows before runs, so they are committed first.
        async with writing.transaction():
            now = {row["key"]: row for row in await writing.fetch(_SQL["lock"], keys | {run.key for run in runs})}
            horizon = await load_horizon(writing)
            replaced = {
                key
                for key in keys - failed
                if key not in now or (now[key] == before.get(key) and now[key]["first_arrived"] >= horizon.events)
            }
            variants, from_children = await _delete(writing, replaced)
            await write_facts(writing, merge([Facts(runs=runs), Facts(runs=from_children)]), Work(variants=variants))
            # A rebuild must not put off the runs' retention.
            arrivals = ([row[name] for row in now.values()] for name in ("key", "first_arrived", "last_arrived"))
            await writing.execute(_SQL["restore_arrival"], *arrivals)
    return len(replaced)


async def _facts_of(connection: Connection, keys: set[bytes]) -> tuple[Facts, set[bytes]]:
    """Returns the facts in all archived events of these runs, and the keys of the runs that have a failing event."""
    event_types = await load_event_types(connection)
    resolved: list[Facts] = []
    failed: set[bytes] = set()
    async for chunk in read_chunks(connection, await chunks_of_runs(connection, keys)):
        events = parse_readable(chunk.bodies)
        if len(events) < len(chunk.bodies):  # An unreadable event could belong to any of the runs.
            failed |= keys
        facts, letters = resolve_events([each for each in events if run_key_of(each) in keys], event_types, True)
        failed.update(filter(None, (run_key_of(parse_event(letter.body)) for letter in letters)))
        resolved += facts
        if len(resolved) > _CHUNKS_BETWEEN_MERGES:
            resolved = [merge(resolved)]
    return merge(resolved), failed


async def _delete(connection: Connection, keys: set[bytes]) -> tuple[set[int], list[RunFact]]:
    """Returns the variants of the deleted runs, and what their child runs had said about them."""
    rows = [dict(row) for row in await connection.fetch(_SQL["delete"], keys)]
    variants = {row.pop("variant") for row in rows} - {None}
    return variants, [RunFact(**row, reports=[], first_time=None) for row in rows if row["mentioned_as"] is not None]
