"""The API: reads, administration and the web UI."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial

from fastapi import FastAPI

from lineway.admin.chunk_merging import merge_chunks_forever
from lineway.admin.offloading import offload_forever
from lineway.admin.retention import retain_forever
from lineway.admin.retraction.steps import retract_forever
from lineway.admin.upgrade.steps import upgrade_in_background
from lineway.api import catching_up, export, feed, losses, mcp, openmetadata, status, tags, watches
from lineway.api.admin import (
    audit,
    catalog,
    corrections,
    dead_letters,
    explain,
    people,
    replay,
    restrictions,
    settings,
    tokens,
)
from lineway.api.body_guard import BodyGuard
from lineway.api.database import READ_SETTINGS, borrow, load_restrictions, open_pool
from lineway.api.reads import assets, changes, diagnosis, graph, runs, short_names, spark, sql, unused
from lineway.api.replica import Replica
from lineway.api.sign_in import setup as sign_in
from lineway.api.tag_workers import tag_workers
from lineway.api.watch_workers import watch_workers
from lineway.api.web import add_web_ui
from lineway.auth.clearance import Clearance
from lineway.base.errors import UnavailableError
from lineway.base.tasks import Worker
from lineway.ingest.trimming import trim_forever
from lineway.query.turns import Turns
from lineway.serving.guard import keyring_of
from lineway.serving.process import Process
from lineway.store.database import DATABASE_ERRORS
from lineway.stream.kafka import KAFKA_ERRORS

PREFIX = "/api/v1"
# FastAPI tries routes in this order, so the most frequent reads come first.
_READS = [
    graph,
    changes,
    assets,
    short_names,
    runs,
    diagnosis,
    feed,
    spark,
    status,
    catching_up,
    losses,
    export,
    tags,
    unused,
    sql,
]
_ADMINISTRATION = [
    settings,
    catalog,
    explain,
    corrections,
    tokens,
    openmetadata,
    dead_letters,
    audit,
    replay,
    restrictions,
    people,
    watches,
]


def add_api_routes(app: FastAPI) -> None:
    for module in (*_READS, *_ADMINISTRATION, sign_in, mcp):
        app.include_router(module.router, prefix=PREFIX)


@asynccontextmanager
async def api_service(process: Process) -> AsyncIterator[None]:
    app, config = process.app, process.config
    keyring_of(process)
    sign_in.set_up_sign_in(process)
    app.add_middleware(BodyGuard)
    app.state.config = config
    app.state.pool = pool = await open_pool(config.dsn)
    app.state.read_pool = read_pool = await open_pool(config.dsn, READ_SETTINGS)
    app.state.masked_pool = masked_pool = await open_pool(config.dsn, READ_SETTINGS, masked=True)
    pools, replica = [pool, read_pool, masked_pool], None
    if config.replica_url:
        replica_dsn = config.replica_url.get_secret_value()
        pools.append(await open_pool(replica_dsn, READ_SETTINGS))
        replica = Replica(config.dsn, replica_dsn, pools[-1], config.replica_max_lag_seconds)
        process.workers.append(Worker("replica", replica.follow, (UnavailableError, *DATABASE_ERRORS), patience=None))
    app.state.replica = replica
    app.state.clearance = Clearance(partial(load_restrictions, pool))
    app.state.turns, app.state.exporters = Turns(), []
    app.state.status_reader = status_reader = status.StatusReader(config.kafka, replica)

    async def database_answers() -> None:
        async with borrow(pool) as connection:
            await connection.execute("SELECT FROM settings", timeout=3)

    process.checks.append(database_answers)
    gauges = partial(status_reader.keep_gauges_fresh, pool)
    process.workers.append(Worker("gauges", gauges, (UnavailableError, *DATABASE_ERRORS), patience=None))
    for name, session in (("merging", merge_chunks_forever), ("upgrade", upgrade_in_background)):
        process.workers.append(Worker(name, partial(session, config.dsn), DATABASE_ERRORS, patience=None))
    process.workers.append(Worker("retraction", partial(retract_forever, config.dsn), DATABASE_ERRORS, patience=None))
    process.workers.append(Worker("retention", partial(retain_forever, config), DATABASE_ERRORS, patience=None))
    if config.archive_url:
        offloading = partial(offload_forever, config.dsn, config.archive_url, timedelta(config.archive_after_days))
        process.workers.append(Worker("offloading", offloading, DATABASE_ERRORS, patience=None))
    if config.kafka.bootstrap_servers:
        trimming = partial(trim_forever, config)
        process.workers.append(Worker("trimming", trimming, DATABASE_ERRORS + KAFKA_ERRORS, patience=None))
    process.workers += watch_workers(config, app.state) + tag_workers(read_pool)
    add_api_routes(app)
    add_web_ui(app)
    try:
        yield
    finally:
        await status_reader.close()
        for each in pools:
            each.terminate()
