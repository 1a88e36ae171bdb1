"""Queues work for the binder. Whatever changes evidence, settings or the catalog does so in the same transaction."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from lineway.store.database import Connection, load_queries

CHANNEL = "lineway_work"  # A notification's payload says whether the new work is bulk work, or is `SQL_LANE`.
SQL_LANE = "sql"
_SQL = load_queries(__file__)
_LOCK_BITS = 32767


class Kind(StrEnum):
    """Says what the ids in a row of the queue are. The first seven kinds are naming, and the last two read SQL."""

    ADDRESS = "address"  # These addresses are to be bound.
    LOCATION = "location"  # A symlink named these again, which matters only if several tables compete for one.
    LEAF = "leaf"  # Catalog tables with these leaves came, went or changed.
    SETTINGS = "settings"  # The settings have reached this version.
    RUN = "run"  # These runs are to be placed, and so are their descendants if that changes what they inherit.
    DESCENDANT = "descendant"  # These runs are to be placed, because an ancestor has changed.
    RULED = "ruled"  # `pipelineRules` may put these variants in another pipeline.
    VARIANT = "variant"  # The runs of these variants changed.
    ASSET = "asset"  # These assets changed in a way that can change the flows that use them.
    FLOW = "flow"  # The flows of these variants may have changed, although their runs have not.
    CORRECTED = "corrected"  # A correction of these jobs, pipelines, addresses or assets was made, moved or undone.
    UNIT = "unit"  # The edges of one pipeline into these targets are to be derived.
    SQL = "sql"  # The SQL of these variants is to be read.
    SCHEMA = "schema"  # What is known of these addresses may have changed since some SQL was read with it.


@dataclass
class Work:
    """Lists what a change has touched. See `Kind` for the meaning of each set."""

    addresses: set[int] = field(default_factory=set)
    locations: set[int] = field(default_factory=set)
    leaves: set[int] = field(default_factory=set)
    variants: set[int] = field(default_factory=set)
    corrected: set[int] = field(default_factory=set)
    accepted_at: datetime | None = None  # The oldest of its events was acknowledged at this time.

    @property
    def ids(self) -> tuple[set[int], ...]:
        return self.addresses, self.locations, self.leaves, self.variants, self.corrected


async def enqueue(connection: Connection, work: Work, bulk: bool = False) -> None:
    """Bulk work takes turns in a lane of its own, so that new events do not wait behind it."""
    await connection.execute("SELECT enqueue($1, $2, $3, $4, $5, $6, $7)", work.accepted_at, bulk, *work.ids)


async def enqueue_settings(connection: Connection) -> None:
    await connection.execute(_SQL["settings"])


async def lock_naming(connection: Connection) -> None:
    """Until the transaction ends, nobody else changes which asset an address is bound to."""
    await connection.execute("SELECT pg_advisory_xact_lock(hashtext('lineway.binder'))")


async def lock_pipelines(connection: Connection, pipelines: Iterable[int]) -> set[int]:
    """Locks those pipelines that nobody else is changing, until the transaction ends, and returns them.

    A variant that has no pipeline is locked by its job.
    """
    wanted = set(pipelines)
    locked = set(await connection.fetchval(_SQL["lock"], {each & _LOCK_BITS for each in wanted})) if wanted else set()
    return {each for each in wanted if each & _LOCK_BITS in locked}
