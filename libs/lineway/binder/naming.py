"""Works off the naming in a piece. Names depend on each other, so one binder at a time does this."""

from lineway.base.errors import LinewayError
from lineway.binder.assets import Rebound, affected_namespaces, bind
from lineway.binder.failures import report_address
from lineway.binder.neighbourhood import MAX_CHAINED_TABLES, TangledError, TooManyAddressesError
from lineway.binder.pieces import Piece, WorkRow
from lineway.binder.placing import keys_of_runs, place_runs
from lineway.binder.ruling import ALL_VARIANTS, runs_to_move
from lineway.binder.sql.queue import queue_schema_changes
from lineway.rules.naming.identities import Namer
from lineway.rules.naming.pipeline_rules import PipelineRules
from lineway.rules.naming.settings import NamingRules
from lineway.store.database import Connection, load_queries
from lineway.store.dead_letters import REFUSED_SYMLINKS, FailedWork
from lineway.store.settings import load_rules
from lineway.store.work import Kind, lock_naming

ADDRESSES_A_BULK_PIECE = 500
_ADDRESSES_A_FRESH_PIECE = 2500
_LARGEST_FRESH_ROW = 10_000  # A larger row is bulk work, and so is a piece on which more addresses than this depend.
_SQL = load_queries(__file__)


class Naming:
    """Keeps the rules that the stored names follow, until a change of settings is taken up."""

    def __init__(self) -> None:
        self._rules, self._version = NamingRules(), 0
        self._pipeline_rules = PipelineRules({})

    async def bind(self, piece: Piece) -> None:
        connection = piece.connection
        await lock_naming(connection)
        await self._follow_settings(piece)
        if leaves := piece.dated_ids(Kind.LEAF):
            await connection.execute(
                _SQL["queue_leaves"], piece.accepted_at, Namer(self._rules).leaves_affected_by(set(leaves))
            )
        if locations := piece.dated_ids(Kind.LOCATION):
            piece.later(Kind.ADDRESS, await connection.fetchval(_SQL["contested"], locations.keys()))
        if rows := sorted((row for row in piece.rows if row.kind == Kind.ADDRESS), key=lambda row: len(row.ids)):
            rebound = await (self._bind_bulk(piece, rows[0]) if piece.bulk else self._bind_fresh(piece, rows))
            await _queue_consequences(piece, rebound)
        await self._place(piece)  # This comes last, because writers wait for the runs that it locks.

    async def _place(self, piece: Piece) -> None:
        runs, descendants = piece.dated_ids(Kind.RUN), piece.dated_ids(Kind.DESCENDANT)
        keys = await keys_of_runs(piece.connection, runs.keys())
        if variants := piece.dated_ids(Kind.RULED):
            keys += await runs_to_move(piece, self._pipeline_rules, variants.keys())
        if (below := await keys_of_runs(piece.connection, descendants.keys())) or keys:
            await place_runs(piece, self._pipeline_rules, keys, below)

    async def _bind_fresh(self, piece: Piece, rows: list[WorkRow]) -> Rebound:
        addresses: set[int] = set()
        for row in rows:
            if len(row.ids) <= _LARGEST_FRESH_ROW:
                addresses.update(row.ids[: max(0, _ADDRESSES_A_FRESH_PIECE - len(addresses))])
        try:
            rebound = await bind(piece, self._rules, addresses, limit=_LARGEST_FRESH_ROW)
        except (TooManyAddressesError, TangledError):
            for row in rows:
                _make_bulk(piece, row)
            return Rebound()
        for row in rows:
            if len(row.ids) > _LARGEST_FRESH_ROW:
                _make_bulk(piece, row)
            else:
                piece.keep(row, [each for each in row.ids if each not in addresses], bulk=False)
        return rebound

    async def _bind_bulk(self, piece: Piece, row: WorkRow) -> Rebound:
        count = ADDRESSES_A_BULK_PIECE
        while True:
            try:
                rebound = await bind(piece, self._rules, row.ids[:count])
            except TangledError as tangle:
                if count == 1:
                    await _refuse_symlinks(piece, row, tangle)
                    return Rebound()
                count = max(1, count // 25)  # Many short chains together can look like one that is too long.
            else:
                piece.keep(row, [each for each in row.ids[count:] if each not in rebound.looked_at], bulk=True)
                return rebound

    async def _follow_settings(self, piece: Piece) -> None:
        connection = piece.connection
        (state,) = await connection.fetch(_SQL["versions"])
        if state["applied"] != self._version:
            rules = await connection.fetchval("SELECT rules FROM binder_state")
            self._rules, self._version = NamingRules.model_validate_json(rules), state["applied"]
            self._pipeline_rules = PipelineRules(self._rules.settings.pipeline_rules)
        # Only the queued change is taken up, so that a change which fails does not fail all naming.
        if state["newest"] != state["applied"] and piece.dated_ids(Kind.SETTINGS):
            await _take_up(piece, self._rules, await load_rules(connection), state["newest"])
            for row in piece.rows:  # These wait for the next piece, which loads the new rules once they are committed.
                if row.kind != Kind.SETTINGS:
                    piece.keep(row, row.ids, row.bulk)
            piece.rows = []


async def _take_up(piece: Piece, old: NamingRules, new: NamingRules, version: int) -> None:
    namespaces, kinds = await affected_namespaces(piece.connection, old, new)
    await piece.connection.execute(_SQL["queue_affected"], piece.accepted_at, namespaces, kinds, ADDRESSES_A_BULK_PIECE)
    if old.settings.pipeline_rules != new.settings.pipeline_rules:
        # The variants are listed after this commit, from which on no binder can add one under the old rules.
        piece.renamed = True
        piece.later(Kind.RULED, [ALL_VARIANTS], bulk=True)
    await piece.connection.execute(_SQL["rules_applied"], version, new.model_dump_json())


def _make_bulk(piece: Piece, row: WorkRow) -> None:
    """A large row may hold many senders' addresses. It gets a new id, so that their variants stop waiting for it.

    Each of those variants then queues the few addresses that it needs, in a small row that keeps its id.
    """
    if len(row.ids) > ADDRESSES_A_BULK_PIECE:
        piece.later(Kind.ADDRESS, row.ids, bulk=True)
    else:
        piece.keep(row, row.ids, bulk=True)


async def _refuse_symlinks(piece: Piece, row: WorkRow, tangle: TangledError) -> None:
    connection: Connection = piece.connection
    await connection.execute(_SQL["refuse"], tangle.addresses)
    piece.keep(row, list({*row.ids, *tangle.addresses}), bulk=True)
    cause = LinewayError(
        f"Symlinks chain together more datasets than Lineway follows ({MAX_CHAINED_TABLES:,} tables). "
        "Those datasets stay apart, and the rest of the event counts"
    )
    await report_address(connection, FailedWork(REFUSED_SYMLINKS, row.ids[0]), cause)


async def _queue_consequences(piece: Piece, rebound: Rebound) -> None:
    piece.renamed = bool(rebound.changed_assets)
    piece.later(Kind.ASSET, rebound.changed_assets)
    await queue_schema_changes(piece, rebound.looked_at)
    if rebound.moved:
        moved = list(rebound.moved)
        piece.later(
            Kind.CORRECTED,
            await piece.connection.fetchval(_SQL["moved_corrections"], moved, list(rebound.moved.values())),
        )
        await piece.connection.execute(_SQL["drop_merged_assets"])
