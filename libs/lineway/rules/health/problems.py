"""Decides what is wrong with one asset, from its runs and its schema."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from lineway.rules.health.deadlines import Deadline, first_missed
from lineway.rules.health.rhythm import LEAST_WRITES, learn_rhythm
from lineway.rules.lineage.evidence import Value
from lineway.rules.lineage.schema_history import Version

FAILED_STATES = ("FAIL", "ABORT")
LOST_COLUMN_COUNTS_FOR = timedelta(days=7)
_VALID_FOR = timedelta(days=1)
_LONG_RUN_FACTOR, _LEAST_OVERRUN = 3, timedelta(minutes=10)
_ROW_FACTOR, _LEAST_USUAL_ROWS = 5, 20


class Trouble(StrEnum):
    """The kinds of problem, with the gravest first."""

    FAILED = "failed"
    RUNNING_LONG = "running-long"
    LATE = "late"
    ASSERTION_FAILED = "assertion-failed"
    ROW_COUNT = "unusual-row-count"
    COLUMN_LOST = "column-lost"


NOT_WRITTEN = frozenset({Trouble.FAILED, Trouble.RUNNING_LONG, Trouble.LATE})


class Problem(Value, frozen=True):
    """Its `detail` names only the asset's own columns and assertions, and never a job, run or error."""

    trouble: Trouble
    since: datetime
    cause: str  # Problems with one cause, such as a job that writes several assets, give one message.
    run: bytes | None
    detail: str
    repeated_at: datetime | None = None  # This is the time of the newest failure, which `since` does not follow.

    @property
    def last_shown(self) -> datetime:
        return self.repeated_at or self.since


class Assessment(Value, frozen=True):
    problems: list[Problem]
    valid_until: datetime  # Until then, only a new event or setting can change it.
    jobs: list[int]  # Runs of these jobs bear on it.
    last_write: datetime | None
    period_seconds: float | None
    late_at: datetime | None
    schema_changed_at: datetime | None

    @property
    def state(self) -> str:
        return self.problems[0].trouble.value if self.problems else "ok"


class Run(NamedTuple):
    key: bytes
    parent: bytes | None
    job: int
    state: str | None
    began: datetime
    last_time: datetime
    streaming: bool = False
    rows: int | None = None
    failed_assertions: Sequence[str] = ()


@dataclass
class History:
    asset: int
    writes: list[Run] = field(default_factory=list)  # These are the newest runs that write the asset, oldest first.
    # These are the jobs of the newest write's run and of its ancestors, lowest first. `jobs[step]` is the one that
    # people know the write by: for a Spark action, that is its task or application.
    jobs: list[int] = field(default_factory=list)
    step: int = 0
    failures: list[Run] = field(default_factory=list)  # In these runs, one of `jobs` failed before it wrote anything.
    checks: list[Run] = field(default_factory=list)  # This is the newest run of each job that tests the asset.
    schemas: list[Version] = field(default_factory=list)
    deadline: Deadline | None = None
    dropped: bool = False


def assess(history: History, now: datetime) -> Assessment:
    good = [run for run in history.writes if run.state == "COMPLETE" or (run.streaming and run.state == "RUNNING")]
    last_write = good[-1].last_time if good else None
    # Writes under one parent run, such as the actions of one application, count as one.
    rhythm = learn_rhythm(sorted({run.parent or run.key: run.last_time for run in good}.values()))
    late_at = first_missed(history.deadline, last_write) if history.deadline else rhythm.late_at if rhythm else None
    stale = [*_failure(history, last_write), *_overrun(history, good), *_lateness(history, good, late_at)]
    lost = list(_lost_columns(history, now))
    problems = [each for each in stale if each.since <= now or each.trouble == Trouble.FAILED][:1]
    problems += [*_failed_assertions(history, good), *_unusual_rows(history, good), *lost]
    turns = [each.since for each in stale] + [each.since + LOST_COLUMN_COUNTS_FOR for each in lost]
    return Assessment(
        [] if history.dropped and not history.deadline else problems,
        min(time for time in (*turns, now + _VALID_FOR) if time > now),
        history.jobs,
        last_write,
        rhythm.period.total_seconds() if rhythm else None,
        late_at,
        max((each.first_seen for each in history.schemas if each.is_change), default=None),
    )


