"""Waits until reads show what was acknowledged so far. Polling cannot: under traffic, `pending` may never be 0."""

import asyncio
from contextlib import suppress

from fastapi import APIRouter, Request
from pydantic import Field

from lineway.api.database import borrow
from lineway.base.config import KafkaConfig
from lineway.base.errors import UnavailableError
from lineway.base.models import Model
from lineway.ingest.positions import check_positions
from lineway.serving.guard import READ
from lineway.store.database import Pool
from lineway.store.losses import lost_events
from lineway.stream.kafka import KAFKA_ERRORS
from lineway.stream.lag import LagReader

router = APIRouter(tags=["status"], dependencies=[READ])
_WAIT_SECONDS = 45  # This is less than a proxy's usual timeout.
_POLL_SECONDS = 0.05


class CaughtUp(Model):
    caught_up: bool = Field(description="Never true while events are lost.")
    lost: int = Field(description="As in the status. If it is above 0, asking again will not help.")


@router.get("/status/wait")
async def wait_until_caught_up(request: Request) -> CaughtUp:
    """Answers once reads show every event and change acknowledged before the call, or with false after 45 s."""
    kafka, pool, finished = request.app.state.config.kafka, request.app.state.pool, False
    with suppress(TimeoutError):
        async with asyncio.timeout(_WAIT_SECONDS):
            if kafka.bootstrap_servers:
                await _wait_for_topics(kafka, pool)
            await wait_for_binder(pool)
            replica = request.app.state.replica
            finished = not replica or not await replica.lag(_WAIT_SECONDS)
    async with borrow(pool) as connection:
        lost = await lost_events(connection)
    return CaughtUp(caught_up=finished and not lost, lost=lost)


async def _wait_for_topics(kafka: KafkaConfig, pool: Pool) -> None:
    try:
        async with LagReader.open(kafka) as reader:
            names, generations = reader.names, set[str]()
            # A new generation may have sent the resolvers back over events that they had passed.
            while len(generations) != 1:
                generations = await _wait_until_read(pool, reader, [names.events])
                generations |= await _wait_until_read(pool, reader, [names.resolved, names.dead_letters])
    except KAFKA_ERRORS as error:
        raise UnavailableError(f"Kafka cannot say what is pending ({error!r})") from None


async def _wait_until_read(pool: Pool, reader: LagReader, topics: list[str]) -> set[str]:
    """Waits until workers pass the present ends of `topics`, or the generation changes. Returns those that it saw."""
    first = None
    while True:
        async with borrow(pool) as connection:
            state = await check_positions(connection, reader)
        first = first or state
        generations = {first.stored.generation, state.stored.generation}
        if len(generations) > 1 or all(at >= first.ends.get(each, 0) for each, at in state.unread(topics).items()):
            return generations
        await asyncio.sleep(_POLL_SECONDS)


async def wait_for_binder(pool: Pool) -> None:
    """Returns once the binder has done all the work that is queued now."""
    last = None
    while True:
        async with borrow(pool) as connection:
            last = last or await connection.fetchval("SELECT max(accepted_at) FROM work")
            # Work that the binder queues in turn keeps the time of the work that it stems from.
            if not await connection.fetchval("SELECT EXISTS (SELECT FROM work WHERE accepted_at <= $1)", last):
                return
        await asyncio.sleep(_POLL_SECONDS)
