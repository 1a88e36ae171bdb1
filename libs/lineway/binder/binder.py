"""Takes one piece of work at a time, and decides what becomes of it if it fails."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from functools import partial

import asyncpg
import structlog
from prometheus_client import Counter, Histogram

from lineway.base.errors import LinewayError
from lineway.binder.deriving import derive
from lineway.binder.failures import split_or_give_up
from lineway.binder.naming import Naming
from lineway.binder.pieces import OutdatedError, Piece, Stage, give_back, take_lease
from lineway.binder.ruling import AppliedRules
from lineway.binder.sql.analyser import AnalyserUnavailableError
from lineway.binder.sql.reading import read_variants
from lineway.binder.sql.schema_changes import follow_schema_changes
from lineway.store.database import Connection

PIECE_SECONDS = 120
# Postgres gives these classes of error for a deadlock, a full disk, a database that is read-only and the like.
_NOT_THE_WORKS_FAULT = ("25", "40", "42", "53100", "53300", "55", "58")
_log = structlog.get_logger()
_PIECES = Counter("lineway_binder_pieces", "Pieces of work that binders have taken.", ["stage", "outcome"])
_FRESHNESS = Histogram(
    "lineway_queryable_seconds",
    "From an event's acknowledgement until reads show it; the oldest event of each piece of work.",
    buckets=(0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800),
)


class Binder:
    """Any number of binders work at once, each on a connection of its own."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._naming = connection, Naming()
        self._rules = AppliedRules()

    async def take_turn(self, bulk: bool) -> bool:
        """Does one piece of naming and one of deriving. Returns false if there was neither."""
        return any([await self.run_piece(stage, bulk) for stage in (Stage.NAMING, Stage.DERIVING)])

    async def read_sql(self) -> bool:
        """Does one piece of each kind in the SQL lane. Returns false if there was none.

        Changes of schemas go first, because they cost next to nothing until some SQL has been read with those schemas.
        """
        return any(
            [await self.run_piece(stage, bulk) for bulk in (False, True) for stage in (Stage.SCHEMAS, Stage.SQL)]
        )

    async def drain(self) -> None:
        """Works until nothing is left that this binder can take."""
        while any([await self.take_turn(bulk) for bulk in (False, True)]) or await self.read_sql():
            pass

    async def run_piece(self, stage: Stage, bulk: bool) -> bool:
        connection = self._connection
        if (lease := await take_lease(connection, stage, bulk)) is None:
            return False
        run = partial(self._in_transaction, bulk, lease.token)
        if lease.abandoned:
            _PIECES.labels(stage, "abandoned").inc()
            _log.warning("taking over work that a binder did not finish", stage=stage.value)
            cause = LinewayError(f"Each binder that took this up died, froze or ran for over {PIECE_SECONDS} s")
            await run(lease.abandoned, partial(split_or_give_up, error=cause, abandoned=True))
        try:
            if lease.ids:
                await run(lease.ids, partial(self._work_off, stage))
                _PIECES.labels(stage, "done").inc()
        except (OutdatedError, asyncpg.TransactionRollbackError, asyncpg.LockNotAvailableError):
            _PIECES.labels(stage, "given back").inc()
            await give_back(connection, lease.token, lease.ids)
        except Exception as error:
            if connection.is_closed():  # The work may be why, so the try stays counted.
                raise
            if isinstance(error, AnalyserUnavailableError) or _sqlstate(error).startswith(_NOT_THE_WORKS_FAULT):
                await give_back(connection, lease.token, lease.ids)
                raise
            _PIECES.labels(stage, "failed").inc()
            _log.error("a piece of work failed", stage=stage.value, exc_info=error)
            await run(lease.ids, partial(split_or_give_up, error=error))
        return True

    async def _work_off(self, stage: Stage, piece: Piece) -> None:
        match stage:
            case Stage.NAMING:
                await self._naming.bind(piece)
            case Stage.DERIVING:
                await derive(piece, self._rules)
            case Stage.SCHEMAS:
                await follow_schema_changes(piece)
            case Stage.SQL:
                await read_variants(piece)

    async def _in_transaction(
        self, bulk: bool, token: int, ids: Collection[int], work: Callable[[Piece], Awaitable[None]]
    ) -> None:
        connection = self._connection
        # Asking the server to cancel could hang on a dead link, so a piece that overruns loses its connection.
        deadline = asyncio.get_running_loop().call_later(PIECE_SECONDS, connection.terminate)
        try:
            if piece := await Piece.begin(connection, bulk, token, ids):
                await work(piece)
                await piece.commit()
                if (delay := piece.delay()) is not None:
                    _FRESHNESS.observe(delay.total_seconds())
        except Exception:
            if not connection.is_closed():
                await connection.execute("ROLLBACK")
            raise
        finally:
            deadline.cancel()


def _sqlstate(error: Exception) -> str:
    return getattr(error, "sqlstate", None) or ""
