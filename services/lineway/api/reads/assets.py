"""Finding things, and what is known of an asset."""

from typing import Annotated, Literal

from fastapi import Query, Request, Response

from lineway.api.reads.common import Cursor, Limit, answer, read_router, reading
from lineway.base.models import Text
from lineway.query import assets, replies, run_replies, runs, schemas, why
from lineway.query.lookup import find_asset
from lineway.query.paging import Page
from lineway.query.search import search_names, with_ending

router = read_router("assets")


@router.get("/search", response_model=replies.Hits)
async def search(
    request: Request,
    q: Annotated[Text, Query(description="Words that the name must hold, in any case.")],
    only: Annotated[Literal["asset", "column", "pipeline"] | None, Query(alias="type")] = None,
    limit: Limit = 20,
    cursor: Cursor = None,
) -> Response:
    """Assets, columns and pipelines by name, whole names first."""
    async with reading(request) as db:
        return answer(await search_names(db, q, only, Page.of(cursor, limit)))


@router.get("/names", response_model=replies.Hits)
async def complete_name(request: Request, ending: Text, limit: Limit = 20, cursor: Cursor = None) -> Response:
    """The assets whose names end so; failing those, the columns; failing those, the pipelines."""
    async with reading(request) as db:
        return answer(await with_ending(db, ending, Page.of(cursor, limit)))


@router.get("/why", response_model=why.Why)
async def explain_edge(request: Request, source: Text, target: Text) -> Response:
    """Why there is, or is not, an edge from one asset to another."""
    async with reading(request) as db:
        return answer(await why.why(db, await find_asset(db, source), await find_asset(db, target)))


@router.get("/asset", response_model=replies.AssetDetail)
async def get_asset(request: Request, fqn: Text) -> Response:
    async with reading(request) as db:
        return answer(await assets.asset_detail(db, await find_asset(db, fqn)))


@router.get("/asset/schemas", response_model=replies.SchemaHistory)
async def get_schema_history(request: Request, fqn: Text, limit: Limit = 20, cursor: Cursor = None) -> Response:
    async with reading(request) as db:
        return answer(await schemas.schema_history(db, await find_asset(db, fqn), Page.of(cursor, limit)))


@router.get("/asset/runs", response_model=run_replies.AssetRuns)
async def list_asset_runs(
    request: Request, fqn: Text, role: Literal["read", "write"] | None = None, limit: Limit = 20, cursor: Cursor = None
) -> Response:
    """The runs that read or wrote it, newest first, with their counts and assertions."""
    async with reading(request) as db:
        return answer(await runs.asset_runs(db, await find_asset(db, fqn), role, limit, cursor))
