"""Lists the runs that failed or were aborted in a period."""

from datetime import datetime
from typing import Annotated

from lineway.query.changes import Period
from lineway.query.paging import cut, read_cursor
from lineway.query.replies import Next, Reply, note
from lineway.query.run_replies import FailedStep, RunSummary
from lineway.query.runs import SQL, failed_steps, summary
from lineway.store.database import Connection

_AFTER_ALL_KEYS = b"\xff" * 17


class FailedRun(Reply):
    at: Annotated[datetime, note("When it ended.")]
    run: RunSummary
    failed_step: FailedStep
    succeeded_since: Annotated[bool, note("Its pipeline's newest run that has ended is a later one, and succeeded.")]


class FailedRuns(Reply):
    """Runs that failed, were aborted or ended with a failed step, newest first. A step of a listed run is left out."""

    changes: list[FailedRun]
    next: Next


async def failed_runs(connection: Connection, period: Period, limit: int, cursor: str | None) -> FailedRuns:
    """Around an asset, these are the runs of the pipelines that write it or one of its neighbours."""
    before = read_cursor(cursor, tuple[datetime, bytes]) if cursor else (period.end, _AFTER_ALL_KEYS)
    pipelines = None
    if period.assets is not None:
        pipelines = [row["pipeline"] for row in await connection.fetch(SQL["writing_pipelines"], period.assets)]
    rows = await connection.fetch(SQL["failed_in_period"], period.start, period.end, *before, limit + 1, pipelines)
    shown, next_cursor = cut(rows, limit, lambda row: (row["at"], row["key"]))
    steps = await failed_steps(connection, shown)
    return FailedRuns(
        [FailedRun.of(row, run=summary(row), failed_step=steps.get(row["key"])) for row in shown], next_cursor
    )
