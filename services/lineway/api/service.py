"""The API: reads, administration and the web UI."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter

from lineway.api import export, status
from lineway.api.admin import audit, catalog, corrections, dead_letters, explain, settings, tokens
from lineway.api.database import borrow, open_pool
from lineway.api.reads import assets, graph, runs, spark
from lineway.api.web import add_web_ui
from lineway.auth.guard import keyring_of
from lineway.runtime.serving import Process

ROUTERS = [
    graph.router,
    assets.router,
    runs.router,
    spark.router,
    status.router,
    export.router,
    settings.router,
    catalog.router,
    explain.router,
    corrections.router,
    tokens.router,
    dead_letters.router,
    audit.router,
]


def api_router() -> APIRouter:
    router = APIRouter(prefix="/api/v1")
    for each in ROUTERS:
        router.include_router(each)
    return router


@asynccontextmanager
async def api_service(process: Process) -> AsyncIterator[None]:
    app, config = process.app, process.config
    keyring_of(process)
    app.state.config = config
    app.state.pool = pool = await open_pool(config.dsn)
    app.state.status_reader = status_reader = status.StatusReader(config.kafka)

    async def database_answers() -> None:
        async with borrow(pool) as connection:
            await connection.execute("SELECT FROM settings", timeout=3)

    process.checks.append(database_answers)
    app.include_router(api_router())
    add_web_ui(app)
    try:
        yield
    finally:
        await status_reader.close()
        pool.terminate()
