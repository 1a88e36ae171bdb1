"""Strikes a worker at a moment when Postgres shows it in the middle of a transaction."""

import asyncio
import contextlib

from lineway.store.database import DATABASE_ERRORS, connect

_BUSY = """
    SELECT query FROM pg_stat_activity
    WHERE client_port = ANY ($1) AND CASE WHEN $2 THEN wait_event = 'relation' ELSE backend_xid IS NOT NULL END
"""
_LOOK_EVERY_SECONDS = 0.003
_SETTLE_SECONDS = 0.1


@contextlib.contextmanager
def mid_statement(database_url, service, fault, seconds, waiting=False):
    """Holds `fault` from such a moment on. It gives the statement, or None if no such moment came within `seconds`.

    With `waiting`, the statement must be one that waits for a table's lock.
    """

    async def strike():
        async with asyncio.timeout(seconds), connect(database_url) as connection:

            def statement():
                return connection.fetchval(_BUSY, set(service.to_postgres.client_ports), waiting)

            while True:
                if await statement():
                    with contextlib.ExitStack() as attempt:
                        attempt.enter_context(fault(service))
                        await asyncio.sleep(_SETTLE_SECONDS)  # The commit may have been on its way.
                        if caught := await statement():
                            held.enter_context(attempt.pop_all())
                            return caught
                await asyncio.sleep(_LOOK_EVERY_SECONDS)

    with contextlib.ExitStack() as held:
        try:
            caught = asyncio.run(strike())
        except DATABASE_ERRORS:  # These include the timeout.
            caught = None
        yield caught


@contextlib.contextmanager
def unwritable(database_url, table):
    """Meanwhile, whoever writes to the table waits."""
    with asyncio.Runner() as runner:
        session = connect(database_url)
        connection = runner.run(session.__aenter__())
        try:
            runner.run(connection.execute(f"BEGIN; LOCK {table} IN SHARE MODE"))
            yield
        finally:
            runner.run(session.__aexit__(None, None, None))
