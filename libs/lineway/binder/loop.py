"""The binder as a background task."""

import asyncio
import time
from contextlib import suppress

from lineway.base.tasks import Worker
from lineway.binder.passes import Binder
from lineway.store.database import connect_worker
from lineway.store.work import CHANNEL

# Each statement of a pass costs as much as several events do, so short passes are spaced out while work gathers.
_PASS_SPACING = 0.07
_POLL = 1.0  # for work that a binder which died had taken


async def bind_forever(dsn: str, worker: Worker) -> None:
    woken = asyncio.Event()
    async with connect_worker(dsn) as connection:
        await connection.add_listener(CHANNEL, lambda *_: woken.set())
        binder = Binder(connection)
        while not worker.stopping:
            woken.clear()
            began = time.monotonic()
            worked = await binder.run_pass()
            worker.beat()
            if worked:
                await asyncio.sleep(_PASS_SPACING - (time.monotonic() - began) / 2)
                continue
            with suppress(TimeoutError):
                await asyncio.wait_for(woken.wait(), _POLL)
