"""The ledger records what has been published. SQL finds how the graph differs from it, a batch at a time."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from asyncpg import Record

from lineway.integrations.openmetadata.ownership import OwnedRecord
from lineway.integrations.openmetadata.records import ColumnPair, merge_pairs
from lineway.integrations.openmetadata.status import PUBLISHER_LOCK, Reason
from lineway.query.edges import View
from lineway.query.gone_columns import load_gone_columns
from lineway.rules.lineage.columns import decode_columns
from lineway.rules.lineage.evidence import decode, encode, unstamp
from lineway.rules.lineage.gone_columns import gone_at
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)
_BATCH, _ASSETS_AT_ONCE = 200, 10_000
_GONE = UUID(int=0)  # This is the fingerprint of a pair of assets that the graph no longer has.


class EdgeEnd(NamedTuple):
    kind: str
    fqn: str
    in_catalog: bool


class Lineage(NamedTuple):
    source: EdgeEnd
    target: EdgeEnd
    pipelines: list[tuple[str, str]]  # Each is a namespace and a name. The record links to the first.
    column_pairs: list[ColumnPair]
    query: str | None


class Problem(NamedTuple):
    reason: Reason
    message: str
    retry_after: timedelta | None


@dataclass
class Change:
    """A pair of assets whose lineage differs from the ledger. Publishing it sets `owned`, `action` and `problem`."""

    pair: UUID
    source: str
    target: str
    fingerprint: UUID
    lineage: Lineage | None  # It is None if the graph no longer has an edge between the two.
    owned: OwnedRecord | None
    action: str | None = field(default=None, init=False)
    problem: Problem | None = field(default=None, init=False)


class GraphVersion(NamedTuple):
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
        """Take the lock that only one publisher holds. It lasts as long as the connection."""
        (row,) = await self.fetch("SELECT pg_try_advisory_lock($1) AS granted", PUBLISHER_LOCK)
        if row["granted"]:
            await self.fetch(_SQL["register_publisher"], url)
        return bool(row["granted"])

    async def graph_version(self) -> GraphVersion:
        return GraphVersion(**(await self.fetch(_SQL["graph_version"]))[0])

    async def find_changes(self, context: str, everything: bool, problems: bool) -> int:
        """Collect and count the changes. `context` holds the settings that records depend on.

        `everything` adds the pairs that look unchanged, and `problems` adds those of them that wait for a retry.
        """
        await self._connection.execute("TRUNCATE change, gone_column RESTART IDENTITY")
        await self._note_gone_columns()
        status = await self._connection.execute(_SQL["find_changes"], context, everything, problems, _GONE)
        return int(status.split()[-1])

    async def _note_gone_columns(self) -> None:
        assets = [0]
        while assets := await self._connection.fetchval(_SQL["assets"], assets[-1], _ASSETS_AT_ONCE):
            gone = await load_gone_columns(self._connection, assets)
            rows = [(asset, sorted(names)) for asset, names in gone.items()]
            await self._connection.executemany("INSERT INTO gone_column VALUES ($1, $2)", rows)

    async def batches(self) -> AsyncIterator[list[Change]]:
        last, view = 0, View()
        while rows := await self.fetch(_SQL["next_changes"], last, _BATCH):
            last = rows[-1]["number"]
            query_ids = [unstamp(row["query"], int) if row["query"] else 0 for row in rows]
            queries = await self.fetch(_SQL["query_texts"], query_ids)
            texts = {query["id"]: query["text"] for query in queries}
            yield [_change(row, texts.get(query), view) for row, query in zip(rows, query_ids, strict=True)]

    async def record_intent(self, change: Change, owned: OwnedRecord) -> None:
        """Store what is about to be written, so that Lineway knows its own work even if the reply is lost."""
        change.owned = owned
        self._intents.append((change.pair, change.source, change.target, encode(owned)))
        async with self._turn:
            # One commit serves every task that is waiting its turn.
            if count := len(self._intents):
                await self._connection.execute(_SQL["record_intent"], *zip(*self._intents, strict=True))
                del self._intents[:count]

    async def record_results(self, changes: Sequence[Change], pending: int) -> None:
        forgotten = {change.pair for change in changes if change.lineage is None and change.owned is None}
        rows = [_row(change) for change in changes if change.pair not in forgotten]
        await self.fetch(_SQL["record_results"], rows, forgotten, pending)

    async def finish(self, version: GraphVersion) -> None:
        await self.fetch(_SQL["finish"], version.passes)

    async def note_outage(self, outage: str | None) -> None:
        await self.fetch("UPDATE publisher_state SET outage = $1", outage)

    async def fetch(self, statement: str, *values: Any) -> list[Record]:
        async with self._turn:
            return await self._connection.fetch(statement, *values)


def _change(row: Record, query: str | None, view: View) -> Change:
    lineage = None
    if row["fingerprint"]:
        source, target = map(EdgeEnd, row["kinds"], (row["source"], row["target"]), row["in_catalog"])
        gone = dict.fromkeys(row["gone"] or (), view.now)
        reported = filter(view.is_current, (column for body in row["columns"] for column in decode_columns(body)))
        columns = (column for column in reported if not gone_at(gone, column.target or ""))
        pipelines = list(zip(row["pipeline_namespaces"], row["pipeline_names"], strict=True))
        lineage = Lineage(source, target, pipelines, merge_pairs(columns), query)
    owned = decode(row["claim"], OwnedRecord) if row["claim"] else None
    return Change(row["pair"], row["source"], row["target"], row["fingerprint"] or _GONE, lineage, owned)


def _row(change: Change) -> dict[str, object]:
    reason, message, retry_after = change.problem or (None, None, None)
    retry_at = datetime.now(UTC) + retry_after if retry_after else None
    owned = encode(change.owned) if change.owned else None
    identity = {name: getattr(change, name) for name in ("pair", "source", "target", "fingerprint")}
    return identity | {"claim": owned, "reason": reason, "message": message, "retry_at": retry_at}
