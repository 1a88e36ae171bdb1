"""Finding things, and what is known of an asset."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from lineway.api.reads.common import Cursor, Limit, answer, reading
from lineway.auth.guard import READ
from lineway.query import replies
from lineway.runtime.models import Text

router = APIRouter(tags=["assets"], dependencies=[READ])


@router.get("/search", response_model=replies.Hits)
async def search(
    request: Request,
    q: Annotated[Text, Query(description="Words that the name must hold, in any case.")],
    only: Annotated[Literal["asset", "column", "pipeline"] | None, Query(alias="type")] = None,
    limit: Limit = 20,
    cursor: Cursor = None,
) -> Response:
    """Assets, columns and pipelines by name, whole names first."""
    raise NotImplementedError


@router.get("/names", response_model=replies.Hits)
async def complete_name(request: Request, ending: Text, limit: Limit = 20, cursor: Cursor = None) -> Response:
    """The assets whose names end so; failing those, the columns; failing those, the pipelines."""
    raise NotImplementedError


@router.get("/asset", response_model=replies.AssetDetail)
async def get_asset(request: Request, fqn: Text) -> Response:
    raise NotImplementedError


@router.get("/asset/schemas", response_model=replies.SchemaHistory)
async def get_schema_history(request: Request, fqn: Text, limit: Limit = 20, cursor: Cursor = None) -> Response:
    raise NotImplementedError


@router.get("/asset/runs", response_model=replies.AssetRuns)
async def list_asset_runs(
    request: Request, fqn: Text, role: Literal["read", "write"] | None = None, limit: Limit = 20, cursor: Cursor = None
) -> Response:
    """The runs that read or wrote it, newest first, with their counts and assertions."""
    raise NotImplementedError
