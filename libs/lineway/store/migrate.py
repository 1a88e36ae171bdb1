"""Brings the database's tables up to date, and checks that they match this version of the code."""

import logging
from pathlib import Path

from pogo_core.util import migrate

from lineway.base.errors import LinewayError
from lineway.store.database import Connection, connect

MIGRATIONS = Path(__file__).with_name("migrations")
_quiet = logging.getLogger(__name__)
_quiet.setLevel(logging.ERROR)  # The library reports each step as a warning.


async def migrate_database(dsn: str) -> None:
    """Apply the missing migrations. Of two calls at once, the second waits and then finds nothing to do."""
    async with connect(dsn) as connection:
        await connection.execute("SELECT pg_advisory_lock(hashtext('lineway.migrate'))")
        await _missing_migrations(connection)
        await migrate.apply(connection, MIGRATIONS, schema_name="public", logger=_quiet)  # type: ignore[arg-type]


async def require_current_tables(connection: Connection) -> None:
    """Raise LinewayError if the database is older or newer than this code."""
    if missing := await _missing_migrations(connection):
        raise LinewayError(f"The database lacks the migration {min(missing)}; run `lineway migrate` first")


async def _missing_migrations(connection: Connection) -> set[str]:
    """Return the migrations that the database lacks. Raise LinewayError if it has one that this code does not know."""
    known, applied = {path.stem for path in MIGRATIONS.glob("*.sql")}, set()
    if await connection.fetchval("SELECT to_regclass('_pogo_migration')"):
        applied = {row["migration_id"] for row in await connection.fetch("SELECT migration_id FROM _pogo_migration")}
    if unknown := applied - known:
        raise LinewayError(
            f"The database is newer than this Lineway, which does not know its migration {max(unknown)}. "
            "Upgrade Lineway, or restore a backup from before that migration."
        )
    return known - applied
