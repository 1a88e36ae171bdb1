"""Reads the rows of a CSV export, whatever its separator and whatever a tool printed around it."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from operator import itemgetter

from lineway.base.errors import LinewayError
from lineway.integrations.catalog.headings import Row, find_fields
from lineway.integrations.files.opening import TextFile

SEPARATORS = ",;\t|"
LINES_BEFORE_THE_HEADER = 50
LONGEST_CELL = 16 << 20
# psql, mysql and sqlcmd print ruled lines and row counts, and pasted Markdown has fences.
_DECORATION = re.compile(r"[-+=: ]*|```\w*|\(\d+ rows?(?: affected)?\)|\d+ rows? (?:in set|selected).*")
_NULLS = {"NULL", "\\N"}


def csv_rows(file: TextFile) -> Iterator[tuple[int, Row]]:
    """Yield each row with its line number."""
    name = file.name
    csv.field_size_limit(LONGEST_CELL)
    separator, header_line, header = _find_header(file.head, name)
    fields, width = find_fields(header), len(header)
    if "position" in fields and not {"column", "columns", "fqn"} & fields.keys():
        raise LinewayError(f"{name}:{header_line}: no heading names the columns; call that one column_name")
    pick = itemgetter(*(fields.get(field, width) for field in Row._fields))
    table_at = fields.get("fqn", fields.get("table", 0))
    padding = [""] * (width + 1)
    had_schema = False
    for line, cells in _cells(file, separator, header_line):
        if len(cells) != width or not cells[table_at][:1].isalnum() or cells[table_at] == header[table_at]:
            if _is_decoration(cells, header):
                continue
            _check_width(cells, width, f"{name}:{line}", separator)
            cells = (cells + padding)[:width]
        cells.append("")
        row = Row._make(map(str.strip, pick(cells)))
        if not _NULLS.isdisjoint(row):
            row = Row._make("" if cell in _NULLS else cell for cell in row)
        # A spreadsheet with merged cells names the schema only in its first row.
        if not row.schema and had_schema and row.table and "." not in row.table and not (row.database or row.fqn):
            raise LinewayError(f"{name}:{line}: no schema, although the rows above have one; fill it in")
        had_schema = had_schema or bool(row.schema)
        yield line, row


def _cells(file: TextFile, separator: str, header_line: int) -> Iterator[tuple[int, list[str]]]:
    lines = islice(file.lines(), header_line, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for cells in reader:
            yield line, cells
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise LinewayError(f"{file.name}:{line}: a quoted value is not closed properly ({error})") from None


def _find_header(head: str, name: str) -> tuple[str, int, list[str]]:
    """Return the separator, line number and cells of the line with the most known headings."""
    candidates = [
        (len(fields), -number, separator, cells)
        for number, line in enumerate(islice(io.StringIO(head), LINES_BEFORE_THE_HEADER), 1)
        for separator in SEPARATORS
        for cells in csv.reader([line], delimiter=separator, skipinitialspace=True)
        if {"fqn", "table"} & (fields := find_fields(cells)).keys()
    ]
    if not candidates:
        raise LinewayError(
            f"{name}: no header row names the tables. Start the file with one, such as "
            "table_catalog,table_schema,table_name,column_name,data_type or fqn,description"
        )
    _, number, separator, cells = max(candidates, key=lambda each: (*each[:2], len(each[3])))
    return separator, -number, cells


def _is_decoration(cells: list[str], header: list[str]) -> bool:
    filled = [cell.strip() for cell in cells if cell.strip()]
    is_comment = bool(filled) and (filled[0].startswith("# ") or (len(cells) == 1 and filled[0].startswith("#")))
    return cells == header or is_comment or all(_DECORATION.fullmatch(cell) for cell in filled)


def _check_width(cells: list[str], width: int, place: str, separator: str) -> None:
    if any(map(str.strip, cells[width:])):
        raise LinewayError(
            f"{place}: {len(cells)} cells under {width} headings; quote any value that holds {separator!r}"
        )
    if len(cells) == 1 < width and " " in cells[0].strip():
        raise LinewayError(f"{place}: this line is not a row of the table; remove it, or start it with #")
