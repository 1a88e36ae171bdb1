"""The API: reads, administration and the web UI."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from fastapi import APIRouter
from fastapi.routing import APIRoute

from lineway.admin.retention import retain_forever
from lineway.api import catching_up, export, openmetadata, status
from lineway.api.admin import audit, catalog, corrections, dead_letters, explain, replay, settings, tokens
from lineway.api.body_guard import BodyGuard
from lineway.api.database import borrow, open_pool
from lineway.api.reads import assets, changes, graph, runs, spark
from lineway.api.reads.common import READ_SETTINGS
from lineway.api.web import add_web_ui
from lineway.base.errors import UnavailableError
from lineway.base.tasks import Worker
from lineway.serving.guard import keyring_of
from lineway.serving.process import Process
from lineway.store.database import DATABASE_ERRORS

PREFIX = "/api/v1"
ROUTERS = [
    graph.router,
    changes.router,
    assets.router,
    runs.router,
    spark.router,
    status.router,
    catching_up.router,
    export.router,
    settings.router,
    catalog.router,
    explain.router,
    corrections.router,
    tokens.router,
    openmetadata.router,
    dead_letters.router,
    audit.router,
    replay.router,
]


def api_router() -> APIRouter:
    router = APIRouter(prefix=PREFIX)
    for each in ROUTERS:
        router.include_router(each)
    return router


@asynccontextmanager
async def api_service(process: Process) -> AsyncIterator[None]:
    app, config = process.app, process.config
    app.add_middleware(BodyGuard, keyring_of(process))
    app.state.config = config
    app.state.pool = pool = await open_pool(config.dsn)
    app.state.read_pool = read_pool = await open_pool(config.dsn, READ_SETTINGS)
    app.state.export_turns = asyncio.Semaphore(export.MAX_EXPORTS)
    app.state.status_reader = status_reader = status.StatusReader(config.kafka)

    async def database_answers() -> None:
        async with borrow(pool) as connection:
            await connection.execute("SELECT FROM settings", timeout=3)

    process.checks.append(database_answers)
    gauges = partial(status_reader.keep_gauges_fresh, pool)
    process.workers.append(Worker("gauges", gauges, (UnavailableError, *DATABASE_ERRORS), patience=None))
    if config.retain_events_days or config.retain_runs_days:
        process.workers.append(Worker("retention", partial(retain_forever, config), DATABASE_ERRORS, patience=None))
    app.include_router(api_router())
    for route in graph.router.routes:
        assert isinstance(route, APIRoute)
        process.shortcuts["GET", PREFIX + route.path] = route.get_route_handler()
    add_web_ui(app)
    try:
        yield
    finally:
        await status_reader.close()
        pool.terminate()
        read_pool.terminate()
