"""The graph, and the questions that walk it."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from lineway.api.reads.common import Cursor, Limit, Time, answer, reading
from lineway.auth.guard import READ
from lineway.query import replies
from lineway.runtime.models import Text

router = APIRouter(tags=["graph"], dependencies=[READ])
Depth = Annotated[int, Query(ge=0, le=10_000)]
EdgeLimit = Annotated[int, Query(ge=1, le=100_000, description="Edges in one reply.")]


@router.get("/graph", response_model=replies.Graph)
async def get_graph(
    request: Request,
    asset: Text | None = None,
    column: Annotated[Text | None, Query(description="Follow only this column of `asset`.")] = None,
    pipeline: Annotated[Text | None, Query(description="Start from this pipeline's edges, not from an asset.")] = None,
    namespace: Annotated[Text | None, Query(description="The pipeline's, where two have one FQN.")] = None,
    upstream: Depth = 3,
    downstream: Depth = 3,
    at: Annotated[Time | None, Query(description="As it stood then, under today's names.")] = None,
    past: Annotated[bool, Query(description="Include superseded edges.")] = False,
    since: Annotated[Time | None, Query(description="Only edges seen since then.")] = None,
    columns: Annotated[bool, Query(description="Give each edge's column lineage.")] = False,
    indirect: Annotated[bool, Query(description="With `column`: follow joins and filters too.")] = False,
    limit: EdgeLimit = 2000,
    cursor: Cursor = None,
) -> Response:
    """What lies upstream and downstream of an asset, a column or a pipeline, nearest first."""
    raise NotImplementedError


@router.get("/impact", response_model=replies.Impact)
async def get_impact(
    request: Request,
    asset: Text,
    column: Text | None = None,
    depth: Depth = 10_000,
    since: Time | None = None,
    limit: EdgeLimit = 2000,
    cursor: Cursor = None,
) -> Response:
    """Everything that a change to an asset or column would affect, through joins and filters too."""
    raise NotImplementedError


@router.get("/path", response_model=replies.Route)
async def get_path(request: Request, source: Text, target: Text, at: Time | None = None) -> Response:
    """How data gets from one asset to another."""
    raise NotImplementedError


@router.get("/changes", response_model=replies.Changes)
async def get_changes(
    request: Request,
    start: Annotated[Time, Query(alias="from")],
    end: Annotated[Time | None, Query(alias="to", description="By default, now.")] = None,
    asset: Annotated[Text | None, Query(description="Only around this asset.")] = None,
    upstream: Depth = 3,
    downstream: Depth = 3,
    limit: Limit = 200,
    cursor: Cursor = None,
) -> Response:
    """Edges and column edges that appeared or were superseded between two times."""
    raise NotImplementedError


@router.get("/edge", response_model=replies.EdgeDetails)
async def get_edge(request: Request, source: Text, target: Text, limit: Limit = 50, cursor: Cursor = None) -> Response:
    """The column lineage, SQL and last run behind the edges between two assets."""
    raise NotImplementedError
