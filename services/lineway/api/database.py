"""The API's database connections."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

import asyncpg
from fastapi import Depends, Request

from lineway.base.errors import LinewayError, UnavailableError
from lineway.store.database import CONNECT_TIMEOUT, DATABASE_ERRORS, Connection, Pool, is_data_fault

_ACQUIRE_SECONDS = 10
_COMMAND_SECONDS = 120


async def open_pool(dsn: str, settings: str = "") -> Pool:
    """Connects on first use, so the API starts while Postgres is down."""

    async def configure(connection: Connection) -> None:
        await connection.execute(f"SET jit = off; {settings}")

    async def keep_settings(connection: Connection) -> None:
        """The default reset is a round trip for every request; routes use only SET LOCAL."""

    return await asyncpg.create_pool(
        dsn,
        min_size=0,
        max_size=10,
        timeout=CONNECT_TIMEOUT,
        command_timeout=_COMMAND_SECONDS,
        init=configure,
        reset=keep_settings,
    )


@asynccontextmanager
async def borrow(pool: Pool) -> AsyncIterator[Connection]:
    try:
        async with pool.acquire(timeout=_ACQUIRE_SECONDS) as connection:
            yield connection
    except asyncpg.UndefinedTableError:
        raise UnavailableError("The database lacks Lineway's tables; run `lineway migrate`") from None
    except asyncpg.SyntaxOrAccessError:
        raise
    except DATABASE_ERRORS as error:
        if is_data_fault(error):
            raise LinewayError(f"The database cannot hold a value in the request: {error}") from None
        raise UnavailableError(f"The database is not available ({type(error).__name__})") from error


async def _connection(request: Request) -> AsyncIterator[Connection]:
    async with borrow(request.app.state.pool) as connection:
        yield connection


# Given back before the reply is sent; a route that streams borrows its own.
Db = Annotated[Connection, Depends(_connection, scope="function")]
