"""Pipelines and their runs."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from lineway.api.database import QueryDb
from lineway.api.reads.common import Cursor, Limit, answer
from lineway.base.models import Text
from lineway.query import events, pipelines, run_replies, runs, trends
from lineway.query.lookup import find_pipeline
from lineway.rules.naming.ids import run_key
from lineway.serving.guard import ADMIN

router = APIRouter(tags=["runs"])
RunId = Annotated[Text, Query(alias="runId")]
Namespace = Annotated[Text | None, Query(description="Needed only where two pipelines have one FQN.")]


@router.get("/pipelines", response_model=run_replies.Pipelines)
async def list_pipelines(
    db: QueryDb,
    q: Annotated[Text, Query(description="Text that the name must hold.")] = "",
    silent: Annotated[bool, Query(description="Only those that have been quiet for unusually long.")] = False,
    state: Annotated[
        run_replies.RunState | None, Query(description="Only those whose last run is in this state.")
    ] = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> Response:
    """Pipelines in order of name, each with its last run."""
    return answer(await pipelines.list_pipelines(db, q, silent, state, limit, cursor))


@router.get("/pipeline", response_model=run_replies.PipelineDetail)
async def get_pipeline(db: QueryDb, fqn: Text, namespace: Namespace = None) -> Response:
    return answer(await pipelines.pipeline_detail(db, await find_pipeline(db, fqn, namespace)))


@router.get("/pipeline/runs", response_model=run_replies.Runs)
async def list_pipeline_runs(
    db: QueryDb, fqn: Text, namespace: Namespace = None, limit: Limit = 50, cursor: Cursor = None
) -> Response:
    """A pipeline's top-level runs, newest first."""
    return answer(await runs.pipeline_runs(db, await find_pipeline(db, fqn, namespace), limit, cursor))


@router.get("/pipeline/trend", response_model=trends.Trend)
async def get_pipeline_trend(
    db: QueryDb,
    fqn: Text,
    namespace: Namespace = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 30,
    cursor: Cursor = None,
) -> Response:
    """A pipeline's top-level runs, newest first, each with the rows that it wrote and the step that failed."""
    return answer(await trends.pipeline_trend(db, await find_pipeline(db, fqn, namespace), limit, cursor))


@router.get("/run", response_model=run_replies.RunDetail)
async def get_run(db: QueryDb, namespace: Text, run_id: RunId) -> Response:
    """A run with its tree, which shows each job's newest runs."""
    return answer(await runs.run_detail(db, await runs.find_run(db, namespace, run_id)))


@router.get("/run/children", response_model=run_replies.Runs)
async def list_child_runs(
    db: QueryDb, namespace: Text, run_id: RunId, limit: Limit = 100, cursor: Cursor = None
) -> Response:
    """A run's children, job by job, newest first."""
    return answer(await runs.child_runs(db, await runs.find_run(db, namespace, run_id), limit, cursor))


@router.get("/run/dead-letters", response_model=run_replies.RunDeadLetters)
async def list_run_dead_letters(db: QueryDb, namespace: Text, run_id: RunId) -> Response:
    """The events of a run that could not be processed. Without them, the run may be unknown, or seem to go on."""
    return answer(await runs.dead_letters_of(db, run_key(namespace, run_id)))


@router.get("/run/events", response_model=run_replies.RawEvents, dependencies=[ADMIN])
async def list_run_events(
    db: QueryDb, namespace: Text, run_id: RunId, limit: Limit = 50, cursor: Cursor = None
) -> Response:
    """A run's events as they were sent, but for secrets, in order of arrival. Needs `admin`."""
    return answer(await events.run_events(db, run_key(namespace, run_id), limit, cursor))
