"""Runs the tracking of tags in the API's process, in a small share of its time."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial

from lineway.admin.tags.tracking import track_origins, track_watched_tags
from lineway.api.database import borrow
from lineway.base.errors import LinewayError
from lineway.base.tasks import Worker
from lineway.store.database import DATABASE_ERRORS, Connection, Pool

# A turn is followed by a rest this many times as long, within these bounds in seconds.
_REST, _SHORTEST_REST, _LONGEST_REST = 40, 1, 300


def tag_workers(read_pool: Pool) -> list[Worker]:
    turns = {"watched tags": track_watched_tags, "tag origins": track_origins}
    return [
        Worker(name, partial(_track_forever, read_pool, take_turn), (LinewayError, *DATABASE_ERRORS), patience=None)
        for name, take_turn in turns.items()
    ]


async def _track_forever(pool: Pool, take_turn: Callable[[Connection], Awaitable[None]], worker: Worker) -> None:
    rest = float(_SHORTEST_REST)
    while True:
        await asyncio.sleep(rest)
        async with borrow(pool) as connection:
            began = time.monotonic()
            await take_turn(connection)
            rest = min(max(_REST * (time.monotonic() - began), _SHORTEST_REST), _LONGEST_REST)
        worker.beat()
