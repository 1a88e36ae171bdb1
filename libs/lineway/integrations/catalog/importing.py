"""Turns a CSV, JSON or YAML file into catalog tables. A file with a fault gives no table at all."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import msgspec

from lineway.base.errors import LinewayError
from lineway.integrations.catalog.cells import Defaults, listed_columns, name_parts
from lineway.integrations.catalog.csv_rows import csv_rows
from lineway.integrations.catalog.document_rows import document_rows
from lineway.integrations.catalog.headings import Row
from lineway.integrations.catalog.tables import DEFAULT_PART, SYSTEM_SCHEMAS, Column, PackedTables, Table
from lineway.integrations.files.opening import TextFile, open_text
from lineway.rules.naming import fqn
from lineway.rules.naming.addresses import location_of

_DOCUMENT_START = re.compile(r"(?>\s*+#.*+)*+\s*+(?:[\[{]|---|- |tables:|\w++:(?s:.*?)\ntables:)")
_name_cells = attrgetter("fqn", "service", "database", "schema", "table")
_LAST = 1e9  # A column that has no position sorts last.


class Imported(NamedTuple):
    tables: PackedTables
    system_tables: int  # These were left out.
    lacking_database: set[str]  # These services have tables for which the file gives no database.
    look_alikes: list[tuple[str, str]]  # Each pair is two tables, or one that was typed in two ways.


class _ColumnRow(msgspec.Struct, array_like=True, gc=False):
    """A column as one row gives it."""

    place: int  # This is the number of its line or entry in the file.
    position: float
    name: str
    type: str
    description: str


_encode_into = msgspec.json.Encoder().encode_into
_decode_columns = msgspec.json.Decoder(_ColumnRow).decode_lines


class _TableDraft(msgspec.Struct, gc=False):
    """Any later row may add to a table, so its columns wait as JSON Lines, which take far less memory than objects."""

    location: str = ""
    description: str = ""
    column_rows: bytearray = msgspec.field(default_factory=bytearray)

    def add(self, place: int, row: Row) -> None:
        if row.location and row.location != self.location:
            self._locate(row.location)
        if not self.description:
            self.description = row.table_description or ("" if row.column else row.description)
        if row.column:
            position = _position(row.position) if row.position else _LAST
            self._add_column(_ColumnRow(place, position, row.column, row.type, row.description))
        if row.columns:
            for column in listed_columns(row.columns):
                self._add_column(_ColumnRow(place, _LAST, column.name, column.type or "", ""))

    def _add_column(self, column: _ColumnRow) -> None:
        _encode_into(column, self.column_rows, -1)
        self.column_rows += b"\n"

    def _locate(self, location: str) -> None:
        if self.location:
            raise ValueError("this table was given another location earlier")
        if not location_of(location):
            raise ValueError("the location is not a URI or an absolute path, such as s3://bucket/orders")
        self.location = location


def read_tables(path: Path, defaults: Defaults) -> Imported:
    with open_text(path) as file:
        rows, where = (document_rows, f"{file.name}: entry ") if _is_document(file) else (csv_rows, f"{file.name}:")
        drafts = _collect(rows(file), defaults, where)
    tables, found, lacking_database = PackedTables(), len(drafts), set()
    look_alikes = list(_look_alikes(drafts))
    for name in list(drafts):
        table = _finish(name, drafts.pop(name), where)
        service, database, schema, _ = fqn.split(name)
        if schema.lower() not in SYSTEM_SCHEMAS:
            tables.add(table)
            if database == DEFAULT_PART and not defaults.database:
                lacking_database.add(service)
    if not tables:
        raise LinewayError(f"{file.name} holds no tables" + (" outside system schemas" if found else ""))
    return Imported(tables, found - len(tables), lacking_database, look_alikes)


def _is_document(file: TextFile) -> bool:
    if file.suffix in (".json", ".jsonl", ".ndjson", ".yaml", ".yml"):
        return True
    return file.suffix not in (".csv", ".tsv") and bool(_DOCUMENT_START.match(file.head))


def _collect(rows: Iterable[tuple[int, Row]], defaults: Defaults, where: str) -> dict[str, _TableDraft]:
    """Rows of one table need not be adjacent, nor in the order of their columns."""
    drafts: dict[str, _TableDraft] = {}
    named: tuple[str, ...] = ()
    for place, row in rows:
        try:
            if (cells := _name_cells(row)) != named:
                named, draft = cells, drafts.setdefault(fqn.join(name_parts(row, defaults)), _TableDraft())
            draft.add(place, row)
        except ValueError as error:
            raise LinewayError(f"{where}{place}: {error}") from None
    return drafts


def _look_alikes(names: Iterable[str]) -> Iterator[tuple[str, str]]:
    seen: dict[str, str] = {}
    for name in names:
        plain = "\n".join(part.rstrip(".") for part in fqn.split(unicodedata.normalize("NFKC", name).casefold()))
        if (earlier := seen.setdefault(plain, name)) != name:
            yield earlier, name


def _finish(name: str, draft: _TableDraft, where: str) -> Table:
    known: dict[str, _ColumnRow] = {}
    for column in _decode_columns(draft.column_rows):
        if (earlier := known.setdefault(column.name, column)).type != column.type:
            raise LinewayError(
                f"{where}{column.place}: {name} has the column {column.name!r} twice, as {earlier.type!r} and "
                f"{column.type!r}; if these are two tables, add their schema or database to the file"
            )
    in_order = sorted(known.values(), key=attrgetter("position"))
    columns = [Column(each.name, each.type or None, each.description or None) for each in in_order]
    return Table(name, columns, draft.location or None, draft.description or None)


def _position(cell: str) -> float:
    try:
        position = float(cell.replace(",", "."))
    except ValueError:
        raise ValueError(f"the column's position is {cell!r}, not a number") from None
    return position if math.isfinite(position) else _LAST
