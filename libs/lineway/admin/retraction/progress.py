"""Begins and undoes retractions, and keeps track of how far each has been worked off."""

from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from lineway.base.errors import NotFoundError
from lineway.rules.lineage.evidence import Report
from lineway.rules.naming.ids import job_id, namespace_id, run_key, storable, token_number
from lineway.store.contents import load_contents
from lineway.store.database import Connection, load_queries
from lineway.store.retractions import Retraction, read_retraction
from lineway.store.rows import reader

_SQL = load_queries(__file__)


class Stage(StrEnum):
    """A retraction goes through all but the last of these, in this order."""

    RUNS = "runs"
    EXPIRED_RUNS = "expired runs"
    OBSERVATIONS = "observations"
    OTHER_RUNS = "other runs"  # What a retracted run's job said in its other runs is stored again.
    LATER_EVENTS = "later events"  # What the sender has said since the retraction is stored again.
    UNDO = "undo"


class Subject(NamedTuple):
    """Says what is to be retracted. For a run, it also gives its jobs and the times of its events."""

    run: bytes | None = None
    namespace: str | None = None
    namespace_id: int | None = None
    token: int | None = None
    jobs: list[int] | None = None
    first_time: datetime | None = None
    last_time: datetime | None = None


class Progress(NamedTuple):
    retraction: Retraction
    subject: Subject
    stage: Stage
    cursor: bytes | None  # Each stage has its own encoding, and begins with None.
    archive_end: int  # No event that arrived after the retraction is before this position.
    queued_at: datetime


_read_subject = reader(Subject)


async def find_run(connection: Connection, namespace: str, run_id: str) -> Subject:
    key = run_key(storable(namespace), storable(run_id))
    run = await connection.fetchrow(_SQL["run"], key)
    if run is None:
        raise NotFoundError(f"No event of the run {run_id!r} in the namespace {namespace!r} is stored")
    reports = await load_contents(connection, run["reports"], Report)
    jobs = sorted({job_id(each.namespace, each.job_name) for each in reports.values() if each.namespace})
    return Subject(run=key, jobs=jobs, first_time=run["first_time"], last_time=run["last_time"])


async def find_namespace(connection: Connection, namespace: str) -> Subject:
    if not await connection.fetchval(_SQL["namespace"], namespace):
        raise NotFoundError(f"No job has the namespace {namespace!r}")
    return Subject(namespace=namespace, namespace_id=namespace_id(namespace))


async def find_token(connection: Connection, token_id: str) -> Subject:
    """A token of an outside issuer is known only by the runs that it has sent."""
    if not await connection.fetchval(_SQL["token"], token_id, token_number(token_id)):
        raise NotFoundError(f"No token has the id {token_id!r}; `lineway token list` shows them")
    return Subject(token=token_number(token_id))


async def begin(connection: Connection, correction_id: int, subject: Subject) -> None:
    await connection.execute(_SQL["begin"], correction_id, Stage.RUNS, *subject)
    await connection.execute(_SQL["mark_pending"], correction_id)


async def undo(connection: Connection, correction_id: int) -> None:
    await connection.execute(_SQL["undo"], correction_id, Stage.UNDO)
    await connection.execute(_SQL["mark_pending"], correction_id)


async def oldest_unfinished(connection: Connection) -> Progress | None:
    """Retractions are worked off in the order in which they were made, since a later one may cover an earlier."""
    row = await connection.fetchrow(_SQL["oldest_unfinished"])
    if row is None:
        return None
    stage = Stage(row["stage"])
    return Progress(
        read_retraction(row), _read_subject(row), stage, row["cursor"], row["archive_end"], row["queued_at"]
    )


async def advance(connection: Connection, progress: Progress, cursor: bytes | None) -> None:
    """Saves the cursor, or with None ends the stage. It does nothing if the retraction has been undone meanwhile."""
    stage: Stage | None = progress.stage
    if cursor is None:
        stages = list(Stage)
        stage = None if stage in (Stage.LATER_EVENTS, Stage.UNDO) else stages[stages.index(progress.stage) + 1]
    async with connection.transaction():
        if (
            await connection.fetchval(_SQL["advance"], progress.retraction.id, progress.stage, stage, cursor)
            and not stage
        ):
            await connection.execute(_SQL["finish"], progress.retraction.id)
