"""Brings the database's tables up to date."""

import logging
from pathlib import Path

from pogo_core.util import migrate

from lineway.store.database import connect

MIGRATIONS = Path(__file__).with_name("migrations")
_quiet = logging.getLogger(__name__)
_quiet.setLevel(logging.ERROR)  # the library reports each step as a warning


async def migrate_database(dsn: str) -> None:
    """Safe to run twice at once: the second waits, then finds nothing to do."""
    async with connect(dsn) as connection:
        await connection.execute("SELECT pg_advisory_lock(hashtext('lineway.migrate'))")
        await migrate.apply(connection, MIGRATIONS, schema_name="public", logger=_quiet)  # type: ignore[arg-type]
