"""What the read routes share."""

from datetime import UTC, datetime
from typing import Annotated

import msgspec
from fastapi import Query, Request, Response

from lineway.base.models import Text
from lineway.base.times import Time

At = Annotated[Time | None, Query(description="As it stood then, under today's names.")]
Cursor = Annotated[Text | None, Query(description="An earlier reply's `next`, with the same other parameters.")]
Depth = Annotated[int, Query(ge=0, le=10_000)]
Limit = Annotated[int, Query(ge=1, le=1000)]


def known_until(request: Request) -> datetime:
    """A write may be waiting in Lineway's own backlog, so nothing is late by a later time than this."""
    until: datetime = datetime.now(UTC) - request.app.state.lag
    return until


def answer(reply: msgspec.Struct) -> Response:
    return Response(msgspec.json.encode(reply), media_type="application/json")
