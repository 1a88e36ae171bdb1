"""A piece is some leased rows of the queue, worked off in one transaction. What does not fit is queued again."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Collection, Mapping
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import partial
from itertools import chain, repeat
from typing import NamedTuple, TypeVar

from lineway.base.times import EARLIEST
from lineway.store.database import Connection, load_queries
from lineway.store.rows import insert, reader
from lineway.store.work import SQL_LANE, Kind

T = TypeVar("T")
# A lease need only last until the piece's transaction has begun, which then holds the rows for as long as it lives.
LEASE = timedelta(seconds=5)
# Table edges are behind while events that are this old wait to be derived, and for as long after the last of those.
BEHIND = timedelta(seconds=1)
_SQL = load_queries(__file__)
_SIGN_OF_LIFE_SECONDS = 2
_LEASING_SECONDS = 10  # Taking a lease waits for no row, so a longer silence means that the link is dead.
# A piece that a crash undoes is done again, with the rows that it took, so it need not wait for the disk. One that
# waits long for a lock is given back: its binder can do other work, and the wait never counts as a try.
_BEGIN = "BEGIN; SET LOCAL synchronous_commit = off; SET LOCAL lock_timeout = '2s'"


class Stage(StrEnum):
    """A piece holds the work of one stage. The last two are the SQL lane's."""

    NAMING = "naming"
    DERIVING = "deriving"
    SCHEMAS = "schemas"
    SQL = "sql"


_IDS_A_PIECE = {Stage.NAMING: 2000, Stage.DERIVING: 2000, Stage.SCHEMAS: 10_000, Stage.SQL: 512}


class WorkRow(NamedTuple):
    id: int
    accepted_at: datetime
    kind: str
    ids: list[int]
    since: list[datetime]
    pipeline: int | None
    bulk: bool
    tries: int

    def dated_ids(self) -> dict[int, datetime]:
        return dict(zip(self.ids, chain(self.since, repeat(EARLIEST)), strict=False))


class _NewRow(NamedTuple):
    accepted_at: datetime
    kind: str
    ids: list[int]
    since: list[datetime]
    pipeline: int | None
    bulk: bool
    tries: int


class Lease(NamedTuple):
    token: int
    ids: list[int]
    abandoned: list[int]  # These rows had been leased before, by a binder that never finished with them.


class OutdatedError(Exception):
    """Names or corrections have changed under the piece, so it must be done again."""


_read_row = reader(WorkRow)


async def take_lease(connection: Connection, stage: Stage, bulk: bool) -> Lease | None:
    """Counts a try for each row before any work starts, so that work which kills its binder is noticed."""
    token = secrets.randbits(63)
    naming, sql, schemas = stage == Stage.NAMING, stage in (Stage.SCHEMAS, Stage.SQL), stage == Stage.SCHEMAS
    take = partial(connection.fetch, _SQL["take_bulk" if bulk else "take_fresh"], naming, sql, schemas, token, LEASE)
    # Taking the smallest bulk row every other time keeps small work moving among many large rows.
    choice = (token % 2 == 0,) if bulk else (_IDS_A_PIECE[stage], BEHIND)
    rows = await take(*choice, timeout=_LEASING_SECONDS)
    abandoned = [row["id"] for row in rows if row["abandoned"]]
    return Lease(token, [row["id"] for row in rows if not row["abandoned"]], abandoned) if rows else None


async def give_back(connection: Connection, token: int, ids: Collection[int]) -> None:
    """Ends the lease without counting the try, because the work was not at fault."""
    await connection.execute(_SQL["give_back"], token, ids)


