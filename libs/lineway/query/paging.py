"""Cursors: where a reply that was cut at its limit goes on."""

import base64
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import msgspec

from lineway.base.errors import LinewayError

T = TypeVar("T")
# Each page works through those before it, so the last must still be quick.
MAX_OFFSET = 200_000
DEFAULT_EDGES = 2000
# No reply holds more than this, whatever its `limit`, except that an edge always comes with all of its column edges.
MAX_EDGES, MAX_COLUMN_EDGES = 50_000, 100_000


def write_cursor(position: object) -> str:
    return base64.urlsafe_b64encode(msgspec.msgpack.encode(position)).decode()


def read_cursor(cursor: str, shape: type[T]) -> T:
    try:
        return msgspec.msgpack.decode(base64.urlsafe_b64decode(cursor), type=shape)
    except (ValueError, OverflowError):
        raise LinewayError("cursor: not the `next` of a reply from this route") from None


def cut(found: Sequence[T], limit: int, position: Callable[[T], object]) -> tuple[Sequence[T], str | None]:
    """Gives a page and its cursor, for a query that resumes after a key and was asked for `limit` + 1 items."""
    return found[:limit], write_cursor(position(found[limit - 1])) if len(found) > limit else None


class Page(NamedTuple):
    """A page by position, for results that have an order but no key to resume from."""

    start: int
    end: int
    column_edges: int = MAX_COLUMN_EDGES

    @classmethod
    def of(cls, cursor: str | None, limit: int) -> "Page":
        start = read_cursor(cursor, int) if cursor else 0
        if not 0 <= start <= MAX_OFFSET:
            raise LinewayError(f"cursor: paging ends after {MAX_OFFSET:,} items; ask for less, or use the export")
        return cls(start, start + limit)

    @classmethod
    def of_edges(cls, cursor: str | None, limit: int | None) -> "Page":
        """A `limit` bounds the edges, and the column edges too."""
        page = cls.of(cursor, min(limit or DEFAULT_EDGES, MAX_EDGES))
        return cls(page.start, page.end, min(limit or MAX_COLUMN_EDGES, MAX_COLUMN_EDGES))

    @property
    def needed(self) -> int:
        """This many items, counted from the very first, show whether there is a further page."""
        return self.end + 1

    def cut(self, found: Sequence[T]) -> tuple[Sequence[T], str | None]:
        return found[self.start : self.end], write_cursor(self.end) if len(found) > self.end else None
