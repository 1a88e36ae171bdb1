"""Deletes old runs without changing the graph: their variants keep what the graph was derived from."""

import asyncio
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from lineway.rules.lineage.replacements import Completion
from lineway.store.database import Connection, load_queries
from lineway.store.work import lock_pipelines

_SQL = load_queries(__file__)
_PAGES_AT_A_TIME = 2000
_PAUSE_SECONDS = 0.1


async def expire_runs(connection: Connection, arrived_before: datetime, at_a_time: int) -> int:
    """Deletes the runs whose last event arrived before that time, in one pass over the table. Returns how many."""
    deleted = 0
    for page in range(0, await connection.fetchval(_SQL["pages"]), _PAGES_AT_A_TIME):
        old = await connection.fetchval(_SQL["old_on_pages"], arrived_before, (page, 0), (page + _PAGES_AT_A_TIME, 0))
        for start in range(0, len(old), at_a_time):
            keys = old[start : start + at_a_time]
            first_of_attempts = await connection.fetchval(_SQL["first_of_attempts"], keys)
            deleted += await _delete(connection, arrived_before, keys)
            deleted += await _delete(connection, arrived_before, first_of_attempts)
    return deleted


async def _delete(connection: Connection, arrived_before: datetime, candidates: list[bytes]) -> int:
    """Leaves the runs of a pipeline that a binder is working on until that binder is done."""
    deleted, pending = 0, await connection.fetch(_SQL["deletable"], arrived_before, candidates)
    while pending:
        async with connection.transaction():
            locked = await lock_pipelines(connection, (row["pipeline"] for row in pending if row["pipeline"]))
            keys = [row["key"] for row in pending if not row["pipeline"] or row["pipeline"] in locked]
            deleted += await _delete_locked(connection, arrived_before, keys)
        if pending := [row for row in pending if row["pipeline"] and row["pipeline"] not in locked]:
            await asyncio.sleep(_PAUSE_SECONDS)
    return deleted


async def _delete_locked(connection: Connection, arrived_before: datetime, keys: list[bytes]) -> int:
    runs = await connection.fetch(_SQL["lock"], arrived_before, keys)
    completions: dict[int, set[Completion]] = defaultdict(set)
    for run in runs:
        if run["attempt_began"] is not None:
            completions[run["variant"]].add(Completion(run["attempt_began"], run["last_time"]))
    variants, kept = await connection.fetch(_SQL["variants"], list(completions)), []
    jobs = await connection.fetch(_SQL["last_seen"], {variant["job"] for variant in variants})
    last_seen_by_job = {row["job"]: row["times"] for row in jobs}
    for variant in variants:
        known = completions[variant["id"]].union(map(Completion, variant["began"] or (), variant["ended"] or ()))
        times = last_seen_by_job[variant["job"]]
        meanwhile = times[bisect_left(times, variant["first_seen"]) : bisect_left(times, variant["last_seen"])]
        kept += [(variant["id"], *completion) for completion in _decisive(known, meanwhile)]
    if kept:
        await connection.execute(_SQL["keep_completions"], *zip(*kept, strict=True))
    await connection.execute(_SQL["delete"], [run["key"] for run in runs])
    return len(runs)


def _decisive(completions: set[Completion], others_last_seen: Iterable[datetime]) -> set[Completion]:
    """Only these can supersede an edge: the first, the last, and the first after another variant was last seen."""
    by_end = sorted(completions, key=lambda completion: (completion.ended, completion.attempt_began))
    decisive = {by_end[0], max(completions)}
    for time in others_last_seen:
        decisive.add(next((each for each in by_end if each.attempt_began > time), by_end[0]))
    return decisive
