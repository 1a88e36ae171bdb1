"""Waits until reads show what was acknowledged so far. Polling cannot: under traffic, `pending` may never be 0."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

from fastapi import APIRouter, Request

from lineway.api.database import borrow
from lineway.base.config import KafkaConfig
from lineway.base.errors import UnavailableError
from lineway.base.models import Model
from lineway.serving.guard import READ
from lineway.store.database import Pool
from lineway.store.evidence import stored_positions
from lineway.stream.kafka import KAFKA_ERRORS
from lineway.stream.lag import LagReader

router = APIRouter(tags=["status"], dependencies=[READ])
_WAIT_SECONDS = 45  # This is less than a proxy's usual timeout.
_POLL_SECONDS = 0.05

Positions = Mapping[tuple[str, int], int]


class CaughtUp(Model):
    caught_up: bool


@router.get("/status/wait")
async def wait_until_caught_up(request: Request) -> CaughtUp:
    """Answers once reads show every event and change acknowledged before the call, or with false after 45 s."""
    kafka, pool = request.app.state.config.kafka, request.app.state.pool
    with suppress(TimeoutError):
        async with asyncio.timeout(_WAIT_SECONDS):
            if kafka.bootstrap_servers:
                await _wait_for_topics(kafka, pool)
            await _wait_for_binder(pool)
            return CaughtUp(caught_up=True)
    return CaughtUp(caught_up=False)


async def _wait_for_topics(kafka: KafkaConfig, pool: Pool) -> None:
    async def written_up_to() -> Positions:
        async with borrow(pool) as connection:
            return {(each.topic, each.partition): each.next_offset for each in await stored_positions(connection)}

    try:
        async with LagReader.open(kafka) as reader:
            await _wait_until_read(reader, [reader.names.events], reader.resolved_up_to)
            await _wait_until_read(reader, [reader.names.resolved, reader.names.dead_letters], written_up_to)
    except KAFKA_ERRORS as error:
        raise UnavailableError(f"Kafka cannot say what is pending ({error!r})") from None


async def _wait_until_read(reader: LagReader, topics: list[str], progress: Callable[[], Awaitable[Positions]]) -> None:
    starts, ends = await reader.extent(await reader.partitions(topics))
    while True:
        positions = await progress()
        if all(max(starts[partition], positions.get(partition, 0)) >= end for partition, end in ends.items()):
            return
        await asyncio.sleep(_POLL_SECONDS)


async def _wait_for_binder(pool: Pool) -> None:
    last = None
    while True:
        async with borrow(pool) as connection:
            last = last or await connection.fetchval("SELECT max(id) FROM work")
            # A change of settings queues its bulk work later, when the binder takes it up.
            if not await connection.fetchval("SELECT EXISTS (SELECT FROM work WHERE id <= $1 OR bulk)", last):
                return
        await asyncio.sleep(_POLL_SECONDS)
