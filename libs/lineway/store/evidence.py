"""Writes facts in one statement, with their keys sorted so that writers cannot deadlock."""

import time
from collections.abc import Sequence
from contextlib import nullcontext
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import astuple

from lineway.rules.lineage.facts import Facts
from lineway.store.database import Connection, load_queries
from lineway.store.dead_letters import DeadLetter, add_dead_letters
from lineway.store.work import Work

_SQL = load_queries(__file__)
_MAX_KNOWN_IDS = 300_000
KNOWN_IDS_SECONDS = 1800  # Retention may delete an address or content that no writer has stored for longer than this.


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
        self._known_since = time.monotonic()

    async def write(
        self,
        facts: Facts,
        dead_letters: Sequence[DeadLetter] = (),
        positions: Sequence[Position] = (),
        accepted_at: datetime | None = None,
    ) -> None:
        """Stores all of the facts, dead letters and positions, or none of them."""
        if len(self._known) > _MAX_KNOWN_IDS or time.monotonic() - self._known_since > KNOWN_IDS_SECONDS:
            self._known, self._known_since = set(), time.monotonic()
        facts = Facts(
            [row for row in facts.addresses if row.id not in self._known],
            [row for row in facts.contents if row.id not in self._known],
            facts.queries,
            facts.observations,
            facts.runs,
            facts.chunks,
        )
        # A lone statement needs no transaction, unless its failure would spoil the caller's.
        alone = not (dead_letters or positions or self.connection.is_in_transaction())
        async with nullcontext() if alone else self.connection.transaction():
            await write_facts(self.connection, facts, Work(accepted_at=accepted_at))
            await add_dead_letters(self.connection, dead_letters)
            if positions:
                await self.connection.execute(_SQL["advance"], sorted(positions))
        self._known.update(row.id for rows in (facts.addresses, facts.contents) for row in rows)


async def write_facts(connection: Connection, facts: Facts, work: Work) -> None:
    """Stores the facts, and queues for the binder both what they changed and `work`."""
    contents = sorted(facts.contents)
    await connection.execute(
        _SQL["write"],
        sorted(facts.addresses),
        [content.id for content in contents],
        [content.body for content in contents],
        [content.column_names for content in contents],
        sorted(facts.queries),
        sorted(facts.observations),
        sorted(map(astuple, facts.runs)),
        sorted(facts.chunks),
        work.accepted_at,
        *work.ids,
        [content.tags for content in contents],
        [content.words for content in contents],
    )
