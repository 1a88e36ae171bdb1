"""A run's raw events, from the archive."""

import msgspec

from lineway.query.paging import read_cursor, write_cursor
from lineway.query.run_replies import RawEvents
from lineway.store.archive import chunks_of_run, events_by_place
from lineway.store.database import Connection

_PAGE_BYTES = 8 << 20
_CHUNKS_A_PAGE = 1000


async def run_events(connection: Connection, key: bytes, limit: int, cursor: str | None) -> RawEvents:
    """An event that a client sent twice is shown once in a page."""
    start = read_cursor(cursor, tuple[int, int]) if cursor else (0, 0)
    positions = await chunks_of_run(connection, key, start[0], _CHUNKS_A_PAGE + 1)
    found: dict[bytes, msgspec.Raw] = {}
    size = 0
    for position in positions[:_CHUNKS_A_PAGE]:
        for place, event in (await events_by_place(connection, key, position)).items():
            if place < start or event in found:
                continue
            if len(found) == limit or size > _PAGE_BYTES:
                return RawEvents(list(found.values()), write_cursor(place))
            found[event] = msgspec.Raw(event)
            size += len(event)
    following = write_cursor((positions[-2] + 1, 0)) if positions[_CHUNKS_A_PAGE:] else None
    return RawEvents(list(found.values()), following)
