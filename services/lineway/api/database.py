"""How routes reach the database. This is the one place that knows who reads, and gives each read one snapshot."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Annotated

import asyncpg
from fastapi import Depends, Request

from lineway.api.replica import Replica
from lineway.auth.callers import Caller, Scope
from lineway.base.errors import ForbiddenError, LinewayError, UnavailableError
from lineway.query import masks
from lineway.serving.guard import NeedsToken, caller_of
from lineway.store.connecting import open_connection
from lineway.store.database import API_APPLICATION, CONNECT_TIMEOUT, DATABASE_ERRORS, Connection, Pool, is_data_fault

_ACQUIRE_SECONDS = 10
_COMMAND_SECONDS = 120
READ_SECONDS = 30
_WATCH_AFTER_SECONDS = 0.05
# docs/contributing.md gives the reason for each, under "Forced query plans".
PLANNER_SWITCHES = {
    "enable_seqscan": "off",
    "enable_hashjoin": "off",
    "max_parallel_workers_per_gather": "0",
    "plan_cache_mode": "force_generic_plan",
}
# Postgres has timeouts of its own, which end a read even if this process is frozen or cut off.
READ_SETTINGS = f"""
    SET statement_timeout = '{READ_SECONDS}s'; SET idle_in_transaction_session_timeout = '{READ_SECONDS}s';
    SET work_mem = '16MB'; {"".join(f"SET {name} = {value};" for name, value in PLANNER_SWITCHES.items())}
"""
_ONLY_UNRESTRICTED = "This is only for callers who may see every asset, and restrictions hide some from you"
_FREE_PLANNER = "".join(f"SET LOCAL {name} TO DEFAULT;" for name in PLANNER_SWITCHES)


async def open_pool(dsn: str, settings: str = "", masked: bool = False) -> Pool:
    """Connects on first use, so the API starts while Postgres is down."""

    async def configure(connection: Connection) -> None:
        await connection.execute(f"SET jit = off; SET application_name = '{API_APPLICATION}'; {settings}")
        if masked:
            await masks.install_masks(connection)

    async def keep_settings(connection: Connection) -> None:
        """The default reset is a round trip for every request; routes use only SET LOCAL."""

    return await asyncpg.create_pool(
        dsn,
        min_size=0,
        max_size=10,
        connect=open_connection,
        timeout=CONNECT_TIMEOUT,
        command_timeout=_COMMAND_SECONDS,
        init=configure,
        reset=keep_settings,
    )


@asynccontextmanager
async def borrow(pool: Pool) -> AsyncIterator[Connection]:
    with _explaining_errors():
        async with asyncio.timeout(_ACQUIRE_SECONDS) as waiting, pool.acquire() as connection:
            waiting.reschedule(None)  # The pool's own timeout would cost a task for each request.
            yield connection


@contextmanager
def _explaining_errors() -> Iterator[None]:
    try:
        yield
    except asyncpg.UndefinedTableError:
        raise UnavailableError("The database lacks Lineway's tables; run `lineway migrate`") from None
    except (asyncpg.SyntaxOrAccessError, LinewayError):
        raise
    except DATABASE_ERRORS as error:
        if getattr(error, "sqlstate", None) == masks.REFUSED_STATE:
            raise ForbiddenError(_ONLY_UNRESTRICTED) from None
        if is_data_fault(error):
            raise LinewayError(f"The database cannot hold a value in the request: {error}") from None
        raise UnavailableError(f"The database is not available ({type(error).__name__})") from error


async def load_restrictions(pool: Pool) -> list[asyncpg.Record]:
    async with borrow(pool) as connection:
        return await connection.fetch("SELECT id, groups FROM restriction")


@asynccontextmanager
async def snapshot(pool: Pool, denied: Sequence[int] = ()) -> AsyncIterator[Connection]:
    """Reads apart from a route's own connection. With `denied`, the pool must be the masked one."""
    async with borrow(pool) as connection, connection.transaction(isolation="repeatable_read", readonly=True):
        await masks.deny(connection, denied)
        if denied:
            await connection.execute(_FREE_PLANNER)
        yield connection