def _job_cause(history: History, job: int | None = None) -> str:
    if not history.jobs:
        return f"asset {history.asset}"
    return f"job {job if job in history.jobs[history.step :] else history.jobs[history.step]}"


def _failure(history: History, last_write: datetime | None) -> Iterator[Problem]:
    failed = [run for run in history.writes if run.state in FAILED_STATES] + history.failures
    failed = [run for run in failed if last_write is None or run.last_time > last_write]
    if failed:
        newest, since = max(failed, key=lambda run: run.last_time), min(run.last_time for run in failed)
        detail = "The job that writes it " + ("was aborted" if newest.state == "ABORT" else "failed")
        yield Problem(Trouble.FAILED, since, _job_cause(history, newest.job), newest.key, detail, newest.last_time)


def _overrun(history: History, good: Sequence[Run]) -> Iterator[Problem]:
    if len(good) >= LEAST_WRITES and (run := history.writes[-1]).state == "RUNNING" and not run.streaming:
        longest = max(each.last_time - each.began for each in good)
        since = run.began + max(longest * _LONG_RUN_FACTOR, longest + _LEAST_OVERRUN)
        detail = f"The job that writes it has run since {_minute(run.began)}, far longer than usual"
        yield Problem(Trouble.RUNNING_LONG, since, _job_cause(history), run.key, detail)


def _lateness(history: History, good: Sequence[Run], late_at: datetime | None) -> Iterator[Problem]:
    if late_at:
        last = f"was last written at {_minute(good[-1].last_time)}" if good else "has no known write"
        detail = f"It {last}, and {'its deadline was' if history.deadline else 'was expected by'} {_minute(late_at)}"
        yield Problem(Trouble.LATE, late_at, _job_cause(history), good[-1].key if good else None, detail)


def _failed_assertions(history: History, good: Sequence[Run]) -> Iterator[Problem]:
    if failed := [run for run in (*history.checks, *good[-1:]) if run.failed_assertions]:
        newest = max(failed, key=lambda run: run.last_time)
        detail = f"An assertion failed: {_listed([name for run in failed for name in run.failed_assertions])}"
        yield Problem(Trouble.ASSERTION_FAILED, newest.last_time, f"assertion {history.asset}", newest.key, detail)


def _unusual_rows(history: History, good: Sequence[Run]) -> Iterator[Problem]:
    counts = sorted(run.rows for run in good[:-1] if run.rows is not None)
    if len(counts) < LEAST_WRITES or (rows := good[-1].rows) is None:
        return
    low, high = counts[len(counts) // 5], counts[-1 - len(counts) // 5]
    if low >= _LEAST_USUAL_ROWS and not low / _ROW_FACTOR <= rows <= high * _ROW_FACTOR:
        detail = f"Its last write had {rows:,} rows, where {low:,} to {high:,} are usual"
        yield Problem(Trouble.ROW_COUNT, good[-1].last_time, f"rows {history.asset}", good[-1].key, detail)


def _lost_columns(history: History, now: datetime) -> Iterator[Problem]:
    present = {column.name.lower() for version in history.schemas[-1:] for column in version.columns}
    recent = [each for each in history.schemas if each.is_change and each.first_seen > now - LOST_COLUMN_COUNTS_FOR]
    if lost := {name: each.first_seen for each in recent for name in each.removed if name.lower() not in present}:
        since = max(lost.values())
        run = next((run.key for run in history.writes if run.began <= since <= run.last_time), None)
        detail = f"Its schema lost {_listed(list(lost))}"
        yield Problem(Trouble.COLUMN_LOST, since, f"columns {history.asset}", run, detail)


def _listed(names: Sequence[str]) -> str:
    distinct = sorted(set(names))
    return ", ".join(name[:100] for name in distinct[:10]) + (f" and {len(distinct) - 10} more" * (len(distinct) > 10))


def _minute(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"
