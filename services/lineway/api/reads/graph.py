"""The graph, and the questions that walk it."""

from typing import Annotated

from fastapi import Query, Request, Response

from lineway.api.reads.common import Cursor, Depth, Limit, answer, read_router, reading
from lineway.base.errors import LinewayError
from lineway.base.models import Text
from lineway.base.times import Time
from lineway.query import assets, graph, impact, replies, run_replies
from lineway.query.column_path import Trail, find_column
from lineway.query.edges import View
from lineway.query.lookup import find_asset, find_pipeline
from lineway.query.paging import Page
from lineway.query.walk import DOWN, UP

router = read_router("graph")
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
    view, page = View(at, past, since, columns or column is not None), Page.of(cursor, limit)
    depths = {UP: upstream, DOWN: downstream}
    async with reading(request) as db:
        if pipeline is not None and asset is None and column is None:
            return answer(
                await graph.pipeline_graph(db, view, await find_pipeline(db, pipeline, namespace), depths, page)
            )
        if asset is None or pipeline is not None:
            raise LinewayError("Give either `asset`, with or without `column`, or `pipeline`")
        start = await find_asset(db, asset)
        if column is None:
            return answer(await graph.asset_graph(db, view, start, depths, page))
        column = await find_column(db, start, column)
        return answer(await graph.column_graph(db, Trail(view, indirect), start, column, depths, page))


@router.get("/impact", response_model=replies.Impact)
async def get_impact(
    request: Request,
    asset: Text,
    column: Text | None = None,
    depth: Annotated[int, Query(ge=1, le=10_000)] = 10_000,
    since: Time | None = None,
    limit: EdgeLimit = 2000,
    cursor: Cursor = None,
) -> Response:
    """Everything that a change to an asset or column would affect, through joins and filters too."""
    async with reading(request) as db:
        start = await find_asset(db, asset)
        column = None if column is None else await find_column(db, start, column)
        return answer(
            await impact.impact(db, View(since=since, columns=True), start, column, depth, Page.of(cursor, limit))
        )


@router.get("/path", response_model=replies.Route)
async def get_path(request: Request, source: Text, target: Text, at: Time | None = None) -> Response:
    """How data gets from one asset to another."""
    async with reading(request) as db:
        return answer(
            await graph.shortest_path(db, View(at), await find_asset(db, source), await find_asset(db, target))
        )


@router.get("/edge", response_model=run_replies.EdgeDetails)
async def get_edge(request: Request, source: Text, target: Text, limit: Limit = 50, cursor: Cursor = None) -> Response:
    """The column lineage, SQL and last run behind the edges between two assets."""
    async with reading(request) as db:
        ends = await find_asset(db, source), await find_asset(db, target)
        return answer(await assets.edge_details(db, *ends, Page.of(cursor, limit)))
