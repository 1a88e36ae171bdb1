"""Checkpoints say which part of the topics Postgres has held, and since when.

They decide what may be deleted from Kafka, and where resolvers go back to if their facts are dropped on the way.
"""

from collections.abc import Mapping
from datetime import timedelta

from lineway.store.database import Connection, load_queries
from lineway.store.positions import Partition, StoredPositions

_SQL = load_queries(__file__)


async def keep_checkpoints(
    connection: Connection, events_topic: str, stored: StoredPositions, ends: Mapping[Partition, int], grace: timedelta
) -> None:
    """Takes a checkpoint, and notes which checkpoints the writers have passed.

    The ends must have been read after `stored`, so that they include the facts of every event before its positions.
    """
    async with connection.transaction():
        await connection.execute("SET LOCAL idle_in_transaction_session_timeout = '5s'")
        # This lock keeps out repairs and other callers, but not the resolvers.
        lock = "SELECT true FROM stream_state WHERE generation = $1 FOR NO KEY UPDATE SKIP LOCKED"
        if not await connection.fetchval(lock, stored.generation):
            return
        await connection.execute(
            _SQL["take"],
            [topic for topic, _ in ends],
            [number for _, number in ends],
            [stored.of(partition).next_offset for partition in ends],
            list(ends.values()),
        )
        await connection.execute(_SQL["confirm"], events_topic)
        await connection.execute(_SQL["thin"], grace)


async def deletable(connection: Connection, events_topic: str, grace: timedelta) -> dict[Partition, int]:
    """Returns, by partition, the offset before which Postgres has held everything for longer than `grace`."""
    rows = await connection.fetch(_SQL["deletable"], events_topic, grace)
    return {(row["topic"], row["partition"]): row["before_offset"] for row in rows}
