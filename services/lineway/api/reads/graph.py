"""The graph, and the questions that walk it."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field, ValidationError

from lineway.api.database import QueryDb
from lineway.api.reads.common import At, Cursor, Depth, Limit, answer
from lineway.api.reads.documents import Format, document, text_reply
from lineway.base.errors import LinewayError
from lineway.base.models import Model, Text
from lineway.base.times import Time
from lineway.query import assets, graph, impact, replies, run_replies
from lineway.query.column_names import find_column
from lineway.query.column_path import ColumnPath
from lineway.query.edges import View
from lineway.query.lookup import find_asset, find_pipeline
from lineway.query.paging import MAX_COLUMN_EDGES, MAX_EDGES, Page
from lineway.query.walk import DOWN, UP
from lineway.rules.documents.impact import impact_csv_with_blind_spots, impact_markdown, impact_mermaid
from lineway.rules.documents.mermaid import Arrow, as_mermaid
from lineway.serving.guard import Reader

router = APIRouter(tags=["graph"])
EdgeLimit = Annotated[
    int | None,
    Query(ge=1, le=100_000, description="The most edges, and column edges, in a reply. By default 2,000 and 100,000."),
]
_IMPACT_WRITERS = {"csv": impact_csv_with_blind_spots, "markdown": impact_markdown, "mermaid": impact_mermaid}


class GraphQuery(BaseModel):
    asset: Text | None = None
    column: Text | None = Field(None, description="Follow only this column of `asset`.")
    pipeline: Text | None = Field(None, description="Start from this pipeline's edges, not from an asset.")
    namespace: Text | None = Field(None, description="The pipeline's namespace, where two have one FQN.")
    upstream: Depth = 3
    downstream: Depth = 3
    at: Time | None = Field(None, description="As it stood then, under today's names.")
    past: bool = Field(False, description="Include superseded edges.")
    since: Time | None = Field(None, description="Only edges seen since then.")
    columns: bool = Field(False, description="Give each edge's column lineage.")
    indirect: bool = Field(False, description="With `column`: follow joins and filters too.")
    limit: EdgeLimit = None
    cursor: Cursor = None


# FastAPI inspects each parameter's type on every request, and for these 13 that costs a fifth of a small read.
_PARAMETERS = [
    {"name": name, "in": "query", "description": schema.get("description"), "schema": schema}
    for name, schema in GraphQuery.model_json_schema()["properties"].items()
]


@router.get("/graph", response_model=replies.Graph, openapi_extra={"parameters": _PARAMETERS})
async def get_graph(db: QueryDb, request: Request) -> Response:
    """What lies upstream and downstream of an asset, a column or a pipeline, nearest first."""
    try:
        query = GraphQuery.model_validate(dict(request.query_params))
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
    asset, column, pipeline = query.asset, query.column, query.pipeline
    view = View(query.at, query.past, query.since, query.columns or column is not None)
    depths, page = {UP: query.upstream, DOWN: query.downstream}, Page.of_edges(query.cursor, query.limit)
    if pipeline is not None and asset is None and column is None:
        return answer(
            await graph.pipeline_graph(db, view, await find_pipeline(db, pipeline, query.namespace), depths, page)
        )
    if asset is None or pipeline is not None:
        raise LinewayError("Give either `asset`, with or without `column`, or `pipeline`")
    start = await find_asset(db, asset)
    if column is None:
        return answer(await graph.asset_graph(db, view, start, depths, page))
    column = (await find_column(db, start, column)).name
    return answer(await graph.column_graph(db, ColumnPath(view, query.indirect), start, column, depths, page))


@router.get("/impact", response_model=replies.Impact)
async def get_impact(
    db: QueryDb,
    request: Request,
    asset: Text,
    column: Text | None = None,
    depth: Annotated[int, Query(ge=1, le=10_000)] = 10_000,
    since: Time | None = None,
    limit: EdgeLimit = None,
    cursor: Cursor = None,
    form: Annotated[
        Format,
        Query(alias="format", description=f"Any but `json` gives a document, by default of {MAX_EDGES:,} edges."),
    ] = "json",
) -> Response:
    """Everything that a change to an asset or column would affect, through joins and filters too."""
    start = await find_asset(db, asset)
    found = None if column is None else await find_column(db, start, column)
    view, page = (
        View(since=since, columns=True),
        Page.of_edges(cursor, limit if form == "json" else limit or MAX_COLUMN_EDGES),
    )
    reply = await impact.impact(db, view, start, found, depth, page, request.app.state.status_reader.delay)
    return answer(reply) if form == "json" else await document(reply, form, _IMPACT_WRITERS[form])


@router.get("/path", response_model=replies.Route)
async def get_path(db: QueryDb, source: Text, target: Text, at: Time | None = None) -> Response:
    """How data gets from one asset to another."""
    return answer(await graph.shortest_path(db, View(at), await find_asset(db, source), await find_asset(db, target)))


@router.get("/edge", response_model=run_replies.EdgeDetails)
async def get_edge(
    db: QueryDb, source: Text, target: Text, at: At = None, limit: Limit = 50, cursor: Cursor = None
) -> Response:
    """The column lineage, SQL and last run behind the edges between two assets."""
    ends = await find_asset(db, source), await find_asset(db, target)
    return answer(await assets.edge_details(db, *ends, Page.of(cursor, limit), at))


class DiagramArrow(Model):
    source: str
    target: str
    label: str
    dashed: bool = False


class Diagram(Model):
    names: list[str] = Field(max_length=MAX_EDGES, description="These are drawn even if no arrow touches them.")
    arrows: list[DiagramArrow] = Field(max_length=MAX_EDGES)


@router.post("/mermaid", response_class=PlainTextResponse)
async def write_mermaid(reader: Reader, diagram: Diagram) -> Response:
    """Writes a view that was put together from several reads as a Mermaid flowchart. It reads and stores nothing."""
    arrows = (Arrow(each.source, each.target, each.label, each.dashed) for each in diagram.arrows)
    return await text_reply(as_mermaid(diagram.names, arrows), "mermaid")
