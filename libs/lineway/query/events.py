"""A run's raw events, from the archive."""

import msgspec

from lineway.query.paging import read_cursor, write_cursor
from lineway.query.run_replies import RawEvents
from lineway.store.archive import chunks_of_run, events_in_chunk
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
        for number, event in enumerate(await events_in_chunk(connection, key, position)):
            if (position, number) < start or event in found:
                continue
            if len(found) == limit or size > _PAGE_BYTES:
                return RawEvents(list(found.values()), write_cursor((position, number)))
            found[event] = msgspec.Raw(event)
            size += len(event)
    return RawEvents(list(found.values()), write_cursor((positions[-1], 0)) if positions[_CHUNKS_A_PAGE:] else None)
