"""The whole graph as JSON Lines."""

from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from datetime import datetime
from typing import Annotated

import msgspec
from asyncpg import Record
from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import StreamingResponse

from lineway.api.database import PLANNER_SWITCHES, Db, snapshot
from lineway.base.errors import UnavailableError
from lineway.query.assets import described
from lineway.query.gone_columns import load_gone_columns
from lineway.query.masked_columns import column_decoder
from lineway.query.profiles import asset_profiles
from lineway.query.replies import BASIS_NAMES
from lineway.query.runs import load_runs
from lineway.query.schemas import nested
from lineway.rules.lineage.evidence import Profile
from lineway.rules.lineage.gone_columns import GoneColumns, gone_at
from lineway.serving.guard import Reader, caller_of
from lineway.store.database import Connection, Pool, load_queries

router = APIRouter(tags=["graph"])
# Each export holds a connection for as long as its client takes, and other routes need the rest.
MAX_EXPORTS, MAX_EXPORTS_OF_A_CALLER = 4, 3
_SQL = load_queries(__file__)
_ROWS_AT_A_TIME = 500
_MEDIA_TYPE = "application/x-ndjson"
_encode_lines = msgspec.json.Encoder().encode_lines


class _Column(msgspec.Struct, omit_defaults=True, gc=False):
    source: str
    target: str | None
    type: str
    subtypes: tuple[str, ...]
    masking: bool
    broken: bool
    expression: str = ""


class _Edge(msgspec.Struct, tag_field="record", tag="edge", rename="camel", gc=False):
    source: str
    target: str
    pipeline: str
    current: bool
    first_seen: datetime
    last_seen: datetime
    superseded_at: datetime | None
    columns: list[_Column]
    basis: str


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
async def export_graph(
    request: Request,
    caller: Reader,
    _: Db,
    details: Annotated[bool, Query(description="Add assets' columns and owners, and runs' jobs and times.")] = False,
) -> StreamingResponse:
    """Assets, pipelines, runs and edges from one snapshot. Equal graphs give equal bytes."""
    state = request.app.state
    denied = await state.clearance.denied(caller)
    lines = export_lines(state.masked_pool if denied else state.pool, denied, details)
    return StreamingResponse(lines, media_type=_MEDIA_TYPE)


async def export_lines(pool: Pool, denied: Sequence[int] = (), details: bool = False) -> AsyncGenerator[bytes]:
    async with snapshot(pool, denied) as connection:
        await connection.execute(
            "SET LOCAL cursor_tuple_fraction = 1; SET LOCAL idle_in_transaction_session_timeout = '60s';"
            "SET LOCAL statement_timeout TO DEFAULT"
        )
        horizon = await connection.fetchval("SELECT supersede_horizon()")
        for record in ("asset", "pipeline", "run"):
            describe = _DESCRIBERS.get(record) if details else None
            async for rows in _batches(connection, f"{record}_keys" if describe else f"{record}s"):
                fields = await describe(connection, rows) if describe else rows
                yield _encode_lines({"record": record, **each} for each in fields)
        asked: set[int] = set()
        gone: dict[int, GoneColumns] = {}
        async for rows in _batches(connection, "edges"):
            ends = {row[end] for row in rows if len(row["columns"]) > 1 for end in ("source_id", "target_id")} - asked
            asked |= ends
            gone |= await load_gone_columns(connection, ends)
            yield _encode_lines(_edge(row, horizon, gone) for row in rows)


async def _batches(connection: Connection, query: str) -> AsyncIterator[list[Record]]:
    """The query may scan whole tables. The lookups for each batch must not, or the time would be quadratic."""
    await connection.execute("".join(f"SET LOCAL {name} TO DEFAULT;" for name in PLANNER_SWITCHES))
    cursor = await connection.cursor(_SQL[query])
    await connection.execute("".join(f"SET LOCAL {name} = {value};" for name, value in PLANNER_SWITCHES.items()))
    while rows := await cursor.fetch(_ROWS_AT_A_TIME):
        yield rows


async def _describe_assets(connection: Connection, rows: Sequence[Record]) -> list[dict[str, object]]:
    profiles = await asset_profiles(connection, [row["id"] for row in rows])
    return [_asset(row, profiles[row["id"]]) for row in rows]


async def _describe_runs(connection: Connection, rows: Sequence[Record]) -> list[dict[str, object]]:
    runs = await load_runs(connection, [row["key"] for row in rows])
    return [msgspec.to_builtins(runs[row["key"]]) for row in rows]


_DESCRIBERS = {"asset": _describe_assets, "run": _describe_runs}


def _asset(row: Record, profile: Profile) -> dict[str, object]:
    said = described(profile)
    return {
        **{field: row[field] for field in ("fqn", "kind", "service")},
        **{field: said[field] for field in ("description", "owners", "tags")},
        "type": profile.type or None,
        "dropped": bool(profile.dropped),
        "columns": nested(profile.columns or ()),
    }


def _edge(row: Record, horizon: datetime, gone: Mapping[int, GoneColumns]) -> _Edge:
    from_source, from_target = gone.get(row["source_id"]), gone.get(row["target_id"])
    columns = [
        _Column(
            each.source,
            each.target,
            "DIRECT" if each.direct else "INDIRECT",
            each.subtypes,
            each.masking,
            bool(from_source and gone_at(from_source, each.source)),
            each.expression,
        )
        for each in (column_decoder()(row["columns"]) if row["current"] else ())
        if each.superseded_at is None or each.superseded_at > horizon
        if not (from_target and each.target and gone_at(from_target, each.target))
    ]
    times = row["first_seen"], row["last_seen"], row["superseded_at"]
    return _Edge(
        row["source"], row["target"], row["pipeline"], row["current"], *times, columns, BASIS_NAMES[row["basis"]]
    )
