"""Brings the database's tables up to date, and checks that they match this version of the code."""

from contextlib import nullcontext
from pathlib import Path

import asyncpg
from pogo_core.migration import Migration, topological_sort
from tenacity import retry, retry_if_exception_type, stop_after_attempt

from lineway.base.errors import LinewayError
from lineway.store.database import Connection, connect, load_queries
from lineway.store.dead_letters import name_old_dead_letters
from lineway.store.evidence_upgrade import upgrade_is_due
from lineway.store.profile_index import index_old_profiles

MIGRATIONS = Path(__file__).with_name("migrations")
OLDEST_POSTGRES = 15
_SQL = load_queries(__file__)


async def migrate_database(dsn: str) -> None:
    """Apply the missing migrations. Of two calls at once, the second waits and then finds nothing to do."""
    async with connect(dsn) as connection:
        await connection.execute("SELECT pg_advisory_lock(hashtext('lineway.migrate'))")
        if missing := await _missing_migrations(connection):
            await _apply(connection, missing)
        await index_old_profiles(connection)
        await name_old_dead_letters(connection)


async def _apply(connection: Connection, missing: set[str]) -> None:
    history = await _prepare_schema(connection)
    migrations = [Migration(path.stem, path, None) for path in sorted(MIGRATIONS.glob("*.sql"))]
    for migration in topological_sort([each.load() for each in migrations]):
        if migration.id in missing:
            await _apply_one(connection, migration, history)


# The older version may still be running, and its workers lock the same tables in another order.
@retry(retry=retry_if_exception_type(asyncpg.DeadlockDetectedError), stop=stop_after_attempt(10), reraise=True)
async def _apply_one(connection: Connection, migration: Migration, history: str) -> None:
    async with connection.transaction() if migration.use_transaction else nullcontext():
        await migration.apply(connection)  # type: ignore[arg-type]
        await connection.execute(
            f"INSERT INTO {history} (migration_hash, migration_id, applied, schema_name) "
            "VALUES ($1, $2, now(), current_schema())",
            *(migration.hash, migration.id),
        )


async def require_current_tables(connection: Connection) -> None:
    """Raise LinewayError if the database is older or newer than this code."""
    if missing := await _missing_migrations(connection):
        raise LinewayError(f"The database lacks the migration {min(missing)}; run `lineway migrate` first")
    if await upgrade_is_due(connection):
        raise LinewayError("`lineway migrate` has not finished for this version; run it first")


async def _missing_migrations(connection: Connection) -> set[str]:
    """Return the migrations that the database lacks. Raise LinewayError if it has one that this code does not know."""
    known, applied = {path.stem for path in MIGRATIONS.glob("*.sql")}, set()
    (installation,) = await connection.fetch(_SQL["installation"])
    if history := installation["history"]:
        # Another program that uses pogo may share the table. pogo starts the ids that it makes with a date.
        rows = await connection.fetch(rf"SELECT migration_id FROM {history} WHERE migration_id !~ '^\d{{8}}_'")
        applied = {row["migration_id"] for row in rows}
    if unknown := applied - known:
        raise LinewayError(
            f"The database is newer than this Lineway, which does not know its migration {max(unknown)}. "
            "Upgrade Lineway, or restore a backup from before that migration."
        )
    return known - applied


async def _prepare_schema(connection: Connection) -> str:
    """Make the connection create tables in Lineway's schema. Return the name of the table of applied migrations."""
    (server,), (installation,) = await connection.fetch(_SQL["server"]), await connection.fetch(_SQL["installation"])
    role, database = server["role"], server["database"]
    if server["version"] < OLDEST_POSTGRES:
        raise LinewayError(f"Lineway needs Postgres {OLDEST_POSTGRES} or later, and this is {server['version']}")
    if not server["may_make_temporary_tables"]:
        raise _needs(f"GRANT TEMPORARY ON DATABASE {database} TO {role}")
    if not (schema := installation["schema"] or await connection.fetchval(_SQL["schema_for_new_tables"])):
        raise LinewayError("The database connection's search_path is empty; name a schema in it")
    if not await connection.fetchval("SELECT to_regnamespace($1)", schema):
        await _create(connection, f"CREATE SCHEMA {schema}", f"CREATE SCHEMA {schema} AUTHORIZATION {role}")
    trigram_schema = server["trigram_schema"] or schema
    for name, privilege in ((schema, "USAGE"), (schema, "CREATE"), (trigram_schema, "USAGE")):
        if not await connection.fetchval("SELECT has_schema_privilege(to_regnamespace($1), $2)", name, privilege):
            raise _needs(f"GRANT {'USAGE, CREATE' if name == schema else 'USAGE'} ON SCHEMA {name} TO {role}")
    # Only the definitions of indexes name anything of pg_trgm, so no other connection needs its schema.
    await connection.execute(f"SET search_path = {schema}, {trigram_schema}")
    await _create(connection, "CREATE EXTENSION IF NOT EXISTS pg_trgm", "CREATE EXTENSION pg_trgm")
    if not installation["history"]:
        await connection.execute(_SQL["make_history"])
    return str(installation["history"] or f"{schema}._pogo_migration")


async def _create(connection: Connection, statement: str, for_an_admin: str) -> None:
    try:
        await connection.execute(statement)
    except asyncpg.InsufficientPrivilegeError:
        raise _needs(for_an_admin) from None


def _needs(statement: str) -> LinewayError:
    return LinewayError(f"Lineway's database role lacks a privilege. Have an admin run in that database: {statement};")
