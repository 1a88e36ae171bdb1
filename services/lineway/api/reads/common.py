"""What the read routes share."""

from contextlib import AbstractAsyncContextManager
from datetime import UTC, datetime
from typing import Annotated

import msgspec
from fastapi import Query, Request, Response
from pydantic import AfterValidator

from lineway.api.database import borrow
from lineway.query.replies import Reply
from lineway.runtime.models import Text
from lineway.store.database import Connection

_encode = msgspec.json.Encoder().encode

Cursor = Annotated[Text | None, Query(description="An earlier reply's `next`, with the same other parameters.")]
Limit = Annotated[int, Query(ge=1, le=1000)]
Time = Annotated[datetime, AfterValidator(lambda time: time if time.tzinfo else time.replace(tzinfo=UTC))]


def reading(request: Request) -> AbstractAsyncContextManager[Connection]:
    """Cheaper than a dependency, which counts in a reply that takes a millisecond."""
    return borrow(request.app.state.read_pool)


def answer(reply: Reply) -> Response:
    return Response(_encode(reply), media_type="application/json")
