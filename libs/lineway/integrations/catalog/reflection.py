"""Asks a database for the tables and views of one schema."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, Dialect, inspect, text
from sqlalchemy.engine.reflection import ObjectKind
from sqlalchemy.exc import CompileError
from sqlalchemy.types import TypeEngine

from lineway.integrations.catalog.tables import Column, Table, View
from lineway.rules.naming import fqn

_MYSQL_TABLES = text("""
    SELECT table_name AS name, IF(table_type = 'VIEW', '', table_comment) AS comment FROM information_schema.tables
    WHERE table_schema = :schema AND table_type <> 'SEQUENCE'
""")
_MYSQL_COLUMNS = text("""
    SELECT table_name AS parent, column_name AS name, column_type AS type, column_comment AS comment
    FROM information_schema.columns WHERE table_schema = :schema ORDER BY ordinal_position
""")
_MYSQL_VIEWS = text("""
    SELECT table_name AS name, view_definition AS definition FROM information_schema.views WHERE table_schema = :schema
""")
_POSTGRES_VIEWS = text("""
    SELECT relname AS name, pg_get_viewdef(c.oid) AS definition
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = :schema AND relkind IN ('v', 'm')
""")


def schema_tables(connection: Connection, service: str, database: str, schema: str) -> list[Table]:
    read = _from_information_schema if connection.dialect.name in ("mysql", "mariadb") else _reflected
    views = {name: View(sql, connection.dialect.name) for name, sql in _view_definitions(connection, schema) if sql}
    return [
        Table(fqn.join((service, database, schema, name)), columns, description=comment or None, view=views.get(name))
        for name, comment, columns in sorted(read(connection, schema), key=lambda found: found[0])
    ]


def _view_definitions(connection: Connection, schema: str) -> Iterator[tuple[str, str | None]]:
    """MySQL gives an empty definition to a user who lacks SHOW VIEW."""
    if connection.dialect.name == "postgresql":
        with connection.begin_nested() as savepoint:
            connection.exec_driver_sql("SET LOCAL search_path = ''")  # Postgres then gives each table its schema.
            rows = connection.execute(_POSTGRES_VIEWS, {"schema": schema}).all()
            savepoint.rollback()
        yield from ((row.name, row.definition) for row in rows)
    elif connection.dialect.name in ("mysql", "mariadb"):
        yield from ((row.name, row.definition) for row in connection.execute(_MYSQL_VIEWS, {"schema": schema}))
    else:
        inspector = inspect(connection)
        for names_of in (inspector.get_view_names, inspector.get_materialized_view_names):
            with suppress(NotImplementedError):  # Not every database has both kinds.
                yield from ((name, inspector.get_view_definition(name, schema)) for name in names_of(schema))


def _reflected(connection: Connection, schema: str) -> Iterator[tuple[str, str | None, list[Column]]]:
    inspector, dialect = inspect(connection), connection.dialect
    comments = inspector.get_multi_table_comment(schema, kind=ObjectKind.ANY) if dialect.supports_comments else {}
    for key, reflected in inspector.get_multi_columns(schema, kind=ObjectKind.ANY).items():
        columns = [Column(each["name"], _type_name(each["type"], dialect), each.get("comment")) for each in reflected]
        yield key[1], comments[key]["text"] if key in comments else None, columns


def _from_information_schema(connection: Connection, schema: str) -> Iterator[tuple[str, str | None, list[Column]]]:
    """SQLAlchemy would run SHOW CREATE on each table, which a user with only SELECT may not do to a view."""
    columns: dict[str, list[Column]] = {}
    for row in connection.execute(_MYSQL_COLUMNS, {"schema": schema}):
        columns.setdefault(row.parent, []).append(Column(row.name, row.type, row.comment or None))
    for row in connection.execute(_MYSQL_TABLES, {"schema": schema}):
        yield row.name, row.comment, columns.get(row.name, [])


def _type_name(column_type: TypeEngine[Any], dialect: Dialect) -> str | None:
    try:
        return column_type.compile(dialect).partition(" CHARACTER SET ")[0].partition(" COLLATE ")[0]
    except CompileError:
        return None
