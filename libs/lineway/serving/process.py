"""Runs one or more services as one HTTP process, with health routes, metrics and one shape of error."""

import asyncio
import gc
import signal
import socket
import threading
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import uvicorn
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from lineway.base.config import Config
from lineway.base.errors import LinewayError, UnavailableError
from lineway.base.models import Model
from lineway.base.tasks import Worker
from lineway.serving.connections import BoundedHeads


class Problem(Model):
    status: str = "failure"
    message: str


@dataclass
class Process:
    """Each service adds its routes, background workers and readiness checks to this."""

    config: Config
    app: FastAPI
    workers: list[Worker] = field(default_factory=list)
    # Each raises UnavailableError if the process cannot do its job.
    checks: list[Callable[[], Awaitable[None]]] = field(default_factory=list)
    # The ingest routes, by method and path. They check the token themselves, and skip FastAPI's routing for speed.
    shortcuts: dict[tuple[str, str], Callable[[Request], Awaitable[Response]]] = field(default_factory=dict)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        endpoint = self.shortcuts.get((scope["method"], scope["path"]))
        if endpoint is None:
            return await self.app(scope, receive, send)
        scope["app"] = self.app
        try:
            reply = await endpoint(Request(scope, receive))
        except LinewayError as error:
            reply = refusal(str(error), error.status)
        return await reply(scope, receive, send)


Service = Callable[[Process], AbstractAsyncContextManager[None]]


def refusal(message: str, status: int) -> Response:
    headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}.get(status)
    return JSONResponse(Problem(message=message).model_dump(), status, headers)


def fields_at_fault(faults: Sequence[Mapping[str, Any]]) -> str:
    """Names the invalid fields, but not their values, which may be secrets."""
    named = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in faults[:10]]
    return "; ".join(named).encode(errors="replace").decode()


def new_process(config: Config) -> Process:
    app = FastAPI(
        title="Lineway",
        version=version("lineway"),
        redirect_slashes=False,  # producers follow a redirect with an empty GET, and take its 200 for success
        docs_url=None,  # the stock pages load from a CDN
        redoc_url=None,
        responses={"4XX": {"model": Problem}, 503: {"model": Problem}},
    )
    process = Process(config, app)

    @app.exception_handler(LinewayError)
    async def explain(_: Request, error: LinewayError) -> Response:
        return refusal(str(error), error.status)

    @app.exception_handler(HTTPException)
    async def explain_http(request: Request, error: HTTPException) -> Response:
        reply = refusal(f"{error.detail}: {request.method} {request.url.path}", error.status_code)
        reply.headers.update(error.headers or {})
        return reply

    @app.exception_handler(RequestValidationError)
    async def name_the_fields(_: Request, error: RequestValidationError) -> Response:
        return refusal(fields_at_fault(error.errors()), 400)

    return process


def _health_routes(process: Process) -> APIRouter:
    router = APIRouter(tags=["health"])

    @router.get("/healthz")
    async def alive() -> dict[str, str]:
        return {"status": "alive"}

    @router.get("/readyz")
    async def ready() -> dict[str, str]:
        for worker in process.workers:
            if problem := worker.problem:
                raise UnavailableError(f"{worker.name}: {problem}")
        for check in process.checks:
            await check()
        return {"status": "ready"}

    @router.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return router


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.listening = asyncio.get_running_loop().create_future()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self.listening.set_result(None)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Uvicorn would raise the signal again on its way out, before the workers have drained."""
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, self.handle_exit, number, None)
        yield


async def serve(
    config: Config, services: Sequence[Service], on_ready: Callable[[], Awaitable[None]] | None = None
) -> None:
    """Serves until SIGTERM or SIGINT; then requests finish first, and workers after them. A worker's bug is raised."""
    process = new_process(config)
    async with AsyncExitStack() as stack:
        for service in services:
            await stack.enter_async_context(service(process))
        process.app.include_router(_health_routes(process))
        tasks = [worker.start() for worker in process.workers]
        stack.push_async_callback(_stop_all, process.workers)
        # Batches make many short-lived objects and no cycles; by default, collection takes a fifth of the time.
        gc.freeze()
        gc.set_threshold(50_000, 20, 100)
        server = _Server(
            uvicorn.Config(
                process,
                config.host,
                config.port,
                http=BoundedHeads,
                ws="none",
                lifespan="off",
                log_config=None,
                access_log=False,
                server_header=False,
                proxy_headers=False,
                timeout_keep_alive=75,  # longer than a load balancer's, so that no request meets a closing socket
                timeout_graceful_shutdown=10,
            )
        )
        serving = asyncio.create_task(server.serve())
        try:
            await asyncio.wait([serving, server.listening], return_when=asyncio.FIRST_COMPLETED)
            if on_ready and server.started:
                await on_ready()
            done, _ = await asyncio.wait([serving, *tasks], return_when=asyncio.FIRST_COMPLETED)
        finally:
            server.should_exit = True
            await serving
        for task in done:
            task.result()


async def _stop_all(workers: Sequence[Worker]) -> None:
    await asyncio.gather(*(worker.stop() for worker in workers))