class Piece:
    def __init__(self, connection: Connection, bulk: bool, rows: list[WorkRow], revisions: int) -> None:
        self.connection, self.bulk, self.rows = connection, bulk, rows
        self.accepted_at = min(row.accepted_at for row in rows)
        self.renamed = False
        self._revisions = revisions
        self._checks: list[Callable[[], Awaitable[bool]]] = []
        self._new_rows: list[_NewRow] = []
        self._kept_rows: list[WorkRow] = []

    @classmethod
    async def begin(cls, connection: Connection, bulk: bool, token: int, ids: Collection[int]) -> "Piece | None":
        """Opens the transaction and deletes the rows, which locks them. Returns None if the lease is lost."""
        await connection.execute(_BEGIN)
        if rows := await connection.fetch(_SQL["begin"], token, ids):
            return cls(connection, bulk, [_read_row(row) for row in rows], rows[0]["revisions"])
        await connection.execute("COMMIT")
        return None

    def dated_ids(self, kind: Kind) -> dict[int, datetime]:
        found: dict[int, datetime] = {}
        for row in self.rows:
            if row.kind == kind:
                for each, since in row.dated_ids().items():
                    found[each] = min(since, found.get(each, since))
        return found

    def delay(self) -> timedelta | None:
        """Tells how long ago the oldest of the piece's new events was acknowledged, if it derives any."""
        accepted = [row.accepted_at for row in self.rows if row.kind == Kind.VARIANT and not self.bulk]
        return datetime.now(UTC) - min(accepted) if accepted else None

    def later(
        self,
        kind: str,
        ids: Collection[int],
        bulk: bool | None = None,
        pipeline: int | None = None,
        tries: int = 0,
    ) -> None:
        """Queues work behind all that is waiting, by default in this piece's lane. A mapping also gives `since`."""
        if ids:
            since = list(ids.values()) if isinstance(ids, Mapping) else []
            bulk = self.bulk if bulk is None else bulk
            self._new_rows.append(_NewRow(self.accepted_at, kind, list(ids), since, pipeline, bulk, tries))

    def keep(self, row: WorkRow, ids: list[int], bulk: bool, tries: int = 0) -> None:
        """Leaves part of a row in the queue under the row's own id, so that what waits for the row goes on waiting."""
        if ids:
            self._kept_rows.append(row._replace(ids=ids, bulk=bulk, tries=tries))

    def rely_on(self, still_true: Callable[[], Awaitable[bool]]) -> None:
        """The piece commits only if `still_true` holds, should names or corrections change before then."""
        self._checks.append(still_true)

    async def compute(self, function: Callable[[], T], /) -> T:
        """Bulk work computes in a thread, so that the process goes on serving and the session shows signs of life."""
        return await self.in_thread(function) if self.bulk else function()

    async def in_thread(self, function: Callable[[], T], /) -> T:
        computing = asyncio.ensure_future(asyncio.to_thread(function))
        while not (await asyncio.wait([computing], timeout=_SIGN_OF_LIFE_SECONDS))[0]:
            await self.connection.execute("SELECT")
        return computing.result()

    async def commit(self) -> None:
        connection = self.connection
        await insert(connection, "work", self._new_rows)
        await insert(connection, "work", self._kept_rows)
        if self._checks and (revisions := await connection.fetchval(_SQL["revisions"])) != self._revisions:
            self._revisions = revisions
            if not all([await still_true() for still_true in self._checks]):
                raise OutdatedError
        lanes = {_lane(row) for rows in (self._new_rows, self._kept_rows) for row in rows}
        notices = "".join(f"NOTIFY lineway_work, '{lane}';" for lane in lanes)
        # Every piece ends by locking one row, so the commit goes in the same message: no binder can stall between them.
        checked = self._revisions if self._checks else "NULL"
        behind = _SQL["note_behind"] if (delay := self.delay()) and delay > BEHIND else ""
        await connection.execute(f"{notices} {behind}; SELECT finish_piece({checked}, {self.renamed}); COMMIT")


def _lane(row: WorkRow | _NewRow) -> str:
    return SQL_LANE if row.kind in (Kind.SQL, Kind.SCHEMA) else str(row.bulk).lower()
