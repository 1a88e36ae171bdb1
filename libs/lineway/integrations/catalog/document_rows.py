"""Reads the rows of a JSON or YAML catalog file."""

import pickle
from collections.abc import Iterator
from functools import lru_cache
from tempfile import SpooledTemporaryFile
from typing import Any

from lineway.base.errors import LinewayError
from lineway.integrations.catalog.headings import Row, find_fields
from lineway.integrations.files.documents import read_records
from lineway.integrations.files.opening import TextFile
from lineway.integrations.files.records import Wrapper

_PARENTS = ("service", "database", "schema")
_LIST_KEYS = ("tables", "data", "rows")
_OF_A_COLUMN = Row._fields[Row._fields.index("column") :]
_SPOOL_BYTES = 8 << 20


def document_rows(file: TextFile) -> Iterator[tuple[int, Row]]:
    """Yield each row with the number of its entry."""
    for number, (record, shared) in enumerate(_entries(file), 1):
        try:
            for row in _record_rows({"table": record} if isinstance(record, str) else record, shared):
                yield number, row
        except ValueError as error:
            raise LinewayError(f"{file.name}: entry {number}: {error}") from None


def _entries(file: TextFile) -> Iterator[tuple[Any, dict[str, Any]]]:
    """A document is a list of tables or of rows, or holds one under `tables` beside what they have in common.

    The common fields may come after the list, so the list waits in a temporary file.
    """
    with SpooledTemporaryFile(_SPOOL_BYTES) as waiting:
        count = 0
        for item in read_records(file, _LIST_KEYS):
            if isinstance(item, Wrapper):
                shared = {part: value for part, value in _fields_of(item.members).items() if part in _PARENTS}
                waiting.seek(0)
                yield from ((pickle.load(waiting), shared) for _ in range(count))
                waiting.seek(count := 0)
            elif item.wrapped:
                pickle.dump(item.value, waiting)
                count += 1
            else:
                yield item.value, {}


def _record_rows(record: Any, shared: dict[str, Any]) -> Iterator[Row]:
    if not isinstance(record, dict):
        raise ValueError("expected a table, such as {fqn: service.database.schema.table}")
    fields = shared | _fields_of(record)
    if "fqn" in fields:  # OpenMetadata's exports give the parts beside it as objects.
        fields = {key: value for key, value in fields.items() if key not in _PARENTS or isinstance(value, str)}
    listed = fields.pop("columns") if isinstance(fields.get("columns"), list | dict) else []
    table = Row._make(_texts(fields, Row._fields))
    yield table
    for entry in [{key: value} for key, value in listed.items()] if isinstance(listed, dict) else listed:
        column = _texts(_column_fields(entry, keyed=isinstance(listed, dict)), _OF_A_COLUMN)
        if not column[0]:
            raise ValueError("a column has no name")
        yield Row._make([*table[: -len(_OF_A_COLUMN)], *column])


def _column_fields(entry: Any, keyed: bool) -> dict[str, Any]:
    """Read a column that is given as `id`, `{name: id, type: int}`, `{id: int}` or `{id: {type: int}}`."""
    if not isinstance(entry, dict):
        return {"column": entry}
    fields = {} if keyed else _fields_of(entry)
    name = fields.get("column") or fields.get("table")
    if not name and not keyed:
        name = next((value for key, value in entry.items() if str(key).lower() == "name"), None)
    if name:
        return fields | {"column": name}
    if len(entry) != 1:
        return {}
    [(name, details)] = entry.items()
    return (_fields_of(details) if isinstance(details, dict) else {"type": details}) | {"column": name}


def _fields_of(record: dict[Any, Any]) -> dict[str, Any]:
    values = list(record.values())
    return {field: values[at] for field, at in _find_fields(tuple(record)).items() if values[at] is not None}


_find_fields = lru_cache(maxsize=256)(find_fields)


def _texts(fields: dict[str, Any], wanted: tuple[str, ...]) -> list[str]:
    texts = []
    for field in wanted:
        if not isinstance(value := fields.get(field), str | None):
            raise ValueError(f"the {field} must be text")
        texts.append(value.replace("\0", "").strip() if value else "")
    return texts
