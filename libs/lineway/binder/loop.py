"""The binder as a background task."""

import asyncio
from contextlib import suppress

from lineway.binder.passes import Binder
from lineway.runtime.tasks import Worker
from lineway.store.database import connect_worker
from lineway.store.work import CHANNEL

_PAUSE = 0.02  # lets work gather: a pass costs the same dozen statements for one event as for a hundred
_POLL = 1.0  # for work that a binder which died had taken


async def bind_forever(dsn: str, worker: Worker) -> None:
    woken = asyncio.Event()
    async with connect_worker(dsn) as connection:
        await connection.add_listener(CHANNEL, lambda *_: woken.set())
        binder = Binder(connection)
        while not worker.stopping:
            woken.clear()
            worked = await binder.run_pass()
            worker.beat()
            if worked:
                await asyncio.sleep(_PAUSE)
                continue
            with suppress(TimeoutError):
                await asyncio.wait_for(woken.wait(), _POLL)
