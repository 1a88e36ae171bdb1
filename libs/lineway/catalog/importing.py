"""Turns a CSV, JSON or YAML file into catalog tables. A file with a fault gives no table at all."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from lineway.catalog.csv_rows import csv_rows
from lineway.catalog.document_rows import document_rows
from lineway.catalog.headings import Row
from lineway.catalog.tables import DEFAULT_PART, SYSTEM_SCHEMAS, Column, Table
from lineway.files.opening import label, plain_suffix, read_text
from lineway.naming import fqn
from lineway.naming.addresses import location_of
from lineway.runtime.errors import LinewayError

_DOCUMENT_START = re.compile(r"(?:\s*+#.*+)*+\s*+(?:[\[{]|---|- |tables:|\w++:(?s:.*?)\ntables:)")
_BRACKET_OR_SEPARATOR = re.compile(r"[(<]|[)>]|[,;|\n]")
_NAME_AND_TYPE = re.compile(r'(?s)(?:"([^"]+)"|`([^`]+)`|([^\s:]+))[\s:]*(.*)')
# Their platforms have databases, which events will name: `default` in that place would match nothing.
_SCHEMAS_OF_DATABASES = ("public", "dbo")
_TABLE_FIELDS = Row._fields.index("location")


class Defaults(NamedTuple):
    """For rows that do not say."""

    service: str = ""
    database: str = ""
    schema: str = ""


class Imported(NamedTuple):
    tables: list[Table]
    system_tables: int  # left out


def read_tables(path: Path, defaults: Defaults) -> Imported:
    text, name, suffix = read_text(path), label(path), plain_suffix(path)
    is_document = suffix in (".json", ".jsonl", ".ndjson", ".yaml", ".yml") or (
        suffix not in (".csv", ".tsv") and _DOCUMENT_START.match(text)
    )
    imported = _collect(document_rows(text, name) if is_document else csv_rows(text, name), defaults)
    if not imported.tables:
        raise LinewayError(f"{name} holds no tables" + (" but the database's own" if imported.system_tables else ""))
    return imported


def _collect(rows: Iterable[tuple[str, Row]], defaults: Defaults) -> Imported:
    """Rows of one table need not be adjacent, nor in the order of their columns."""
    names: dict[tuple[str, ...], str] = {}
    tables: dict[str, Table] = {}
    columns: dict[str, dict[str, tuple[float, Column]]] = {}
    for place, row in rows:
        try:
            if (name := names.get(key := row[:_TABLE_FIELDS])) is None:
                name = names[key] = fqn.join(_name_parts(row, defaults))
                tables.setdefault(name, Table(name))
            table, known = tables[name], columns.setdefault(name, {})
            if row.location and row.location != table.location:
                _locate(table, row.location)
            table.description = (
                table.description or row.table_description or (not row.column and row.description) or None
            )
            if row.column:
                _add(known, Column(row.column, row.type or None, row.description or None), row.position, name)
            for column in _listed_columns(row.columns) if row.columns else ():
                _add(known, column, "", name)
        except ValueError as error:
            raise LinewayError(f"{place}: {error}") from None
    for name, table in tables.items():
        table.columns = [column for _, column in sorted(columns[name].values(), key=lambda each: each[0])]
    wanted = [table for table in tables.values() if fqn.split(table.fqn)[2].lower() not in SYSTEM_SCHEMAS]
    return Imported(wanted, len(tables) - len(wanted))


def _locate(table: Table, location: str) -> None:
    if table.location:
        raise ValueError(f"{table.fqn} was given another location earlier")
    if not location_of(location):
        raise ValueError("the location is not a URI or an absolute path, such as s3://bucket/orders")
    table.location = location


def _add(known: dict[str, tuple[float, Column]], column: Column, position: str, table: str) -> None:
    try:
        order = float(position.replace(",", ".")) if position else float("inf")
    except ValueError:
        raise ValueError(f"the column's position is {position!r}, not a number") from None
    earlier = known.setdefault(column.name, (order, column))[1]
    if earlier.type != column.type:
        raise ValueError(
            f"{table} has the column {column.name!r} twice, as {earlier.type} and {column.type}; "
            "if these are two tables, add their schema or database to the file"
        )


def _name_parts(row: Row, defaults: Defaults) -> list[str]:
    if row.fqn:
        parts = [part.strip() for part in fqn.split(row.fqn)]
    elif row.schema and row.table:
        # MySQL's information_schema calls its only catalog `def`.
        parts = ["" if row.database == "def" else row.database, row.schema, row.table]
    else:
        parts = fqn.split_sql(row.table)
    if not parts or not parts[-1]:
        raise ValueError("no table name; every row needs one")
    if len(parts) > 4 or (row.fqn and len(parts) < 4 and not (row.service or defaults.service)):
        raise ValueError(
            f"{row.fqn or row.table!r} is not service.database.schema.table; quote a part that holds a dot"
        )
    service, database, schema, table = *[""] * (4 - len(parts)), *parts
    service = service or row.service or defaults.service
    database = database or (row.database if row.database != "def" else "") or defaults.database
    schema = schema or defaults.schema
    if not service:
        raise ValueError(f"no service for the table {table!r}; name one with --service")
    if not database and schema.lower() in _SCHEMAS_OF_DATABASES:
        raise ValueError(f"no database for the schema {schema!r}; name one with --database")
    if not schema:  # two parts, as events name a MySQL or Hive table
        database, schema = "", database
    return [service, database or DEFAULT_PART, schema or DEFAULT_PART, table]


def _listed_columns(cell: str) -> Iterator[Column]:
    """`id, total` or `id:int; total decimal(10,2)`."""
    depth, start = 0, 0
    for mark in _BRACKET_OR_SEPARATOR.finditer(cell + "\n"):
        depth += (mark[0] in "(<") - (mark[0] in ")>")
        if depth == 0 and mark[0] not in ")>":
            if entry := _NAME_AND_TYPE.fullmatch(cell[start : mark.start()].strip()):
                yield Column(entry[1] or entry[2] or entry[3], entry[4] or None)
            start = mark.end()
    if depth or cell[0] in "[{" or cell.isdecimal():
        raise ValueError(f"{cell[:60]!r} is not a list of columns, such as: id int; total decimal(10,2)")
