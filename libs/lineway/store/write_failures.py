"""Lets a writer tell the API that Postgres takes no writes, as when its disk is full.

No table can carry that news, so the writer puts it in its session's `application_name`, which others can read.
"""

import asyncpg
import structlog

from lineway.store.database import Connection

# Managed servers turn read-only when their disk is nearly full.
_CAUSES: dict[type[asyncpg.PostgresError], str] = {
    asyncpg.DiskFullError: "its disk is full",
    asyncpg.OutOfMemoryError: "it is out of memory",
    asyncpg.PostgresIOError: "its disk fails",
    asyncpg.ReadOnlySQLTransactionError: "it is read-only",
}
WRITE_FAILURES = tuple(_CAUSES)
_PREFIX = "lineway worker cannot write: "
_SET_NAME = "SELECT set_config('application_name', $1, false)"
_log = structlog.get_logger()


def _sentence(cause: str) -> str:
    return f"Postgres cannot store events because {cause}"


class WriteFailureNotice:
    """The notice lasts until `clear` is called or the connection closes."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._usual_name: str | None = None

    async def post(self, error: asyncpg.PostgresError) -> str:
        """Takes one of `WRITE_FAILURES`, and returns its cause as a sentence."""
        cause = _CAUSES[type(error)]
        if self._usual_name is None:
            self._usual_name = await self._connection.fetchval("SHOW application_name")
            _log.error(_sentence(cause), error=str(error))
        await self._connection.execute(_SET_NAME, _PREFIX + cause)
        return _sentence(cause)

    async def clear(self) -> None:
        if self._usual_name is not None:
            await self._connection.execute(_SET_NAME, self._usual_name)
            self._usual_name = None


async def write_failures(connection: Connection) -> list[str]:
    """Returns a sentence for each reason why some writer's last try failed."""
    rows = await connection.fetch("SELECT application_name FROM pg_stat_activity WHERE datname = current_database()")
    names = {row["application_name"] for row in rows}
    return [_sentence(cause) for cause in _CAUSES.values() if _PREFIX + cause in names]
