"""Asks a database for the tables and views of one schema."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, Dialect, inspect, text
from sqlalchemy.engine.reflection import ObjectKind
from sqlalchemy.exc import CompileError
from sqlalchemy.types import TypeEngine

from lineway.integrations.catalog.tables import Column, Table
from lineway.rules.naming import fqn

_MYSQL_TABLES = text("""
    SELECT table_name AS name, IF(table_type = 'VIEW', '', table_comment) AS comment FROM information_schema.tables
    WHERE table_schema = :schema AND table_type <> 'SEQUENCE'
""")
_MYSQL_COLUMNS = text("""
    SELECT table_name AS parent, column_name AS name, column_type AS type, column_comment AS comment
    FROM information_schema.columns WHERE table_schema = :schema ORDER BY ordinal_position
""")


def schema_tables(connection: Connection, service: str, database: str, schema: str) -> list[Table]:
    read = _from_information_schema if connection.dialect.name in ("mysql", "mariadb") else _reflected
    return [
        Table(fqn.join((service, database, schema, name)), columns, description=comment or None)
        for name, comment, columns in sorted(read(connection, schema), key=lambda found: found[0])
    ]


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
