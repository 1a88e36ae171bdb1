"""Pipelines: their jobs, their last run, and whether they have gone silent."""

from collections.abc import Sequence

from asyncpg import Record
from msgspec.structs import asdict

from lineway.query.assets import described
from lineway.query.paging import cut, read_cursor
from lineway.query.profiles import job_profiles
from lineway.query.run_replies import JobDetail, PipelineDetail, Pipelines, PipelineSummary
from lineway.query.runs import load_runs
from lineway.query.sql_parts import load_composed
from lineway.rules.naming.ids import job_id
from lineway.store.database import Connection

MAX_LISTED = 1000
_SQL = load_composed(__file__)


async def list_pipelines(
    connection: Connection, text: str, silent: bool, state: str | None, limit: int, cursor: str | None
) -> Pipelines:
    after = read_cursor(cursor, tuple[str, int]) if cursor else ("", 0)
    query = "list_troubled" if silent or state not in (None, "COMPLETE") else "list"
    rows = await connection.fetch(_SQL[query], text.strip(), *after, silent, state, limit + 1)
    shown, next_cursor = cut(rows, limit, lambda row: (row["label"], row["id"]))
    return Pipelines(await _summaries(connection, shown) if shown else [], next_cursor)


async def pipeline_detail(connection: Connection, pipeline: int) -> PipelineDetail:
    (summary,) = await _summaries(connection, await connection.fetch(_SQL["one"], pipeline))
    own_job = job_id(summary.namespace, summary.name)
    jobs = await connection.fetch(_SQL["jobs"], pipeline, MAX_LISTED + 1)
    inputs = await connection.fetch(_SQL["assets"], pipeline, True, MAX_LISTED + 1)
    outputs = await connection.fetch(_SQL["assets"], pipeline, False, MAX_LISTED + 1)
    profiles = await job_profiles(connection, [own_job, *(row["job"] for row in jobs)])
    return PipelineDetail.of(
        asdict(summary) | described(profiles[own_job]),
        jobs=[JobDetail.of(row, **described(profiles[row["job"]])) for row in jobs[:MAX_LISTED]],
        inputs=[row["fqn"] for row in inputs[:MAX_LISTED]],
        outputs=[row["fqn"] for row in outputs[:MAX_LISTED]],
        truncated=max(len(jobs), len(inputs), len(outputs)) > MAX_LISTED,
    )


async def _summaries(connection: Connection, rows: Sequence[Record]) -> list[PipelineSummary]:
    runs = await load_runs(connection, [row["last_run"] for row in rows])
    return [PipelineSummary.of(row, last_run=runs.get(row["last_run"])) for row in rows]
