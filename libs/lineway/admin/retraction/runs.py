"""Sets aside the runs that a retraction covers, and what retention has kept of those that have expired."""

import asyncio

from lineway.admin.replay.rebuild import replace_runs, resolve_runs
from lineway.admin.retraction.progress import Progress
from lineway.rules.lineage.evidence import decode, encode
from lineway.store.archive import settled_end
from lineway.store.database import Connection, load_queries
from lineway.store.work import Work, enqueue, lock_pipelines

ROWS_SCANNED = 20_000
_RUNS_AT_A_TIME = 200
_VARIANTS_SCANNED = 1000
_PAUSE_SECONDS = 0.1
_SQL = load_queries(__file__)


async def set_aside_runs(connection: Connection, progress: Progress) -> bytes | None:
    retraction = progress.retraction
    if progress.cursor is None:
        await settled_end(connection)  # A writer that began before the retraction may not have committed yet.
    if retraction.run is not None:
        keys, cursor = [retraction.run], None
    else:
        wanted = retraction.namespace, retraction.token, retraction.made_at
        (page,) = await connection.fetch(_SQL["find"], progress.cursor or b"", ROWS_SCANNED, _RUNS_AT_A_TIME, *wanted)
        keys, cursor = page["keys"], page["cursor"]
    if keys:
        await _set_aside(connection, progress, keys)
    return cursor


async def _set_aside(connection: Connection, progress: Progress, keys: list[bytes]) -> None:
    """A run that other tokens have added to is made anew from the archive. Any other goes as a whole."""
    retraction = progress.retraction
    async with connection.transaction():
        runs = await connection.fetch(_SQL["lock_and_copy"], retraction.id, keys)
        named = [run for run in runs if run["named"]]
        shared = [run for run in named if retraction.token is not None and run["tokens"] != [retraction.token]]
        await connection.execute(_SQL["delete"], [run["key"] for run in named if run not in shared])
        await _recall_children(connection, [run["key"] for run in runs])
        variants = {run["variant"] for run in named} - {None}
        await enqueue(connection, Work(variants=variants, accepted_at=progress.queued_at), bulk=True)
    if remade := {run["key"] for run in shared if run["run_id"] is not None}:
        await replace_runs(connection, await resolve_runs(connection, remade))
        async with connection.transaction():
            await _recall_children(connection, [run["key"] for run in runs])


async def _recall_children(connection: Connection, keys: list[bytes]) -> None:
    """Leaves in these runs only what their remaining children say of them."""
    await connection.execute(_SQL["lock"], keys)
    await connection.execute(_SQL["recall_children"], keys)


async def set_aside_expired_runs(connection: Connection, progress: Progress) -> bytes | None:
    retraction = progress.retraction
    if retraction.run is not None:
        return None
    after = decode(progress.cursor, int) if progress.cursor else -(1 << 63)
    page = await connection.fetch(_SQL["variants"], after, _VARIANTS_SCANNED, retraction.namespace, retraction.token)
    pending = [row for row in page if row["covered"]]
    while pending:
        async with connection.transaction():
            locked = await lock_pipelines(connection, (row["lock"] for row in pending))
            variants = {row["id"] for row in pending if row["lock"] in locked}
            await connection.execute(_SQL["set_aside_kept"], retraction.id, variants)
            await enqueue(connection, Work(variants=variants, accepted_at=progress.queued_at), bulk=True)
        if pending := [row for row in pending if row["lock"] not in locked]:
            await asyncio.sleep(_PAUSE_SECONDS)  # A binder is working on their pipelines.
    return encode(page[-1]["id"]) if page else None
