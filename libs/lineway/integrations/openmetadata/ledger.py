"""What has been published, and how the graph differs from it. Differences are found in SQL and read in batches."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from asyncpg import Record

from lineway.integrations.openmetadata.ownership import OwnedRecord
from lineway.integrations.openmetadata.records import Link, merge_links
from lineway.integrations.openmetadata.status import PUBLISHER_LOCK, Reason
from lineway.query.edges import View
from lineway.rules.lineage.columns import decode_columns
from lineway.rules.lineage.evidence import decode, encode, unstamp
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)
_BATCH = 200
_GONE = UUID(int=0)  # the fingerprint of a pair that the graph no longer has


class End(NamedTuple):
    kind: str
    fqn: str
    in_catalog: bool


class Lineage(NamedTuple):
    source: End
    target: End
    pipelines: list[tuple[str, str]]  # namespace and name; the first is the one to link
    links: list[Link]
    query: str | None


class Problem(NamedTuple):
    reason: Reason
    message: str
    retry_after: timedelta | None


@dataclass
class Change:
    """One pair of assets. Whoever deals with it sets `claim`, `action` and `problem`."""

    pair: UUID
    source: str
    target: str
    fingerprint: UUID
    lineage: Lineage | None  # None: the graph no longer has it
    claim: OwnedRecord | None
    action: str | None = field(default=None, init=False)
    problem: Problem | None = field(default=None, init=False)


class Position(NamedTuple):
    passes: int
    retries_due: bool


class Ledger:
    """Tasks may share it: they take turns on its connection."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._turn = asyncio.Lock()
        self._intents: list[tuple[UUID, str, str, bytes]] = []

    async def prepare(self) -> None:
        await self._connection.execute(_SQL["prepare"])

    async def try_to_be_publisher(self, url: str) -> bool:
        """The role lasts as long as the connection."""
        ((granted,),) = await self.fetch("SELECT pg_try_advisory_lock($1)", PUBLISHER_LOCK)
        if granted:
            await self.fetch(_SQL["claim_state"], url)
        return bool(granted)

    async def position(self) -> Position:
        return Position(*(await self.fetch(_SQL["position"]))[0])

    async def find_changes(self, context: str, everything: bool, problems: bool) -> int:
        """`context` is all else that the records depend on. The flags add pairs that look unchanged."""
        await self._connection.execute("TRUNCATE change RESTART IDENTITY")
        status = await self._connection.execute(_SQL["find_changes"], context, everything, problems, _GONE)
        return int(status.split()[-1])

    async def batches(self) -> AsyncIterator[list[Change]]:
        last, view = 0, View()
        while rows := await self.fetch(_SQL["next_changes"], last, _BATCH):
            last = rows[-1]["number"]
            query_ids = [unstamp(row["query"], int) if row["query"] else 0 for row in rows]
            texts = dict(map(tuple, await self.fetch("SELECT id, text FROM query WHERE id = ANY ($1)", query_ids)))
            yield [_change(row, texts.get(query), view) for row, query in zip(rows, query_ids, strict=True)]

    async def intend(self, change: Change, claim: OwnedRecord) -> None:
        """Stored before each write, so that Lineway knows its own work whether or not it hears the answer."""
        change.claim = claim
        self._intents.append((change.pair, change.source, change.target, encode(claim)))
        async with self._turn:
            # One commit serves every task that is waiting its turn.
            if count := len(self._intents):
                await self._connection.execute(_SQL["intend"], *zip(*self._intents, strict=True))
                del self._intents[:count]

    async def settle(self, changes: Sequence[Change], pending: int) -> None:
        forgotten = {change.pair for change in changes if change.lineage is None and change.claim is None}
        rows = [_row(change) for change in changes if change.pair not in forgotten]
        await self.fetch(_SQL["settle"], rows, forgotten, pending)

    async def finish(self, position: Position) -> None:
        await self.fetch(_SQL["finish"], position.passes)

    async def note_outage(self, outage: str | None) -> None:
        await self.fetch("UPDATE publisher_state SET outage = $1", outage)

    async def fetch(self, statement: str, *values: Any) -> list[Record]:
        async with self._turn:
            return await self._connection.fetch(statement, *values)


def _change(row: Record, query: str | None, view: View) -> Change:
    lineage = None
    if row["fingerprint"]:
        source, target = map(End, row["kinds"], (row["source"], row["target"]), row["in_catalog"])
        columns = filter(view.is_current, (column for body in row["columns"] for column in decode_columns(body)))
        pipelines = list(zip(row["pipeline_namespaces"], row["pipeline_names"], strict=True))
        lineage = Lineage(source, target, pipelines, merge_links(columns), query)
    claim = decode(row["claim"], OwnedRecord) if row["claim"] else None
    return Change(row["pair"], row["source"], row["target"], row["fingerprint"] or _GONE, lineage, claim)


def _row(change: Change) -> tuple[object, ...]:
    reason, message, retry_after = change.problem or (None, None, None)
    retry_at = datetime.now(UTC) + retry_after if retry_after else None
    claim = encode(change.claim) if change.claim else None
    return change.pair, change.source, change.target, change.fingerprint, claim, reason, message, retry_at
