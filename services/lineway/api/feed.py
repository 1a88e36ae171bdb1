"""The change feed's route."""

import asyncio
import time
from datetime import datetime
from typing import Annotated

import msgspec
from fastapi import APIRouter, Query, Request, Response
from pydantic import ConfigDict, Field

from lineway.api.database import borrow
from lineway.base.errors import ConflictError
from lineway.base.models import Model
from lineway.serving.guard import Reader
from lineway.store.feed import last_expired, number_changes, read_changes

router = APIRouter(tags=["feed"])
_POLL_SECONDS = 0.25


class FeedChange(Model):
    """Its further fields depend on its type; docs/watching.md lists them."""

    model_config = ConfigDict(extra="allow")
    position: int
    type: str
    at: datetime


class Feed(Model):
    changes: list[FeedChange]
    position: int = Field(description="Pass it as `after` for the next changes.")
    latest: int = Field(description="The position of the newest change.")


@router.get("/feed", response_model=Feed)
async def get_feed(
    caller: Reader,
    request: Request,
    after: Annotated[int, Query(ge=0, lt=2**62, description="0 starts with the oldest change that is kept.")] = 0,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
    wait: Annotated[float, Query(ge=0, le=45, description="Seconds to wait for a change, if there is none.")] = 0,
) -> Response:
    """Changes in order, with none skipped. Answers 409 if some after `after` have expired."""
    state, deadline = request.app.state, time.monotonic() + wait
    while True:
        denied = await state.clearance.denied(caller)
        async with borrow(state.pool) as connection:  # It holds no connection while it waits.
            latest = await number_changes(connection)
            if after > latest:
                raise ConflictError(
                    f"The feed has only reached {latest}; was the database restored? Start again from 0"
                )
            if after < latest or time.monotonic() >= deadline:
                async with connection.transaction(isolation="repeatable_read", readonly=True):
                    if 0 < after < (expired := await last_expired(connection)):
                        raise ConflictError(f"The changes up to {expired} have expired; start again from there")
                    after = after or await last_expired(connection)
                    changes = await read_changes(connection, after, limit, denied)
                position = after + len(changes)
                reply = {"changes": changes, "position": position, "latest": max(latest, position)}
                return Response(msgspec.json.encode(reply), media_type="application/json")
        await asyncio.sleep(_POLL_SECONDS)
