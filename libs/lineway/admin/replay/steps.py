"""Each step of a replay puts one page of past events through the stages of ingest. Any step can be repeated."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic import Field

from lineway.admin.replay.rebuild import StoredRuns, load_stored_runs, not_on_earlier_pages, replace_runs, resolve_runs
from lineway.admin.replay.selection import Selection
from lineway.admin.replay.sources import Cursor, Page, archive_page, kafka_page, not_archived
from lineway.admin.replay.sweep import note_chunks, sweep
from lineway.admin.retention import Horizon, load_horizon
from lineway.base.config import Config
from lineway.base.errors import LinewayError
from lineway.base.models import Model, Text
from lineway.ingest.stages import admit, store_events
from lineway.rules.lineage.archive import split_line
from lineway.rules.lineage.resolve import run_key_of
from lineway.rules.openlineage.events import Event, InvalidEventError, parse_event
from lineway.store.database import Connection, connect_worker, is_data_fault
from lineway.store.evidence import EvidenceWriter
from lineway.store.retractions import load_retractions


class ReplayRequest(Selection):
    source: Literal["archive", "kafka"] = "archive"
    rebuild: bool = Field(False, description="Replace what each run reported, instead of adding to it.")
    dry_run: bool = False
    after: Text | None = Field(None, description="The `next` of the step before.")
    limit: int = Field(5000, ge=1, le=10_000, description="About how many events to read.")


class ReplayStep(Model):
    next: str | None = Field(description="Null after the last step.")
    remaining: int = Field(description="How many chunks of the archive, or messages of the topic, are left.")
    events: int = Field(0, description="Events selected in this step.")
    expired: int = Field(0, description="Events passed over, because retention has deleted their runs.")
    failed: int = Field(0, description="Events that are unreadable, or now dead letters.")
    rebuilt: int = Field(0, description="Runs replaced.")
    kept: int = Field(0, description="Runs only added to: some of their events have expired or failed.")
    swept: int | None = Field(
        None,
        description="Schemas, symlinks and declared lineage that were dropped or dated anew. Null unless this is the "
        "last step of a rebuild of everything, and no event has expired or failed.",
    )


async def replay_step(connection: Connection, config: Config, request: ReplayRequest) -> ReplayStep:
    if request.rebuild and request.source == "kafka":
        raise LinewayError("A rebuild reads the archive: only there can it find all the events of a run")
    after = Cursor.parse(request.after, request.source) if request.after else None
    if request.source == "kafka":
        page = await kafka_page(config.kafka, after, request.limit)
        page.leave_out(await load_retractions(connection))
    else:
        page = await archive_page(connection, request, after, request.limit)
    step = ReplayStep(next=str(page.next) if page.next.remaining else None, remaining=page.next.remaining)

    readable, arrivals = read_events(page)
    step.failed = len(page.bodies) - len(readable) if request.is_everything else 0
    chosen = await request.chosen(connection, readable, any_time=request.rebuild)
    rows = await load_stored_runs(connection, set(map(run_key_of, chosen)))
    if request.rebuild:
        chosen = [event for event in chosen if request.overlaps(*_span_of_run(event, rows))]
    horizon = await load_horizon(connection)
    events = [event for event in chosen if not run_expired(event, arrivals[event.body], rows, horizon)]
    step.events, step.expired = len(events), len(chosen) - len(events)

    if request.rebuild:
        keys = set(filter(None, map(run_key_of, events)))
        partly_expired = {key for key in keys if key in rows and rows[key]["first_arrived"] < horizon.events}
        new = await not_on_earlier_pages(connection, keys, request, page.start.left[0].start)
        step.rebuilt = len(new - partly_expired)
        if not request.dry_run:
            try:
                async with connect_worker(config.dsn) as writing:
                    step.rebuilt = await replace_runs(writing, await resolve_runs(writing, new - partly_expired))
                events = [event for event in events if (key := run_key_of(event)) is None or key in partly_expired]
            except Exception as error:
                if not is_data_fault(error):
                    raise
                step.rebuilt = 0  # Storing the events one part at a time, below, finds the one at fault.
        step.kept = len(new) - step.rebuilt
    if events and not request.dry_run:
        recent = [event for event in events if request.source == "kafka" and arrivals[event.body] >= horizon.events]
        step.failed += await _store(config.dsn, events, await not_archived(connection, recent) if recent else [])
    if request.rebuild and request.is_everything and not request.dry_run:
        await note_chunks(connection, page.next.left[0].start, afresh=after is None)
        step.swept = None if step.next else await sweep(connection)
    return step


async def _store(dsn: str, events: Sequence[Event], to_archive: Sequence[Event]) -> int:
    """Stores the evidence of `events`, and archives `to_archive`. Returns how many became dead letters."""
    new = {event.body for event in to_archive}
    async with connect_worker(dsn) as connection:
        writer = EvidenceWriter(connection)
        letters = await store_events(writer, [event for event in events if event.body not in new], archived=True)
        return len(letters) + (len(await store_events(writer, to_archive)) if to_archive else 0)


def read_events(page: Page) -> tuple[list[Event], dict[bytes, datetime]]:
    """Returns the readable events, and when each arrived. Unreadable ones in Kafka are dead letters already."""
    read = admit if page.start.source == "kafka" else parse_event
    events, arrivals = [], {}
    for body, arrived in zip(page.bodies, page.arrivals, strict=True):
        try:
            event = read(*split_line(body))
        except InvalidEventError:
            continue
        events.append(event)
        arrivals[event.body] = arrived
    return events, arrivals


def _span_of_run(event: Event, rows: StoredRuns) -> Sequence[datetime]:
    """A rebuild takes whole runs, so a run counts if any of it is in the range."""
    row = rows.get(run_key_of(event))
    times = [event.time, *filter(None, (row["first_time"], row["last_time"]) if row else ())]
    return min(times), max(times)


def run_expired(event: Event, arrived: datetime, rows: StoredRuns, horizon: Horizon) -> bool:
    """Part of a run can imply edges that the whole of it rules out, so what retention has deleted stays deleted."""
    if arrived >= horizon.runs or (key := run_key_of(event)) is None:
        return False
    return key not in rows or rows[key]["first_arrived"] > arrived
