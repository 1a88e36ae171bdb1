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

# Every read follows indexes from a few keys. These keep it so while statistics are missing or stale, and plan it once.
READ_SETTINGS = """
    SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
    SET max_parallel_workers_per_gather = 0; SET plan_cache_mode = force_generic_plan; SET work_mem = '16MB'
"""
_encode = msgspec.json.Encoder().encode

Cursor = Annotated[Text | None, Query(description="An earlier reply's `next`, with the same other parameters.")]
Limit = Annotated[int, Query(ge=1, le=1000)]
Time = Annotated[datetime, AfterValidator(lambda time: time if time.tzinfo else time.replace(tzinfo=UTC))]


def reading(request: Request) -> AbstractAsyncContextManager[Connection]:
    """Cheaper than a dependency, which counts in a reply that takes a millisecond."""
    return borrow(request.app.state.read_pool)


def answer(reply: Reply) -> Response:
    return Response(_encode(reply), media_type="application/json")
