"""The long-running processes. Each serves /healthz, /readyz and /metrics on LINEWAY_HOST and LINEWAY_PORT."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pkgutil import resolve_name

import click
import uvloop

from lineway.base.config import load_config
from lineway.base.errors import LinewayError
from lineway.base.logs import configure_logging
from lineway.base.tasks import Worker
from lineway.serving.process import Process, Service, serve
from lineway.store.database import DATABASE_ERRORS, connect
from lineway.store.migrate import require_current_tables


@asynccontextmanager
async def version_check(process: Process) -> AsyncIterator[None]:
    """Refuse a database of another version. If Postgres is down, the process starts, and checks once it is back."""

    async def check() -> None:
        async with connect(process.config.dsn, command_timeout=3) as connection:
            await require_current_tables(connection)

    async def check_later(worker: Worker) -> None:
        await check()
        worker.beat()
        await asyncio.Future()  # A worker that returns would end the process.

    try:
        await check()
    except DATABASE_ERRORS:
        process.workers.append(Worker("version check", check_later, DATABASE_ERRORS, patience=None))
    yield


def run(service: Service, needs_broker: bool = False) -> None:
    config = load_config()
    if needs_broker and not config.kafka.bootstrap_servers:
        raise LinewayError("Set LINEWAY_KAFKA_BOOTSTRAP_SERVERS; with no broker, the gateway does this work itself")
    configure_logging(config.log_level)
    uvloop.run(serve(config, [version_check, service]))


def _command(name: str, summary: str, needs_broker: bool = False, package: str = "") -> click.Command:
    """The command imports only its own service, which keeps the others out of its memory."""
    service = f"lineway.{package or name}.service:{name}_service"
    return click.Command(name, help=summary, callback=lambda: run(resolve_name(service), needs_broker))


gateway = _command("gateway", "Accept events over HTTP. With no broker set, also resolve and write them.")
resolver = _command("resolver", "Turn events into facts, and facts into the graph.", needs_broker=True)
binder = _command("binder", "Turn stored facts into the graph, as each resolver also does.", package="resolver")
writer = _command("writer", "Store facts and dead letters in Postgres.", needs_broker=True)
api = _command("api", "Serve the REST API and the web UI.")
