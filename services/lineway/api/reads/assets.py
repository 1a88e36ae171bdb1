"""Finding things, and what is known of an asset."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from lineway.api.database import QueryDb
from lineway.api.reads.common import At, Cursor, Limit, answer, known_until
from lineway.base.models import Text
from lineway.query import assets, browse, replies, run_replies, runs, schemas, why
from lineway.query.lookup import find_asset
from lineway.query.paging import Page
from lineway.query.search import SearchHits, search_names, with_ending

router = APIRouter(tags=["assets"])


@router.get("/search", response_model=SearchHits)
async def search(
    db: QueryDb,
    q: Annotated[Text, Query(description="Words that the name must hold, in any case.")],
    only: Annotated[Literal["asset", "column", "pipeline"] | None, Query(alias="type")] = None,
    limit: Limit = 20,
    cursor: Cursor = None,
) -> Response:
    """Assets, columns and pipelines by name, whole names first; then by their tags, owners and descriptions."""
    return answer(await search_names(db, q, only, Page.of(cursor, limit)))


@router.get("/names", response_model=replies.Hits)
async def complete_name(db: QueryDb, ending: Text, limit: Limit = 20, cursor: Cursor = None) -> Response:
    """The assets whose names have this ending; if there are none, such columns; then such pipelines."""
    return answer(await with_ending(db, ending, Page.of(cursor, limit)))


@router.get("/browse", response_model=browse.Children)
async def list_children(
    db: QueryDb,
    request: Request,
    under: Annotated[Text, Query(description="A group's `fqn`, in its exact case. By default, the top.")] = "",
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Response:
    """Services and buckets; under those, databases, schemas, folders and assets."""
    return answer(await browse.browse(db, under, limit, cursor, known_until(request)))


@router.get("/why", response_model=why.Why)
async def explain_edge(db: QueryDb, source: Text, target: Text) -> Response:
    """Why there is, or is not, an edge from one asset to another."""
    return answer(await why.why(db, await find_asset(db, source), await find_asset(db, target)))


@router.get("/asset", response_model=replies.AssetDetail)
async def get_asset(db: QueryDb, fqn: Text, at: At = None) -> Response:
    return answer(await assets.asset_detail(db, await find_asset(db, fqn), at))


@router.get("/asset/schemas", response_model=replies.SchemaHistory)
async def get_schema_history(db: QueryDb, fqn: Text, limit: Limit = 20, cursor: Cursor = None) -> Response:
    return answer(await schemas.schema_history(db, await find_asset(db, fqn), Page.of(cursor, limit)))


@router.get("/asset/runs", response_model=run_replies.AssetRuns)
async def list_asset_runs(
    db: QueryDb, fqn: Text, role: Literal["read", "write"] | None = None, limit: Limit = 20, cursor: Cursor = None
) -> Response:
    """The runs that read or wrote an asset, newest first, with their counts and assertions."""
    return answer(await runs.asset_runs(db, await find_asset(db, fqn), role, limit, cursor))
