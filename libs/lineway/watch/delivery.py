"""Delivers the queued messages, each at least once, and keeps trying those that fail."""

import asyncio
from datetime import timedelta

import structlog
from asyncpg import Record
from prometheus_client import Counter

from lineway.base.errors import LinewayError
from lineway.base.tasks import Worker
from lineway.store.database import Connection, connect_worker, load_queries
from lineway.watch.encryption import Cipher
from lineway.watch.sending import SEND_SECONDS, send

_SQL = load_queries(__file__)
_LEASE = timedelta(seconds=SEND_SECONDS + 2)
_TRIED_FOR = timedelta(days=3)
_POLL_SECONDS = 0.3
_log = structlog.get_logger()
_DELIVERIES = Counter("lineway_deliveries", "Tries to deliver a message to a channel.", ["outcome"])


async def queue_message(connection: Connection, channel: str, message: str) -> None:
    """`message` is JSON with `type`, `timestamp` and `data`. It is sent if the caller's transaction commits."""
    await connection.execute("INSERT INTO delivery (channel, message) VALUES ($1, $2)", channel, message)


async def deliver_forever(dsn: str, cipher: Cipher, worker: Worker) -> None:
    sending: dict[asyncio.Task[str | None], Record] = {}
    try:
        async with connect_worker(dsn) as connection:
            while not worker.stopping:
                for row in await connection.fetch(_SQL["take"], _LEASE, [each["channel"] for each in sending.values()]):
                    sending[asyncio.create_task(_send(row, cipher))] = row
                worker.beat()
                if not sending:
                    await asyncio.sleep(_POLL_SECONDS)
                    continue
                done, _ = await asyncio.wait(sending, timeout=_POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED)
                for each in done:
                    await _record(connection, sending.pop(each), each.result())
    finally:
        for each in sending:
            each.cancel()


async def _send(row: Record, cipher: Cipher) -> str | None:
    try:
        url, secret = cipher.decrypt(row["url"]), cipher.decrypt(row["secret"]) if row["secret"] else ""
    except LinewayError as error:
        return str(error)
    return await send(row["kind"], url, secret, str(row["id"]), row["message"])


async def _record(connection: Connection, row: Record, error: str | None) -> None:
    if error is None:
        await connection.execute("DELETE FROM delivery WHERE position = $1", row["position"])
        _DELIVERIES.labels("delivered").inc()
        return
    gave_up = await connection.fetchval(_SQL["failed"], row["position"], error, _TRIED_FOR)
    _DELIVERIES.labels("given up" if gave_up else "failed").inc()
    _log.warning("a message was not delivered", channel=row["channel"], error=error, gave_up=gave_up)
