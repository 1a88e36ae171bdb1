"""What is written but not read, and the columns that nothing uses."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from lineway.api.database import QueryDb
from lineway.api.reads.common import Cursor, Limit, answer
from lineway.base.models import Text
from lineway.query import unused
from lineway.query.lookup import find_asset

router = APIRouter(prefix="/unused", tags=["unused"])


@router.get("", response_model=unused.UnreadAssets)
async def list_unread_assets(
    db: QueryDb,
    request: Request,
    days: Annotated[int, Query(ge=1, le=36_500)] = 30,
    limit: Limit = 200,
    cursor: Cursor = None,
) -> Response:
    """Assets that jobs write, and that no job has read for this many days."""
    since = datetime.now(UTC) - timedelta(days=days)
    return answer(await unused.unread_assets(db, since, limit, cursor, request.app.state.status_reader.delay))


@router.get("/columns", response_model=unused.UnusedColumns)
async def list_unused_columns(
    db: QueryDb,
    request: Request,
    asset: Annotated[Text | None, Query(description="By default, every asset that some job reads.")] = None,
    limit: Annotated[int, Query(ge=1, le=1000, description="The most assets to look at.")] = 200,
    cursor: Cursor = None,
) -> Response:
    """Columns that no job uses, whether for their values or in a join, filter or sort."""
    delay = request.app.state.status_reader.delay
    if asset is None:
        return answer(await unused.unused_columns(db, limit, cursor, delay))
    return answer(await unused.unused_columns_of(db, [await find_asset(db, asset)], delay))
