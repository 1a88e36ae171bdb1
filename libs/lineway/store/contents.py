"""Loads and decodes stored content."""

from collections.abc import Collection
from typing import TypeVar

from lineway.rules.lineage.evidence import decode
from lineway.store.database import Connection

T = TypeVar("T")


async def load_contents(connection: Connection, ids: Collection[int], shape: type[T]) -> dict[int, T]:
    rows = await connection.fetch("SELECT id, body FROM content WHERE id = ANY ($1)", ids) if ids else ()
    return {content: decode(body, shape) for content, body in rows}
