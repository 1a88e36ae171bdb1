"""Reads the cells of a catalog file's row: the table's name, and the columns that one cell may list."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lineway.integrations.catalog.headings import Row
from lineway.integrations.catalog.tables import DEFAULT_PART, Column
from lineway.rules.naming import fqn

_BRACKET_OR_SEPARATOR = re.compile(r"[(<]|[)>]|[,;|\n]")
_NAME_AND_TYPE = re.compile(r'(?s)(?:"([^"]+)"|`([^`]+)`|([^\s:]+))[\s:]*(.*)')
# The platforms of these schemas have databases, which events name, so `default` in that place would match nothing.
_SCHEMAS_OF_DATABASES = ("public", "dbo")


class Defaults(NamedTuple):
    """The parts of a table's name that apply where a row gives none."""

    service: str = ""
    database: str = ""
    schema: str = ""


def name_parts(row: Row, defaults: Defaults) -> list[str]:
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
    if not schema:  # Events name a MySQL or Hive table by two parts.
        database, schema = "", database
    return [service, database or DEFAULT_PART, schema or DEFAULT_PART, table]


def listed_columns(cell: str) -> Iterator[Column]:
    """Read a cell such as `id, total` or `id:int; total decimal(10,2)`."""
    depth, start = 0, 0
    for mark in _BRACKET_OR_SEPARATOR.finditer(cell + "\n"):
        depth += (mark[0] in "(<") - (mark[0] in ")>")
        if depth == 0 and mark[0] not in ")>":
            if entry := _NAME_AND_TYPE.fullmatch(cell[start : mark.start()].strip()):
                yield Column(entry[1] or entry[2] or entry[3], entry[4] or None)
            start = mark.end()
    if depth or cell[0] in "[{" or cell.isdecimal():
        raise ValueError(f"{cell[:60]!r} is not a list of columns, such as: id int; total decimal(10,2)")
