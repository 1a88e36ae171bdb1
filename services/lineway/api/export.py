"""The whole graph as JSON Lines."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from datetime import datetime
from typing import Any

import msgspec
from asyncpg import Record
from fastapi import APIRouter, Depends, Request
from fastapi.responses import StreamingResponse

from lineway.api.database import Db, snapshot
from lineway.base.errors import UnavailableError
from lineway.rules.lineage.columns import decode_columns
from lineway.serving.guard import Reader, caller_of
from lineway.store.database import Pool, load_queries

router = APIRouter(tags=["graph"])
# Each export holds a connection for as long as its client takes, and other routes need the rest.
MAX_EXPORTS, MAX_EXPORTS_OF_A_CALLER = 4, 3
_SQL = load_queries(__file__)
_ROWS_AT_A_TIME = 500
_MEDIA_TYPE = "application/x-ndjson"
_encode_lines = msgspec.json.Encoder().encode_lines


class _Column(msgspec.Struct, gc=False):
    source: str
    target: str | None
    type: str
    subtypes: tuple[str, ...]
    masking: bool


class _Edge(msgspec.Struct, tag_field="record", tag="edge", rename="camel", gc=False):
    source: str
    target: str
    pipeline: str
    current: bool
    first_seen: datetime
    last_seen: datetime
    superseded_at: datetime | None
    columns: list[_Column]


async def _export_turn(request: Request) -> AsyncIterator[None]:
    name, exporters = (await caller_of(request, "read")).name, request.app.state.exporters
    if len(exporters) >= MAX_EXPORTS or exporters.count(name) >= MAX_EXPORTS_OF_A_CALLER:
        raise UnavailableError(f"{len(exporters)} exports are running; try again when one has ended")
    exporters.append(name)
    try:
        yield
    finally:
        exporters.remove(name)


@router.get(
    "/export",
    dependencies=[Depends(_export_turn)],
    response_class=StreamingResponse,
    responses={200: {"content": {_MEDIA_TYPE: {}}}},
)
async def export_graph(request: Request, caller: Reader, _: Db) -> StreamingResponse:
    """Assets, pipelines, runs and edges from one snapshot. Equal graphs give equal bytes."""
    state = request.app.state
    denied = await state.clearance.denied(caller)
    return StreamingResponse(export_lines(state.masked_pool if denied else state.pool, denied), media_type=_MEDIA_TYPE)


async def export_lines(pool: Pool, denied: Sequence[int] = ()) -> AsyncGenerator[bytes]:
    async with snapshot(pool, denied) as connection:
        await connection.execute(
            "SET LOCAL cursor_tuple_fraction = 1; SET LOCAL idle_in_transaction_session_timeout = '60s';"
            "SET LOCAL statement_timeout TO DEFAULT"
        )
        horizon = await connection.fetchval("SELECT supersede_horizon()")
        shapes: dict[str, Callable[[Record], object]] = {
            "assets": lambda row: {"record": "asset", **row},
            "pipelines": lambda row: {"record": "pipeline", **row},
            "runs": lambda row: {"record": "run", **row},
            "edges": lambda row: _edge(row, horizon),
        }
        for query, shape in shapes.items():
            cursor = await connection.cursor(_SQL[query])
            while rows := await cursor.fetch(_ROWS_AT_A_TIME):
                yield _encode_lines(map(shape, rows))


def _edge(row: Record, horizon: datetime) -> _Edge:
    columns = [
        _Column(each.source, each.target, "DIRECT" if each.direct else "INDIRECT", each.subtypes, each.masking)
        for each in (decode_columns(row["columns"]) if row["current"] else ())
        if each.superseded_at is None or each.superseded_at > horizon
    ]
    fields: dict[str, Any] = {**row, "columns": columns}
    return _Edge(**fields)
