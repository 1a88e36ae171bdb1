"""Deleting old runs without changing the graph: their variants keep what the graph was derived from."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from lineway.rules.lineage.replacements import Completion
from lineway.store.database import Connection, load_queries
from lineway.store.work import binder_paused

_SQL = load_queries(__file__)


async def expire_runs(connection: Connection, arrived_before: datetime, limit: int) -> int:
    """Delete up to `limit` runs whose last event arrived before that time. Call it until it returns 0."""
    # This scans the table, so the binder does not wait for it.
    keys = [key for (key,) in await connection.fetch(_SQL["expired"], arrived_before, limit)]
    async with binder_paused(connection):
        runs = await connection.fetch(_SQL["lock"], arrived_before, keys)
        completions: dict[int, set[Completion]] = defaultdict(set)
        for _, variant, began, ended in runs:
            if began is not None:
                completions[variant].add(Completion(began, ended))
        variants, kept = await connection.fetch(_SQL["kept"], list(completions)), []
        last_seen_by_job = {
            row["job"]: row["times"]
            for row in await connection.fetch(_SQL["last_seen"], {row["job"] for row in variants})
        }
        for variant, job, first_seen, last_seen, began, ended in variants:
            known = completions[variant].union(map(Completion, began or (), ended or ()))
            times = last_seen_by_job[job]
            rivals_last_seen = times[bisect_left(times, first_seen) : bisect_left(times, last_seen)]
            kept += [(variant, *completion) for completion in _decisive(known, rivals_last_seen)]
        if kept:
            await connection.execute(_SQL["keep_completions"], *zip(*kept, strict=True))
        await connection.execute(_SQL["delete"], [run["key"] for run in runs])
    return len(runs)


def _decisive(completions: set[Completion], rivals_last_seen: Iterable[datetime]) -> set[Completion]:
    """The first, the last, and the first after each other variant of the job was last seen."""
    by_end = sorted(completions, key=lambda completion: (completion.ended, completion.attempt_began))
    decisive = {by_end[0], max(completions)}
    for time in rivals_last_seen:
        decisive.add(next((each for each in by_end if each.attempt_began > time), by_end[0]))
    return decisive