@asynccontextmanager
async def as_seen_by(editor: Caller, request: Request, connection: Connection) -> AsyncIterator[Connection]:
    """Gives a connection on which to look up the names that an editor has given. It lacks what is hidden from them."""
    denied = await request.app.state.clearance.denied(editor)
    async with snapshot(request.app.state.masked_pool, denied) if denied else nullcontext(connection) as visible:
        yield visible


@asynccontextmanager
async def _read_snapshot(pool: Pool, replica: Replica | None) -> AsyncIterator[Connection]:
    if replica:
        with _explaining_errors():
            async with replica.snapshot() as on_replica:
                if on_replica:
                    yield on_replica
                    return
    async with borrow(pool) as connection, connection.transaction(isolation="repeatable_read", readonly=True):
        yield connection


@dataclass(frozen=True)
class Access(NeedsToken):
    """A GET needs the scope `read`, and gets a read-only snapshot. Any other needs `to_write`, and may write.

    The snapshot lacks whatever restrictions hide from the caller. A connection that may write cannot hide anything, so
    a restricted editor gets one only from a route that `checks_names` with `as_seen_by` first.
    """

    by_index: bool
    to_write: Scope = "admin"
    checks_names: bool = False
    only_reads: bool = False  # The route is a POST only because its question is long, and counts as a GET.

    async def __call__(self, request: Request) -> AsyncIterator[Connection]:
        state = request.app.state
        if request.method not in ("GET", "HEAD") and not self.only_reads:
            caller = await caller_of(request, self.to_write)
            if self.to_write == "edit" and not self.checks_names and await state.clearance.denied(caller):
                raise ForbiddenError(_ONLY_UNRESTRICTED)
            async with borrow(state.pool) as connection:
                yield connection
            return
        caller = await caller_of(request, "read")
        denied = await state.clearance.denied(caller)
        # A replica cannot hold the temporary views that mask tables, and may not know the newest restriction.
        replica = state.replica if self.by_index and not denied else None
        deadline = _Deadline(request)
        try:
            async with (
                deadline.timeout,
                state.turns.take(caller.name),
                _read_snapshot(state.masked_pool if denied else state.read_pool, replica) as connection,
            ):
                await masks.deny(connection, denied)
                if not self.by_index:
                    await connection.execute(_FREE_PLANNER)
                yield connection
                deadline.stop_watching()  # Once a reply has been sent, ASGI reports its client as gone.
        except TimeoutError:
            waited = "counting its wait for this caller's other reads"
            raise UnavailableError(f"The read took over {READ_SECONDS} s, {waited}; ask for less") from None
        finally:
            deadline.stop_watching()


class _Deadline:
    """Ends a read when its time is up or its client has gone. asyncpg then cancels the query in Postgres."""

    def __init__(self, request: Request) -> None:
        self.timeout = asyncio.timeout(READ_SECONDS)
        # Most reads end before this timer does, and so never pay for a task that watches their client.
        self._watch: asyncio.TimerHandle | asyncio.Task[None]
        self._watch = asyncio.get_running_loop().call_later(_WATCH_AFTER_SECONDS, self._start_watching, request)

    def stop_watching(self) -> None:
        self._watch.cancel()

    def _start_watching(self, request: Request) -> None:
        self._watch = asyncio.create_task(self._end_on_disconnect(request))

    async def _end_on_disconnect(self, request: Request) -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        if not self.timeout.expired():
            self.timeout.reschedule(0)


# This connection is given back before the reply is sent, so a route that streams borrows its own.
Db = Annotated[Connection, Depends(Access(by_index=False), scope="function")]
# Editors may write through the first of these, and restricted editors through the second.
EditorDb = Annotated[Connection, Depends(Access(by_index=False, to_write="edit"), scope="function")]
CheckedEditorDb = Annotated[
    Connection, Depends(Access(by_index=False, to_write="edit", checks_names=True), scope="function")
]
# The SQL of `lineway.query` needs this one, which may be the replica's.
# It is given back after the reply, so the caller does not wait for that.
QueryDb = Annotated[Connection, Depends(Access(by_index=True))]
PostedQueryDb = Annotated[Connection, Depends(Access(by_index=True, only_reads=True))]
