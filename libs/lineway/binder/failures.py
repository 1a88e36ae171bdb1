"""Narrows failed work down to what is at fault, and makes that a dead letter on its third try."""

from collections import defaultdict
from datetime import datetime
from math import isqrt

from lineway.binder.pieces import Piece, WorkRow
from lineway.rules.naming.ids import fqn_key
from lineway.store.archive import chunks_of_run, events_in_chunk
from lineway.store.database import Connection, load_queries
from lineway.store.dead_letters import FailedWork, add_binder_letter
from lineway.store.work import Kind

MAX_TRIES = 3
_SQL = load_queries(__file__)
_CHUNKS_TO_CONSULT = 100


async def split_or_give_up(piece: Piece, error: Exception, abandoned: bool = False) -> None:
    """Queues the work again in parts, each a piece of its own.

    An error counts as a try only for an id that was alone in its piece, so its neighbours keep all of theirs. A piece
    that was `abandoned` may have killed its binder, so that try counts for all, and the third takes each id alone.
    """
    counts = abandoned or sum(len(row.ids) for row in piece.rows) == 1
    groups: dict[tuple[str, int | None, int], dict[int, datetime]] = defaultdict(dict)
    for row in piece.rows:
        tries = row.tries if counts else row.tries - 1
        if tries >= MAX_TRIES:
            await _give_up(piece.connection, row, error)
        elif row.kind == Kind.ADDRESS and len(row.ids) == 1:
            # What waits for this row must go on waiting, or it would queue the same work anew.
            piece.keep(row, row.ids, bulk=True, tries=tries)
        else:
            group = groups[row.kind, row.pipeline, tries]
            for each, since in row.dated_ids().items():
                group[each] = min(since, group.get(each, since))
    for (kind, pipeline, tries), group in groups.items():
        items = list(group.items())
        size = isqrt(len(items)) if tries < MAX_TRIES - 1 else 1
        for start in range(0, len(items), size):
            piece.later(kind, dict(items[start : start + size]), bulk=True, pipeline=pipeline, tries=tries)


async def _give_up(connection: Connection, row: WorkRow, error: Exception) -> None:
    """The evidence stays stored, and retrying the dead letter queues the work again."""
    (subject,), variant = row.ids, None
    work = FailedWork(row.kind, subject, row.pipeline)
    if row.kind in (Kind.VARIANT, Kind.FLOW, Kind.RULED, Kind.SQL):
        variant = subject
    elif row.kind == Kind.UNIT:
        variant = await connection.fetchval(_SQL["forget_unit"], subject, row.pipeline)
    elif row.kind == Kind.ADDRESS:
        # Runs that name the address wait until it has an asset, so it gets one under its name as given.
        if name := await connection.fetchval(_SQL["unbound_name"], subject):
            await connection.execute(_SQL["bind_as_given"], subject, name, fqn_key(name))
        await report_address(connection, work, error)
        return
    await connection.execute("UPDATE variant SET set_aside = true WHERE id = $1", variant)
    await _report(connection, variant, work, error)


async def report_address(connection: Connection, work: FailedWork, error: Exception) -> None:
    """Makes a dead letter of an event of a job that named the address which is the subject of `work`."""
    await _report(connection, await connection.fetchval(_SQL["variant_naming"], work.subject), work, error)


async def _report(connection: Connection, variant: int | None, work: FailedWork, error: Exception) -> None:
    """The letter holds the last event of one of the variant's runs, or names the work if Postgres holds none."""
    key = await connection.fetchval("SELECT key FROM run WHERE variant = $1 LIMIT 1", variant)
    chunks = await chunks_of_run(connection, key, 0, _CHUNKS_TO_CONSULT, offloaded=False) if key else []
    events = await events_in_chunk(connection, key, chunks[-1]) if chunks else []
    body = events[-1] if events else f'{{"{work.kind}": {work.subject}}}'.encode()
    await add_binder_letter(connection, body, work, error)
