"""Finds a run's raw events in the archive."""

import asyncio
import contextlib

from lineway.rules.lineage.archive import run_marker, unpack
from lineway.rules.lineage.resolve import run_key_of
from lineway.rules.openlineage.events import InvalidEventError, parse_event
from lineway.store.database import Connection

# Without MATERIALIZED, the planner would walk every chunk in order instead of using the index of runs.
_POSITIONS = """
    WITH holding AS MATERIALIZED (SELECT position FROM chunk WHERE runs @> ARRAY[$1::bigint])
    SELECT position FROM holding WHERE position >= $2 ORDER BY position LIMIT $3
"""


async def chunks_of_run(connection: Connection, key: bytes, start: int, limit: int) -> list[int]:
    """Returns the positions, from `start` on, of the chunks that may hold the run's events."""
    return [row["position"] for row in await connection.fetch(_POSITIONS, run_marker(key), start, limit)]


async def events_in_chunk(connection: Connection, key: bytes, position: int) -> list[bytes]:
    chunk = await connection.fetchval("SELECT body FROM chunk WHERE position = $1", position)
    return await asyncio.to_thread(_events_of, key, chunk) if chunk else []


def _events_of(key: bytes, chunk: bytes) -> list[bytes]:
    found = []
    for line in unpack(chunk):
        with contextlib.suppress(InvalidEventError):
            if run_key_of(event := parse_event(line)) == key:
                found.append(event.body)
    return found
