"""Handing many rows to Postgres."""

from collections.abc import Iterable, Sequence
from typing import Any

from lineway.store.database import Connection


def arrays(rows: Iterable[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    """Column by column, for `unnest`. There must be a row."""
    return list(zip(*rows, strict=True))


async def insert(
    connection: Connection, table: str, rows: Sequence[tuple[Any, ...]], columns: Sequence[str] | None = None
) -> None:
    """By COPY, which costs both sides about a third less than an array does."""
    if rows:
        await connection.copy_records_to_table(table, records=rows, columns=columns)
