"""The first stage of an upgrade resolves archived events again with today's code.

A run is replaced as a whole, on the page where it first appears. One that has lost events to retention, or has an event
that now fails, stays as it is: a mixture of old and new evidence could imply edges that neither of them gives.
"""

import asyncio
from collections.abc import Sequence

import structlog
from msgspec.structs import replace

from lineway.admin.replay.rebuild import load_stored_runs, not_on_earlier_pages, replace_runs, resolve_runs
from lineway.admin.replay.selection import Selection
from lineway.admin.replay.sources import Cursor, archive_page
from lineway.admin.replay.steps import read_events, run_expired
from lineway.admin.retention import load_horizon
from lineway.admin.upgrade.renames import note_renames
from lineway.ingest.stages import resolve_events
from lineway.rules.lineage.facts import merge
from lineway.rules.lineage.resolve import run_key_of
from lineway.rules.openlineage.events import Event
from lineway.store.database import DATABASE_ERRORS, Connection, is_data_fault
from lineway.store.evidence import EvidenceWriter
from lineway.store.settings import load_event_types

_EVENTS_AT_A_TIME = 4000  # A step costs the binder about the same however many runs of each job it holds.
_log = structlog.get_logger()


async def redo_events(connection: Connection, left: range) -> tuple[int, int]:
    """Does one page of these positions. Returns the position after it, and how many of its events failed."""
    page = await archive_page(connection, Selection(), Cursor("archive", [left]), _EVENTS_AT_A_TIME)
    events, arrivals = read_events(page)
    failed = len(page.bodies) - len(events)
    stored, horizon = await load_stored_runs(connection, set(map(run_key_of, events))), await load_horizon(connection)
    pending = [[event for event in events if not run_expired(event, arrivals[event.body], stored, horizon)]]
    while pending:
        part = pending.pop()
        try:
            failed += await _redo(connection, part, left.start)
        except Exception as error:
            if isinstance(error, DATABASE_ERRORS) and not is_data_fault(error):
                raise
            if len(part) > 1:
                pending += [part[: len(part) // 2], part[len(part) // 2 :]]
            else:
                failed += 1
                _log.warning("an event keeps its old evidence", position=left.start, error=type(error).__name__)
    return page.next.left[0].start, failed


async def _redo(connection: Connection, events: Sequence[Event], page_start: int) -> int:
    keys = set(filter(None, map(run_key_of, events)))
    stored, horizon = await load_stored_runs(connection, keys), await load_horizon(connection)
    whole = {key for key in keys if key not in stored or stored[key]["first_arrived"] >= horizon.events}
    runs = await resolve_runs(connection, await not_on_earlier_pages(connection, whole, Selection(), page_start))
    runs.keys -= runs.failed
    runs.facts.runs = [run for run in runs.facts.runs if run.key not in runs.failed]
    await note_renames(connection, stored, runs.facts)
    await replace_runs(connection, runs)

    # What is left are job and dataset events, and what the events of incomplete runs say about datasets.
    rest = [event for event in events if run_key_of(event) not in whole]
    resolved, letters = await asyncio.to_thread(resolve_events, rest, await load_event_types(connection), True)
    facts = merge(resolved)
    await EvidenceWriter(connection).write(replace(facts, runs=[run for run in facts.runs if run.run_id is None]))
    return len(runs.failed) + len(letters)
