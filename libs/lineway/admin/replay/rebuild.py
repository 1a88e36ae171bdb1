"""Replacing what runs have reported by what today's code and event filter make of their archived events."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from lineway.admin.replay.selection import Selection
from lineway.admin.replay.sources import by_index, chunks_of_runs, read_chunks
from lineway.admin.retention import load_horizon
from lineway.ingest.stages import resolve_events
from lineway.rules.lineage.archive import run_marker
from lineway.rules.lineage.facts import Facts, RunFact, merge
from lineway.rules.lineage.resolve import run_key_of
from lineway.rules.openlineage.events import Event, InvalidEventError, parse_event
from lineway.store.database import Connection, connect_worker, load_queries
from lineway.store.evidence import EvidenceWriter, write_facts
from lineway.store.settings import load_event_types
from lineway.store.work import Work

_SQL = load_queries(__file__)
_MERGE_EVERY = 20  # chunks: a streaming run may be in thousands


class RunRow(NamedTuple):
    first_arrived: datetime
    last_arrived: datetime
    first_time: datetime | None
    last_time: datetime | None


async def load_rows(connection: Connection, keys: Collection[bytes | None]) -> dict[bytes, RunRow]:
    return {key: RunRow(*row) for key, *row in await connection.fetch(_SQL["rows"], keys)}


async def first_met(connection: Connection, keys: Collection[bytes], selection: Selection, position: int) -> set[bytes]:
    """Those in no earlier chunk of the selection. Each run is rebuilt once, on the page where it first appears."""
    markers, times = list(map(run_marker, keys)), (selection.since, selection.until)
    async with by_index(connection):
        earlier = set(await connection.fetchval(_SQL["met_before"], markers, position, *times))
    return {key for key in keys if run_marker(key) not in earlier}


async def rebuild_runs(connection: Connection, dsn: str, keys: set[bytes], rows: Mapping[bytes, RunRow]) -> int:
    """Returns how many it replaced. To the others, which changed meanwhile or hold an event that fails, it only adds.

    `rows` must have been read before this call, and the chunks are read after: an event in between shows in the row.
    """
    if not keys:
        return 0
    facts, failed = await _facts_of(connection, keys)
    runs, facts.runs = facts.runs, []
    async with connect_worker(dsn) as writing:
        await EvidenceWriter(writing).write(facts)  # apart, since writers lock these before they lock runs
        return await _replace(writing, keys, failed, runs, rows)


async def _replace(
    connection: Connection, keys: set[bytes], failed: set[bytes], runs: list[RunFact], rows: Mapping[bytes, RunRow]
) -> int:
    async with connection.transaction():
        locked = await connection.fetch(_SQL["lock"], keys | {run.key for run in runs})
        horizon = await load_horizon(connection)
        now = {key: (first, last) for key, first, last in locked}
        whole = {
            key
            for key in keys - failed
            if key not in now or (key in rows and now[key] == rows[key][:2] and now[key][0] >= horizon.events)
        }
        variants, from_children = await _delete(connection, whole)
        await write_facts(connection, merge([Facts(runs=runs), Facts(runs=from_children)]), Work(variants=variants))
        if locked:  # a rebuild is no arrival: retention must not start again
            await connection.execute(_SQL["restore_arrival"], *zip(*locked, strict=True))
    return len(whole)


async def _facts_of(connection: Connection, keys: set[bytes]) -> tuple[Facts, set[bytes]]:
    """Of all the archived events of these runs; and the runs for which that cannot be had."""
    event_types = await load_event_types(connection)
    resolved: list[Facts] = []
    failed: set[bytes] = set()
    async for _, _, bodies in read_chunks(connection, await chunks_of_runs(connection, map(run_marker, keys))):
        events = _parsed(bodies)
        if len(events) < len(bodies):  # it could be any run's
            failed |= keys
        facts, letters = resolve_events([each for each in events if run_key_of(each) in keys], event_types, True)
        failed.update(filter(None, (run_key_of(parse_event(letter.body)) for letter in letters)))
        resolved += facts
        if len(resolved) > _MERGE_EVERY:
            resolved = [merge(resolved)]
    return merge(resolved), failed


def _parsed(bodies: Sequence[bytes]) -> list[Event]:
    events = []
    for body in bodies:
        with suppress(InvalidEventError):
            events.append(parse_event(body))
    return events


async def _delete(connection: Connection, keys: set[bytes]) -> tuple[set[int], list[RunFact]]:
    variants, from_children = set(), []
    for variant, key, namespace, run_id, listed_at, child_failed, name, claim in await connection.fetch(
        _SQL["delete"], keys
    ):
        if variant is not None:
            variants.add(variant)
        if name is not None:
            said = {"pipeline_claim": claim, "child_failed": child_failed, "mentioned_as": name}
            from_children.append(RunFact(key, namespace, run_id, [], listed_at, None, **said))
    return variants, from_children
