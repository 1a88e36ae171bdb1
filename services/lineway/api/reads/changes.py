"""What changed between two times."""

from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response

from lineway.api.database import QueryDb
from lineway.api.reads.common import Cursor, Depth, Limit, answer
from lineway.api.reads.documents import document
from lineway.base.errors import LinewayError
from lineway.base.models import Text
from lineway.base.times import Time
from lineway.query import changes, replies, schemas
from lineway.query.all_changes import AllChanges, Find, all_changes
from lineway.query.changes import Period
from lineway.query.edge_history import EdgeHistory, edge_history
from lineway.query.failed_runs import FailedRuns, failed_runs
from lineway.query.lookup import find_asset
from lineway.query.walk import DOWN, UP
from lineway.rules.documents.changes import changes_document

router = APIRouter(tags=["changes"])


async def _period(
    db: QueryDb,
    start: Annotated[Time, Query(alias="from")],
    end: Annotated[Time | None, Query(alias="to", description="By default, now.")] = None,
    asset: Annotated[Text | None, Query(description="Only around this asset.")] = None,
    upstream: Depth = 3,
    downstream: Depth = 3,
) -> Period:
    period = Period(start, end or datetime.now(UTC))
    if period.start > period.end:
        raise LinewayError("`from` must not be later than `to`")
    if asset is None:
        return period
    return await changes.around(db, period, await find_asset(db, asset), {UP: upstream, DOWN: downstream})


_Period = Annotated[Period, Depends(_period)]


def _add_route(path: str, find: Find, reply: type[replies.Reply]) -> None:
    @router.get(path, response_model=reply, name=find.__name__, description=reply.__doc__)
    async def read(db: QueryDb, period: _Period, limit: Limit = 200, cursor: Cursor = None) -> Response:
        return answer(await find(db, period, limit, cursor))


_add_route("/changes", changes.edge_changes, replies.Changes)
_add_route("/changes/edges", edge_history, EdgeHistory)
_add_route("/changes/failed", failed_runs, FailedRuns)
_add_route("/changes/schemas", schemas.schema_changes, replies.SchemaChanges)
_add_route("/changes/stopped", changes.stopped_edges, replies.StoppedEdges)


@router.get("/changes/all", response_model=AllChanges)
async def get_all_changes(
    db: QueryDb, period: _Period, form: Annotated[Literal["json", "csv", "markdown"], Query(alias="format")] = "json"
) -> Response:
    """The period's failed runs, changes of columns and of edges, and stopped edges, with no paging."""
    reply = await all_changes(db, period)
    return answer(reply) if form == "json" else await document(reply, form, partial(changes_document, form))
