"""Sets aside the observations that a retraction covers, and stores again what other events had added to those rows."""

from msgspec.structs import replace

from lineway.admin.replay.rebuild import resolve_runs
from lineway.admin.replay.selection import Selection
from lineway.admin.replay.sources import Cursor, archive_page
from lineway.admin.replay.steps import read_events
from lineway.admin.retraction.progress import Progress
from lineway.admin.retraction.runs import ROWS_SCANNED
from lineway.ingest.stages import resolve_events, write_resolved
from lineway.rules.lineage.evidence import decode, encode
from lineway.store.archive import settled_end
from lineway.store.database import Connection, load_queries
from lineway.store.evidence import EvidenceWriter
from lineway.store.settings import load_event_types
from lineway.store.work import Work, enqueue

_OBSERVATIONS_SCANNED = 5000
_RUNS_AT_A_TIME = 50  # Each may cost the reading of a chunk.
_EVENTS_AT_A_TIME = 1000
_SQL = load_queries(__file__)


async def set_aside_observations(connection: Connection, progress: Progress) -> bytes | None:
    after, subject = decode(progress.cursor, int) if progress.cursor else -(1 << 63), progress.subject
    last = await connection.fetchval(_SQL["end_of_page"], after, _OBSERVATIONS_SCANNED)
    if last is None:
        return None
    wanted = subject.namespace_id, subject.token, subject.jobs, subject.first_time, subject.last_time
    async with connection.transaction():
        # The rows are locked first, so that the next statement sees them as the last writer left them.
        keys = await connection.fetch(_SQL["lock"], after, last, *wanted)
        places = [row["place"] for row in keys]
        addresses = await connection.fetchval(_SQL["set_aside"], progress.retraction.id, places, *wanted[-2:])
        await enqueue(connection, Work(set(addresses), accepted_at=progress.queued_at), bulk=True)
    return encode(last)


async def redo_other_runs(connection: Connection, progress: Progress) -> bytes | None:
    """An observation sums up all the runs of a job, so only their events can tell what is left without one of them."""
    if progress.subject.jobs is None:
        return None
    arguments = progress.cursor or b"", ROWS_SCANNED, _RUNS_AT_A_TIME, progress.retraction.id, progress.subject.jobs
    (page,) = await connection.fetch(_SQL["other_runs"], *arguments)
    if page["keys"]:
        facts = (await resolve_runs(connection, set(page["keys"]))).facts
        await EvidenceWriter(connection).write(replace(facts, runs=[]), accepted_at=progress.queued_at)
    cursor: bytes | None = page["cursor"]
    return cursor


async def redo_later_events(connection: Connection, progress: Progress) -> bytes | None:
    """Events that arrived while rows were being set aside may have been merged into those rows."""
    if progress.cursor is None:
        end = await settled_end(connection)
        # A writer that still saw one of the rows may have taken its own for nothing new, and queued no naming.
        await connection.execute(_SQL["name_again"], progress.retraction.id, progress.queued_at)
        return encode((progress.archive_end, end))
    left = range(*decode(progress.cursor, tuple[int, int]))
    if not left:
        return None
    page = await archive_page(connection, Selection(), Cursor("archive", [left]), _EVENTS_AT_A_TIME)
    events = [event for event in read_events(page)[0] if progress.retraction.names_sender_of(event)]
    resolved, _ = resolve_events(events, await load_event_types(connection), archived=True)
    await write_resolved(EvidenceWriter(connection), resolved, accepted_at=progress.queued_at)
    return encode((page.next.left[0].start, left.stop))
