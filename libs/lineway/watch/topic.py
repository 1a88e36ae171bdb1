"""Copies the change feed to a Kafka topic of one partition: in order, and each change at least once."""

import asyncio

import msgspec

from lineway.base.config import KafkaConfig
from lineway.base.tasks import Worker
from lineway.store.database import connect
from lineway.store.feed import denied_to, last_expired, read_changes
from lineway.stream.kafka import Names, new_producer, started
from lineway.stream.topics import create_changes_topic

_POLL_SECONDS = 0.5
_CHANGES_A_BATCH = 2000
_PUBLISH_SECONDS = 20
_BEHIND = "SELECT position FROM feed_topic WHERE position < (SELECT numbered FROM feed_state) FOR UPDATE SKIP LOCKED"


async def copy_feed_forever(dsn: str, config: KafkaConfig, worker: Worker) -> None:
    await create_changes_topic(config)
    topic = Names(config).changes
    async with (
        connect(dsn, command_timeout=60) as connection,
        started(new_producer(config, _PUBLISH_SECONDS * 1000, compression="gzip")) as producer,
    ):
        await connection.execute("SET idle_in_transaction_session_timeout = '30s'")
        while not worker.stopping:
            changes = []
            async with connection.transaction():
                if (position := await connection.fetchval(_BEHIND)) is not None:
                    position = max(position, await last_expired(connection))
                    # Whoever may read the topic is in no group, as far as Lineway knows.
                    changes = await read_changes(
                        connection, position, _CHANGES_A_BATCH, await denied_to(connection, ())
                    )
                    async with asyncio.timeout(_PUBLISH_SECONDS):
                        sent = [await producer.send(topic, msgspec.json.encode(each), partition=0) for each in changes]
                        await asyncio.gather(*sent)
                    await connection.execute("UPDATE feed_topic SET position = $1", position + len(changes))
            worker.beat()
            if len(changes) < _CHANGES_A_BATCH:
                await asyncio.sleep(_POLL_SECONDS)
