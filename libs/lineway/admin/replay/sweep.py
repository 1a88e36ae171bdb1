"""Dropping the schemas, symlinks and declared lineage that no archived event supports any more.

These belong to no single run, so only the whole archive can show that one is unsupported. Each step of a rebuild notes
what its chunks say, and the last one compares.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from lineway.admin.replay.sources import read_chunks
from lineway.rules.lineage.facts import NOTHING, FactSet
from lineway.rules.lineage.resolve import resolve
from lineway.rules.openlineage.events import parse_event
from lineway.store.database import Connection, load_queries
from lineway.store.settings import load_event_types
from lineway.store.work import Work, enqueue

_SQL = load_queries(__file__)
_ROWS_AT_A_TIME = 5000  # writers wait meanwhile
_LEAST_ID = -(1 << 63)


async def note_chunks(connection: Connection, before: int, afresh: bool) -> None:
    if afresh or not await connection.fetchval("SELECT EXISTS (SELECT FROM rebuild_state)"):
        settled = await _settled_end(connection)
        async with connection.transaction():
            await connection.execute(_SQL["begin"], settled, await load_event_types(connection))
            await connection.execute(_SQL["forget"])
    await _note(connection, before)


async def sweep(connection: Connection) -> int | None:
    """Returns how many rows it dropped or dated anew; None if the archive could not be read whole."""
    swept = await _sweep(connection) if await _catch_up(connection) else None
    async with connection.transaction():
        await connection.execute("DELETE FROM rebuild_state")
        await connection.execute(_SQL["forget"])
    return swept


async def _sweep(connection: Connection) -> int | None:
    """Looks for candidates while writers go on. An event that has just arrived may support one, so each is checked."""
    swept, last = 0, (_LEAST_ID,) * 3
    declarations = await connection.fetchval(_SQL["doubtful_declarations"])
    while True:
        rows = await connection.fetch(_SQL["doubtful_observations"], *last, _ROWS_AT_A_TIME)
        if not rows and not declarations:
            return swept
        last = tuple(rows[-1]) if rows else last
        await _catch_up(connection)  # so that little is left to read while writers wait
        async with _writers_paused(connection):
            if not await _catch_up(connection):
                return None
            changed = await connection.fetch(_SQL["correct"], *([row[part] for row in rows] for part in range(3)))
            variants = await connection.fetch(_SQL["drop_declarations"], declarations)
            addresses = {address for row in changed for address in row if address != NOTHING}
            await enqueue(connection, Work(addresses, variants={variant for (variant,) in variants}))
        swept, declarations = swept + len(changed) + len(variants), []


async def _catch_up(connection: Connection) -> bool:
    await connection.execute(_SQL["settle"], end := await _settled_end(connection))
    return await _note(connection, end)


async def _note(connection: Connection, before: int) -> bool:
    """False once the notes cannot be complete: events have expired or now fail, or the filter has changed."""
    async with connection.transaction():
        state = await connection.fetchrow(_SQL["state"], await load_event_types(connection))
        if state is None:
            return False
        position, settled, event_types, complete = state
        end = max(position, min(before, settled))
        chunks = await connection.fetch(_SQL["chunks"], position, end) if complete else []
        said, declared = FactSet(), set[bytes]()
        async for _, _, bodies in read_chunks(connection, [(number, events) for number, events in chunks]):
            try:
                facts = resolve([parse_event(body) for body in bodies], event_types, archived=True)
            except Exception:  # the replay itself counts the event, and says why it fails
                complete = False
                break
            for subject, location, profile, first, last in facts.observations:
                said.observe((subject, location, profile), first, last)
            declared.update(run.key for run in facts.runs if run.run_id is None)
        await connection.execute(_SQL["note"], said.facts().observations, declared)
        return bool(await connection.fetchval(_SQL["advance"], end, complete))


async def _settled_end(connection: Connection) -> int:
    """Positions are taken before their chunks are committed, so this waits for the writers that are under way."""
    async with _writers_paused(connection):
        return int(await connection.fetchval(_SQL["end"]))


@asynccontextmanager
async def _writers_paused(connection: Connection) -> AsyncIterator[None]:
    """A writer stores a chunk and its observations in one transaction. Others queue behind the wait, so it is short."""
    async with connection.transaction():
        await connection.execute("SET LOCAL lock_timeout = '2s'; LOCK TABLE observation IN SHARE ROW EXCLUSIVE MODE")
        yield
