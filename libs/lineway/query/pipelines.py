"""Pipelines: their jobs, their last run, and whether they have gone silent."""

from collections.abc import Sequence
from typing import Any

import msgspec
from asyncpg import Record

from lineway.base.errors import NotFoundError
from lineway.query.assets import described
from lineway.query.paging import cut, read_cursor
from lineway.query.profiles import job_profiles
from lineway.query.run_replies import JobDetail, PipelineDetail, Pipelines, PipelineSummary
from lineway.query.runs import load_runs
from lineway.query.sql_parts import load_composed
from lineway.rules.lineage.evidence import Profile
from lineway.rules.naming.ids import job_id
from lineway.store.database import Connection

MAX_LISTED = 1000
_SQL = load_composed(__file__)


async def list_pipelines(
    connection: Connection, text: str, silent: bool, state: str | None, limit: int, cursor: str | None
) -> Pipelines:
    after = read_cursor(cursor, tuple[str, int]) if cursor else ("", 0)
    rows = await connection.fetch(_SQL["list"], text, *after, silent, state, limit + 1)
    shown, next_cursor = cut(rows, limit, lambda row: (row["label"], row["id"]))
    return Pipelines(await _summaries(connection, shown), next_cursor)


async def pipeline_detail(connection: Connection, pipeline: int) -> PipelineDetail:
    summaries = await _summaries(connection, await connection.fetch(_SQL["one"], pipeline))
    if not summaries:
        raise NotFoundError("The pipeline has just been deleted")
    own_job = job_id(summaries[0].namespace, summaries[0].name)
    jobs = await connection.fetch(_SQL["jobs"], pipeline, MAX_LISTED + 1)
    inputs = await connection.fetch(_SQL["assets"], pipeline, True, MAX_LISTED + 1)
    outputs = await connection.fetch(_SQL["assets"], pipeline, False, MAX_LISTED + 1)
    profiles = await job_profiles(connection, [own_job, *(row["job"] for row in jobs)])
    fields: tuple[Any, ...] = (
        *msgspec.structs.astuple(summaries[0]),
        *described(profiles.get(own_job, Profile())),
        [
            JobDetail(namespace, name, job_type, engine, last_seen, *described(profiles.get(job, Profile())))
            for job, namespace, name, job_type, engine, last_seen in jobs[:MAX_LISTED]
        ],
        [row[0] for row in inputs[:MAX_LISTED]],
        [row[0] for row in outputs[:MAX_LISTED]],
        max(len(jobs), len(inputs), len(outputs)) > MAX_LISTED,
    )
    return PipelineDetail(*fields)


async def _summaries(connection: Connection, rows: Sequence[Record]) -> list[PipelineSummary]:
    runs = await load_runs(connection, [row["last_run"] for row in rows])
    return [
        PipelineSummary(fqn, namespace, name, last_seen, runs.get(last_run), usual_gap, silent, retired)
        for _, _, fqn, namespace, name, last_seen, last_run, usual_gap, silent, retired in rows
    ]
