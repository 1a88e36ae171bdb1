"""How far the resolvers and writers have read in each partition. Kafka's own group offsets can expire or be reset."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from lineway.store.database import Connection, load_queries
from lineway.store.evidence import Position

NO_MARK = 0  # A position has this mark when the message before it is not known.
_SQL = load_queries(__file__)

Partition = tuple[str, int]


@dataclass(frozen=True)
class StoredPositions:
    generation: str
    rereads: int
    known: dict[Partition, Position]
    seen_ends: dict[Partition, int]  # This is the furthest that each partition has been seen to reach.

    def of(self, partition: Partition) -> Position:
        topic, number = partition
        return self.known.get(partition) or Position(topic, number, 0, NO_MARK)


async def load_positions(connection: Connection) -> StoredPositions:
    rows = await connection.fetch(_SQL["load"])
    stored = {(row["topic"], row["partition"]): row for row in rows if row["topic"]}
    return StoredPositions(
        generation=rows[0]["generation"],
        rereads=rows[0]["rereads"],
        known={key: Position(**{name: row[name] for name in Position._fields}) for key, row in stored.items()},
        seen_ends={key: row["seen_end"] for key, row in stored.items()},
    )


async def current_generation(connection: Connection) -> str:
    generation: str = await connection.fetchval("SELECT generation::text FROM stream_state")
    return generation


async def advance(connection: Connection, generation: str, positions: Iterable[Position]) -> None:
    """Moves positions forwards only, and not at all if `generation` is over."""
    await connection.execute(_SQL["advance"], generation, sorted(positions))


async def add_missing(connection: Connection, positions: Iterable[Position]) -> None:
    await connection.execute(_SQL["add_missing"], sorted(positions))


@asynccontextmanager
async def locked(connection: Connection, generation: str) -> AsyncIterator[bool]:
    """A transaction in which nobody else moves a position. It yields False if `generation` is over."""
    async with connection.transaction():
        await connection.execute(_SQL["end_if_frozen"])
        current = await connection.fetchval(
            "SELECT true FROM stream_state WHERE generation = $1 FOR UPDATE", generation
        )
        if current:
            await connection.execute(_SQL["lock"])
        yield bool(current)


async def restart_topic(connection: Connection, topic: str) -> None:
    """Forgets all offsets into a topic that was recreated."""
    await connection.execute(_SQL["restart_topic"], topic)


async def rewind(connection: Connection, events_topic: str) -> bool:
    """Moves the resolvers back to the last checkpoint that Postgres holds in full. Returns whether any moved."""
    return bool(await connection.fetch(_SQL["rewind"], events_topic))


async def next_generation(connection: Connection, reread: bool) -> None:
    await connection.execute(_SQL["next_generation"], int(reread))
