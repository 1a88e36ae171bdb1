"""Opens connections, loads named SQL, and tells errors in the data from outages."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import asyncpg

from lineway.store.connecting import open_connection

if TYPE_CHECKING:
    Connection: TypeAlias = asyncpg.Connection[asyncpg.Record] | asyncpg.pool.PoolConnectionProxy[asyncpg.Record]
    Pool: TypeAlias = asyncpg.Pool[asyncpg.Record]
else:
    Connection, Pool = asyncpg.Connection, asyncpg.Pool

CONNECT_TIMEOUT = 3
# Only sessions of these names are ended if their client falls silent.
WORKER_APPLICATION, API_APPLICATION = "lineway worker", "lineway api"
_CLOSE_SECONDS = 2
# Waiting and trying again is right for all of these, once `is_data_fault` has ruled out the data.
DATABASE_ERRORS = (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError)
_DATA_FAULT_CLASSES = ("21", "22", "23", "54", "P0")
_QUERY_NAME = re.compile(r"^-- name: (\w+)\n", re.MULTILINE)

# Workers look up batches of keys in tables that grow far faster than their statistics. Left to choose, the planner
# keeps the scans that suited an empty table. The timeout frees a frozen worker's locks even if no binder runs. A
# commit must outlast a crash whatever the server's default, because events are acknowledged on the strength of it.
_WORKER_SETTINGS = f"""
    SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_bitmapscan = off;
    SET jit = off; SET idle_in_transaction_session_timeout = '30s'; SET application_name = '{WORKER_APPLICATION}';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""


def load_queries(module_file: str) -> dict[str, str]:
    """Returns the statements, each under a `-- name:` line, in the .sql file beside a module."""
    _, *parts = _QUERY_NAME.split(Path(module_file).with_suffix(".sql").read_text())
    return dict(zip(parts[::2], parts[1::2], strict=True))


@asynccontextmanager
async def connect(dsn: str, command_timeout: float | None = None) -> AsyncIterator[Connection]:
    connection = await open_connection(dsn, timeout=CONNECT_TIMEOUT, command_timeout=command_timeout)
    try:
        yield connection
    finally:
        # Closing waits until the session's locks are free, but not for long: the server may be frozen.
        with suppress(*DATABASE_ERRORS):
            await connection.close(timeout=_CLOSE_SECONDS)


@asynccontextmanager
async def connect_worker(dsn: str) -> AsyncIterator[Connection]:
    async with connect(dsn, command_timeout=300) as connection:
        await connection.execute(_WORKER_SETTINGS)
        yield connection


def is_data_fault(error: BaseException) -> bool:
    """Returns true if Postgres or its driver refused the values, and would again."""
    return (
        isinstance(error, asyncpg.PostgresError) and (getattr(error, "sqlstate", None) or "")[:2] in _DATA_FAULT_CLASSES
    )
