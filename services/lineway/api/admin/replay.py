"""These routes replay past events, and export the archive as JSON Lines."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse

from lineway.admin.replay.selection import Selection
from lineway.admin.replay.sources import Cursor, archive_page
from lineway.admin.replay.steps import ReplayRequest, ReplayStep, read_events, replay_step
from lineway.api.database import Db, borrow
from lineway.rules.lineage.archive import split_line
from lineway.serving.guard import ADMIN, Admin
from lineway.store import audit
from lineway.store.database import Pool

router = APIRouter(tags=["replay"], dependencies=[ADMIN])
_EVENTS_AT_A_TIME = 1000
_MEDIA_TYPE = "application/x-ndjson"


@router.post("/replay")
async def replay_some_events(admin: Admin, db: Db, request: Request, replay: ReplayRequest) -> ReplayStep:
    """Does one step of a replay. Call it again with the same fields and `after`, until `next` is null."""
    step = await replay_step(db, request.app.state.config, replay)
    if not replay.after and not replay.dry_run:
        await audit.record(db, admin.name, "replay", **replay.model_dump(exclude_defaults=True, exclude={"limit"}))
    return step


@router.get("/archive", response_class=StreamingResponse, responses={200: {"content": {_MEDIA_TYPE: {}}}})
async def export_archive(request: Request, db: Db, selection: Annotated[Selection, Query()]) -> StreamingResponse:
    """Returns events as they were sent, but scrubbed of secrets, in the order they were stored."""
    await selection.chosen(db, [])  # This refuses an unknown pipeline before the reply begins.
    return StreamingResponse(_lines(request.app.state.pool, selection), media_type=_MEDIA_TYPE)


async def _lines(pool: Pool, selection: Selection) -> AsyncIterator[bytes]:
    """Holds no connection while the client reads."""
    cursor: Cursor | None = None
    while cursor is None or cursor.remaining:
        async with borrow(pool) as connection:
            page = await archive_page(connection, selection, cursor, _EVENTS_AT_A_TIME)
            cursor, bodies = page.next, [split_line(line)[0] for line in page.bodies]
            if not selection.is_everything:
                bodies = [event.body for event in await selection.chosen(connection, read_events(page)[0])]
        if bodies:
            yield b"\n".join([*bodies, b""])
