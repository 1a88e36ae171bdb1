"""Writing facts: a fixed number of set-based statements, with keys sorted so that writers cannot deadlock."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import astuple

from lineway.lineage.facts import NOTHING, Facts
from lineway.store.database import Connection, load_queries
from lineway.store.dead_letters import DeadLetter, add_dead_letters
from lineway.store.work import Work, enqueue

_SQL = load_queries(__file__)
_MAX_KNOWN_IDS = 300_000


class Position(NamedTuple):
    topic: str
    partition: int
    next_offset: int
    mark: int


class EvidenceWriter:
    """Remembers the addresses and contents that it has seen committed, so it lasts no longer than its connection."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._known: set[int] = set()

    async def write(
        self,
        facts: Facts,
        dead_letters: Sequence[DeadLetter] = (),
        positions: Sequence[Position] = (),
        accepted_at: datetime | None = None,
    ) -> None:
        """All of it or none."""
        facts = Facts(
            [row for row in facts.addresses if row.id not in self._known],
            [row for row in facts.contents if row.id not in self._known],
            facts.queries,
            facts.observations,
            facts.runs,
            facts.chunks,
        )
        async with self.connection.transaction():
            work = await write_facts(self.connection, facts)
            await add_dead_letters(self.connection, dead_letters)
            if positions:
                await self.connection.execute(_SQL["advance"], sorted(positions))
            if any(work.ids):
                work.accepted_at = accepted_at
                await enqueue(self.connection, work)
        if len(self._known) > _MAX_KNOWN_IDS:
            self._known.clear()
        self._known.update(row.id for rows in (facts.addresses, facts.contents) for row in rows)

    async def positions(self) -> list[Position]:
        return await stored_positions(self.connection)

    async def forget_position(self, topic: str, partition: int) -> None:
        await self.connection.execute(
            "DELETE FROM consumer_offset WHERE topic = $1 AND partition = $2", topic, partition
        )


async def stored_positions(connection: Connection) -> list[Position]:
    return [Position(*row) for row in await connection.fetch("SELECT * FROM consumer_offset")]


async def write_facts(connection: Connection, facts: Facts) -> Work:
    """Call it in a transaction, and enqueue what it returns in the same one."""
    work = Work()
    if facts.addresses:
        work.addresses.update(await connection.fetchval(_SQL["addresses"], sorted(facts.addresses)))
    if facts.contents:
        await connection.execute(_SQL["contents"], *zip(*sorted(facts.contents), strict=True))
    if facts.queries:
        await connection.execute(_SQL["queries"], sorted(facts.queries))
    if facts.observations:
        work.addresses.update(await connection.fetchval(_SQL["observations"], sorted(facts.observations)))
        work.locations.update(row.location for row in facts.observations if row.location != NOTHING)
    if facts.runs:
        work.variants.update(await connection.fetchval(_SQL["runs"], sorted(map(astuple, facts.runs))))
    if facts.chunks:
        await connection.execute(_SQL["chunks"], sorted(facts.chunks))
    return work
