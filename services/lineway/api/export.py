"""The whole graph as JSON Lines."""

from collections.abc import AsyncIterator, Callable
from datetime import datetime

import msgspec
from asyncpg import Record
from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse

from lineway.api.database import Db, borrow
from lineway.auth.guard import READ
from lineway.lineage.columns import decode_columns
from lineway.naming.fqn import quote
from lineway.store.database import Pool, load_queries
from lineway.store.settings import load_settings

router = APIRouter(tags=["graph"], dependencies=[READ])
_SQL = load_queries(__file__)
_ROWS_AT_A_TIME = 2000
_MEDIA_TYPE = "application/x-ndjson"
_encode_lines = msgspec.json.Encoder().encode_lines


@router.get("/export", response_class=StreamingResponse, responses={200: {"content": {_MEDIA_TYPE: {}}}})
async def export_graph(request: Request, _: Db) -> StreamingResponse:
    """Assets, pipelines, runs and edges from one snapshot. Equal graphs give equal bytes."""
    return StreamingResponse(export_lines(request.app.state.pool), media_type=_MEDIA_TYPE)


async def export_lines(pool: Pool) -> AsyncIterator[bytes]:
    async with borrow(pool) as connection, connection.transaction(isolation="repeatable_read", readonly=True):
        await connection.execute(
            "SET LOCAL cursor_tuple_fraction = 1; SET LOCAL idle_in_transaction_session_timeout = '60s'"
        )
        service = quote((await load_settings(connection)).default_pipeline_service)
        horizon = await connection.fetchval("SELECT supersede_horizon()")
        shapes: dict[str, Callable[[Record], object]] = {
            "assets": lambda row: {"record": "asset", **row},
            "pipelines": lambda row: {
                "record": "pipeline",
                "fqn": f"{service}.{row[0]}",
                "namespace": row[1],
                "name": row[2],
            },
            "runs": lambda row: {"record": "run", **row},
            "edges": lambda row: _edge(row, service, horizon),
        }
        for query, shape in shapes.items():
            cursor = await connection.cursor(_SQL[query])
            while rows := await cursor.fetch(_ROWS_AT_A_TIME):
                yield _encode_lines(map(shape, rows))


def _edge(row: Record, pipeline_service: str, horizon: datetime) -> dict[str, object]:
    source, target, label, current, first_seen, last_seen, superseded_at, columns = row
    return {
        "record": "edge",
        "source": source,
        "target": target,
        "pipeline": f"{pipeline_service}.{label}",
        "current": current,
        "firstSeen": first_seen,
        "lastSeen": last_seen,
        "supersededAt": None if current else superseded_at,
        "columns": [
            {
                "source": column.source,
                "target": column.target,
                "type": "DIRECT" if column.direct else "INDIRECT",
                "subtypes": column.subtypes,
                "masking": column.masking,
            }
            for column in (decode_columns(columns) if current else ())
            if column.superseded_at is None or column.superseded_at > horizon
        ],
    }
