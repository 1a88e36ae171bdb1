"""Deletes from Kafka what Postgres has held for longer than the grace period. Nothing else should delete there."""

import asyncio
import time
from datetime import timedelta

import structlog
from aiokafka.admin import RecordsToDelete
from aiokafka.errors import KafkaError

from lineway.base.config import Config
from lineway.base.tasks import Worker
from lineway.ingest.positions import TopicState, check_positions
from lineway.store.checkpoints import deletable, keep_checkpoints
from lineway.store.database import Connection, connect_worker
from lineway.stream.lag import LagReader

CHECKPOINT_SECONDS = 10.0
_PASS_SECONDS = 60
_AFTER_A_REFUSAL_SECONDS = 3600
_log = structlog.get_logger()


async def trim_forever(config: Config, worker: Worker) -> None:
    """Takes checkpoints, and deletes up to those that are due. Any number of processes may do so at once."""
    grace, next_try = timedelta(days=config.kafka.grace_days), 0.0
    async with connect_worker(config.dsn) as connection, LagReader.open(config.kafka) as reader:
        while not worker.stopping:
            async with asyncio.timeout(_PASS_SECONDS):
                state = await check_positions(connection, reader)
                await keep_checkpoints(connection, reader.names.events, state.stored, state.ends, grace)
                if time.monotonic() >= next_try and not await trim(connection, reader, state, grace):
                    next_try = time.monotonic() + _AFTER_A_REFUSAL_SECONDS
            worker.beat()
            await asyncio.sleep(CHECKPOINT_SECONDS)


async def trim(connection: Connection, reader: LagReader, state: TopicState, grace: timedelta) -> bool:
    """Returns False if the broker does not allow it, which is usual for topics that somebody else looks after."""
    before = await deletable(connection, reader.names.events, grace)
    due = {
        partition: before[partition] for partition, start in state.starts.items() if before.get(partition, 0) > start
    }
    # Offsets into a topic that has since been recreated would delete unread events.
    if not due or (await check_positions(connection, reader, verify=due)).stored.generation != state.stored.generation:
        return True
    try:
        await reader.admin.delete_records({partition: RecordsToDelete(offset) for partition, offset in due.items()})
    except KafkaError as error:
        if error.retriable:
            raise
        _log.warning("cannot delete stored messages, so only the topics' own retention frees space", error=repr(error))
        return False
    return True
