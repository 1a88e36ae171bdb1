"""Deletes expired one-off lineage, except for the first and the last group of each shape.

The binder removes the variants, with their edges and pipelines. Their addresses and contents are only marked at first,
because a writer may be counting on them. A writer that stores one again takes its mark away, and a later round deletes
those that are still marked.
"""

import asyncio
from collections.abc import Sequence
from datetime import timedelta

from lineway.admin.one_offs.groups import expired_groups
from lineway.admin.one_offs.shapes import ShapedGroup, shape_groups
from lineway.store.database import Connection, load_queries
from lineway.store.evidence import KNOWN_IDS_SECONDS
from lineway.store.work import Work, enqueue, lock_naming, lock_pipelines

_MARKED_FOR = timedelta(seconds=KNOWN_IDS_SECONDS * 1.5)
_MARKS_AT_A_TIME = 1000  # No address is named meanwhile.
_PAUSE_SECONDS = 0.1
_SQL = load_queries(__file__)


async def expire_one_offs(connection: Connection) -> int:
    """Returns how many variants it has given to the binder to remove."""
    kept: dict[int, list[ShapedGroup]] = {}
    removed = 0
    async for groups in expired_groups(connection):
        repeats = []
        for group in await shape_groups(connection, groups):
            alike = kept.setdefault(group.shape, [])
            alike.append(group)
            if len(alike) > 2:
                alike.sort(key=lambda each: (each.last_seen, min(each.group.variants)))
                repeats.append(alike.pop(1))
        await _remove(connection, repeats)
        removed += sum(len(each.group.variants) for each in repeats)
    return removed


async def _remove(connection: Connection, pending: Sequence[ShapedGroup]) -> None:
    """Leaves a group that a binder is working on until that binder is done."""
    while pending:
        async with connection.transaction():
            locked = await lock_pipelines(connection, (pipeline for each in pending for pipeline in each.pipelines))
            await _remove_locked(connection, [each for each in pending if each.pipelines <= locked])
        if pending := [each for each in pending if not each.pipelines <= locked]:
            await asyncio.sleep(_PAUSE_SECONDS)


async def _remove_locked(connection: Connection, repeats: Sequence[ShapedGroup]) -> None:
    variants = {variant for each in repeats for variant in each.group.variants}
    assets = {name.id for each in repeats for name in each.group.names if name.kind == "asset"}
    jobs = {job: stand_in for each in repeats for job, stand_in in each.jobs.items()}
    addresses = {address for each in repeats for address in each.addresses}
    await connection.execute(_SQL["forget_jobs"], list(jobs), list(jobs.values()), addresses)
    await connection.execute(_SQL["forget_runs"], variants)
    await connection.execute(_SQL["mark"], [evidence for each in repeats for evidence in each.evidence], assets)
    await enqueue(connection, Work(variants=variants), bulk=True)


async def delete_marked(connection: Connection) -> int:
    """Settles some of the marks that are old enough, and returns how many. Call it until it returns 0."""
    async with connection.transaction():
        await lock_naming(connection)
        marks = await connection.fetch(_SQL["take_marks"], _MARKED_FOR, _MARKS_AT_A_TIME)
        if unused := [mark["id"] for mark in marks if not mark["needed"]]:
            assets = await connection.fetchval(_SQL["delete"], unused)
            if left := await connection.fetchval(_SQL["delete_assets"], assets):
                await enqueue(connection, Work(addresses=set(left)), bulk=True)
    return len(marks)
