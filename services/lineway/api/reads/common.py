"""What the read routes share."""

import inspect
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Query, Request, Response
from fastapi.routing import APIRoute
from pydantic import ValidationError, create_model

from lineway.api.database import borrow
from lineway.base.errors import LinewayError
from lineway.base.models import Text
from lineway.query.replies import Reply
from lineway.serving.guard import READ
from lineway.serving.process import fields_at_fault
from lineway.store.database import Connection

# Every read follows indexes from a few keys. These keep it so while statistics are missing or stale, and plan it once.
READ_SETTINGS = """
    SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
    SET max_parallel_workers_per_gather = 0; SET plan_cache_mode = force_generic_plan; SET work_mem = '16MB'
"""
_encode = msgspec.json.Encoder().encode

Cursor = Annotated[Text | None, Query(description="An earlier reply's `next`, with the same other parameters.")]
Depth = Annotated[int, Query(ge=0, le=10_000)]
Limit = Annotated[int, Query(ge=1, le=1000)]


class _ReadRoute(APIRoute):
    """For an endpoint that takes the request and query parameters, and whose dependencies are guards.

    FastAPI inspects each parameter's type on every request, which takes longer than reading a small graph.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        _, *parameters = inspect.signature(self.endpoint).parameters.values()
        fields: dict[str, Any] = {
            each.name: (each.annotation, ... if each.default is each.empty else each.default) for each in parameters
        }
        validate = create_model(self.name, **fields).model_validate
        guards = [each.dependency for each in self.dependencies if each.dependency]

        async def handle(request: Request) -> Response:
            for guard in guards:
                await guard(request)
            try:
                arguments = validate(dict(request.query_params))
            except ValidationError as error:
                raise LinewayError(fields_at_fault(error.errors())) from None
            reply: Response = await self.endpoint(request, **vars(arguments))
            return reply

        return handle


def read_router(tag: str) -> APIRouter:
    return APIRouter(tags=[tag], dependencies=[READ], route_class=_ReadRoute)


def reading(request: Request) -> AbstractAsyncContextManager[Connection]:
    return borrow(request.app.state.read_pool)


def answer(reply: Reply) -> Response:
    return Response(_encode(reply), media_type="application/json")
