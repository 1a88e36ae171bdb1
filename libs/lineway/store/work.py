"""The binder's queue. Whatever changes evidence, settings or the catalog adds to it in the same transaction."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import datetime

from lineway.store.database import Connection, load_queries

CHANNEL = "lineway_work"  # which the SQL function `enqueue` notifies
PASS_WEIGHT = 20_000
_SQL = load_queries(__file__)


@dataclass
class Work:
    addresses: set[int] = field(default_factory=set)  # to bind
    locations: set[int] = field(default_factory=set)  # claimed again: to bind only if tables compete for them
    leaves: set[int] = field(default_factory=set)  # of catalog tables that came, went or changed
    variants: set[int] = field(default_factory=set)  # whose runs changed
    corrected: set[int] = field(default_factory=set)  # subjects of corrections made or undone
    accepted_at: datetime | None = None  # when its oldest event was acknowledged

    @property
    def ids(self) -> tuple[set[int], ...]:
        return self.addresses, self.locations, self.leaves, self.variants, self.corrected


async def enqueue(connection: Connection, work: Work, bulk: bool = False) -> None:
    """Bulk work is taken one row a pass, so that new events do not wait behind it."""
    await connection.execute("SELECT enqueue($1, $2, $3, $4, $5, $6, $7)", work.accepted_at, bulk, *work.ids)


async def take(connection: Connection) -> Work | None:
    rows = await connection.fetch(_SQL["take"], PASS_WEIGHT)
    if not rows:
        return None
    work = Work(accepted_at=min(row["accepted_at"] for row in rows))
    for _, *arrays in rows:
        for ids, array in zip(work.ids, arrays, strict=True):
            ids.update(array)
    return work


async def try_to_be_binder(connection: Connection) -> bool:
    """Holds until the transaction ends."""
    return bool(await connection.fetchval("SELECT pg_try_advisory_xact_lock(hashtext('lineway.binder'))"))


@asynccontextmanager
async def binder_paused(connection: Connection) -> AsyncIterator[None]:
    """A transaction during which no binder runs."""
    async with connection.transaction():
        await connection.execute("SELECT pg_advisory_xact_lock(hashtext('lineway.binder'))")
        yield
