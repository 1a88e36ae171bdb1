"""Rows of a JSON or YAML catalog file."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from lineway.catalog.headings import Row, find_fields
from lineway.files.documents import parse_documents
from lineway.runtime.errors import LinewayError

_PARENTS = ("service", "database", "schema")


def document_rows(text: str, name: str) -> Iterator[tuple[str, Row]]:
    """A document is a list of tables or of rows, or holds one under `tables` beside what they have in common."""
    number = 0
    for document in parse_documents(text, name):
        shared, records = _unwrap(document)
        for record in records:
            number += 1
            place = f"{name}: entry {number}"
            try:
                for row in _record_rows({"table": record} if isinstance(record, str) else record, shared):
                    yield place, row
            except ValueError as error:
                raise LinewayError(f"{place}: {error}") from None


def _unwrap(document: Any) -> tuple[dict[str, Any], list[Any]]:
    if isinstance(document, list):
        return {}, document
    if isinstance(document, dict):
        for key, records in document.items():
            if str(key).lower() in ("tables", "data", "rows") and isinstance(records, list | None):
                fields = _fields_of(document)
                return {part: fields[part] for part in _PARENTS if part in fields}, records or []
    return {}, [document]


def _record_rows(record: Any, shared: dict[str, Any]) -> Iterator[Row]:
    if not isinstance(record, dict):
        raise ValueError("expected a table, such as {fqn: service.database.schema.table}")
    fields = shared | _fields_of(record)
    if "fqn" in fields:  # OpenMetadata's exports give the parts beside it as objects
        fields = {key: value for key, value in fields.items() if key not in _PARENTS or isinstance(value, str)}
    listed = fields.pop("columns") if isinstance(fields.get("columns"), list | dict) else []
    table = _row(fields)
    yield table
    for entry in [{key: value} for key, value in listed.items()] if isinstance(listed, dict) else listed:
        column = _row(_column_fields(entry, keyed=isinstance(listed, dict)))
        if not column.column:
            raise ValueError("a column has no name")
        yield table._replace(
            column=column.column, type=column.type, position=column.position, description=column.description
        )


def _column_fields(entry: Any, keyed: bool) -> dict[str, Any]:
    """`id`, `{name: id, type: int}`, `{id: int}` or `{id: {type: int}}`."""
    if not isinstance(entry, dict):
        return {"column": entry}
    fields = {} if keyed else _fields_of(entry)
    if (
        name := fields.get("column")
        or fields.get("table")
        or {str(k).lower(): v for k, v in entry.items() if not keyed}.get("name")
    ):
        return {key: fields.get(key) for key in ("type", "position", "description")} | {"column": name}
    if len(entry) != 1:
        return {}
    [(name, details)] = entry.items()
    return (_fields_of(details) if isinstance(details, dict) else {"type": details}) | {"column": name}


def _fields_of(record: dict[Any, Any]) -> dict[str, Any]:
    values = list(record.values())
    return {field: values[at] for field, at in _find_fields(tuple(record)).items() if values[at] is not None}


_find_fields = lru_cache(maxsize=256)(find_fields)


def _row(fields: dict[str, Any]) -> Row:
    for field, value in fields.items():
        if not isinstance(value, str | None):
            raise ValueError(f"the {field} must be text")
    return Row._make([(fields.get(field) or "").replace("\0", "").strip() for field in Row._fields])
