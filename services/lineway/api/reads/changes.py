"""What changed between two times."""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Query, Response

from lineway.api.database import QueryDb
from lineway.api.reads.common import Cursor, Depth, Limit, answer
from lineway.base.errors import LinewayError
from lineway.base.models import Text
from lineway.base.times import Time
from lineway.query import changes, replies, schemas
from lineway.query.changes import Period
from lineway.query.lookup import find_asset
from lineway.query.walk import DOWN, UP
from lineway.store.database import Connection

router = APIRouter(tags=["changes"])
_Find = Callable[[Connection, Period, int, str | None], Awaitable[replies.Reply]]


def _add_route(path: str, find: _Find, reply: type[replies.Reply]) -> None:
    @router.get(path, response_model=reply, name=find.__name__, description=reply.__doc__)
    async def read(
        db: QueryDb,
        start: Annotated[Time, Query(alias="from")],
        end: Annotated[Time | None, Query(alias="to", description="By default, now.")] = None,
        asset: Annotated[Text | None, Query(description="Only around this asset.")] = None,
        upstream: Depth = 3,
        downstream: Depth = 3,
        limit: Limit = 200,
        cursor: Cursor = None,
    ) -> Response:
        period = Period(start, end or datetime.now(UTC))
        if period.start > period.end:
            raise LinewayError("`from` must not be later than `to`")
        if asset is not None:
            period = await changes.around(db, period, await find_asset(db, asset), {UP: upstream, DOWN: downstream})
        return answer(await find(db, period, limit, cursor))


_add_route("/changes", changes.edge_changes, replies.Changes)
_add_route("/changes/schemas", schemas.schema_changes, replies.SchemaChanges)
_add_route("/changes/stopped", changes.stopped_edges, replies.StoppedEdges)
