"""The sweep drops the schemas, symlinks and declared lineage that no archived event supports any more.

These belong to no single run, so only the whole archive can show that one is unsupported. Each step of a rebuild notes
what its chunks say in the `rebuild_*` tables, and the last step compares those notes with the evidence.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from lineway.ingest.stages import resolve_events
from lineway.rules.lineage.facts import BEFORE_ALL_OBSERVATIONS, NOTHING, FactSet, Observation, merge
from lineway.store.archive import parse_readable, read_chunks, settled_end
from lineway.store.database import Connection, load_queries
from lineway.store.settings import load_event_types
from lineway.store.work import Work, enqueue

_SQL = load_queries(__file__)
_ROWS_AT_A_TIME = 5000  # Writers wait while these rows are corrected.


async def note_chunks(connection: Connection, before: int, afresh: bool) -> None:
    if afresh or not await connection.fetchval("SELECT EXISTS (SELECT FROM rebuild_state)"):
        settled = await settled_end(connection)
        async with connection.transaction():
            await connection.execute(_SQL["begin"], settled, await load_event_types(connection))
            await connection.execute(_SQL["forget"])
    await _note(connection, before)


async def sweep(connection: Connection) -> int | None:
    """Returns how many rows it dropped or dated anew, or None if the archive could not be read whole."""
    swept = await _sweep(connection) if await _catch_up(connection) else None
    async with connection.transaction():
        await connection.execute("DELETE FROM rebuild_state")
        await connection.execute(_SQL["forget"])
    return swept


async def _sweep(connection: Connection) -> int | None:
    """Finds doubtful rows while writers go on, then pauses them to check that no new event supports those rows."""
    swept, last = 0, BEFORE_ALL_OBSERVATIONS
    declarations = await connection.fetchval(_SQL["doubtful_declarations"])
    while True:
        rows = [
            Observation(**row) for row in await connection.fetch(_SQL["doubtful_observations"], last, _ROWS_AT_A_TIME)
        ]
        if not rows and not declarations:
            return swept
        last = rows[-1] if rows else last
        await _catch_up(connection)  # This leaves little to read while writers wait.
        async with _writers_paused(connection):
            if not await _catch_up(connection):
                return None
            changed = await connection.fetch(_SQL["correct"], rows)
            variants = await connection.fetch(_SQL["drop_declarations"], declarations)
            addresses = {address for row in changed for address in (row["subject"], row["location"])} - {NOTHING}
            await enqueue(connection, Work(addresses, variants={row["variant"] for row in variants}))
        swept, declarations = swept + len(changed) + len(variants), []


async def _catch_up(connection: Connection) -> bool:
    await connection.execute(_SQL["settle"], end := await settled_end(connection))
    return await _note(connection, end)


async def _note(connection: Connection, before: int) -> bool:
    """Returns whether the notes are complete. They are not if events expire or fail, or the event filter changes."""
    async with connection.transaction():
        state = await connection.fetchrow(_SQL["state"], await load_event_types(connection))
        if state is None:
            return False
        end, complete = max(state["position"], min(before, state["settled"])), state["complete"]
        chunks = await connection.fetch(_SQL["chunks"], state["position"], end) if complete else []
        said, declared = FactSet(), set[bytes]()
        async for chunk in read_chunks(connection, chunks, range(state["position"], end)):
            events = parse_readable(chunk.bodies)
            resolved, letters = await asyncio.to_thread(resolve_events, events, state["event_types"], True)
            if letters or len(events) < len(chunk.bodies):
                complete = False
                break
            facts = merge(resolved)
            said.add_observations(facts.observations)
            declared.update(run.key for run in facts.runs if run.run_id is None)
        await connection.execute(_SQL["note"], said.facts().observations, declared)
        return bool(await connection.fetchval(_SQL["advance"], end, complete))


@asynccontextmanager
async def _writers_paused(connection: Connection) -> AsyncIterator[None]:
    """A writer stores a chunk and its observations in one transaction. New writers queue behind this lock."""
    async with connection.transaction():
        await connection.execute("SET LOCAL lock_timeout = '2s'; LOCK TABLE observation IN SHARE ROW EXCLUSIVE MODE")
        yield
