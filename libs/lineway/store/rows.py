"""Hands many rows to Postgres at once, and maps its rows to named tuples."""

from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from asyncpg import Record

from lineway.store.database import Connection

Row = TypeVar("Row", bound=NamedTuple)
_ROWS_A_STATEMENT = 10_000


def arrays(rows: Iterable[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    """Returns the rows column by column, for `unnest`. There must be at least one row."""
    return list(zip(*rows, strict=True))


def reader(shape: type[Row]) -> Callable[[Record], Row]:
    """Returns a function that takes the tuple's fields from a record by name."""
    fields, make = itemgetter(*shape._fields), shape._make
    return lambda record: make(fields(record))


async def insert(connection: Connection, table: str, rows: Sequence[NamedTuple]) -> None:
    """Fills the columns that the rows' fields name. COPY costs both sides about a third less than an array does."""
    for start in range(0, len(rows), _ROWS_A_STATEMENT):
        part = rows[start : start + _ROWS_A_STATEMENT]
        await connection.copy_records_to_table(table, records=part, columns=rows[0]._fields)
