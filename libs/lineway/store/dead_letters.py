"""Stores dead letters: events that could not be processed, each with the reason."""

import asyncio
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

import msgspec
import structlog
from prometheus_client import Counter

from lineway.base.errors import LinewayError, NotFoundError
from lineway.rules.lineage.names_in_text import last_words, names_in_event
from lineway.rules.naming.ids import content_id, job_id, run_key, storable
from lineway.rules.openlineage.events import Job, Run
from lineway.rules.openlineage.secret_text import scrub_text
from lineway.store.database import Connection, load_queries

T = TypeVar("T")
_SQL = load_queries(__file__)
REFUSED_SYMLINKS = "symlinks"  # This counts as a kind of failed work, but no retry lifts the refusal.
_MAX_REASON_LENGTH = 2000
_log = structlog.get_logger()
_DEAD_LETTERS = Counter("lineway_dead_letters", "Events that became dead letters.", ["stage"])


class DeadLetter(NamedTuple):
    id: int  # This is the hash of the body, so an event that fails again is still one letter.
    failed_at: datetime
    stage: str
    reason: str
    origin: str  # This gives the topic, partition and offset, if any. For the binder, it has a line per `FailedWork`.
    body: bytes
    token: int = 0  # This token sent the event, and still counts as its sender after a retry.


class FailedWork(NamedTuple):
    """Names what the binder gave up on. Storing the letter's event again need not queue that, so a retry does."""

    kind: str
    subject: int
    pipeline: int | None = None

    def as_origin(self) -> str:
        return msgspec.json.encode(self).decode()

    @classmethod
    def from_origin(cls, origin: str) -> list["FailedWork"]:
        return [msgspec.json.decode(line, type=cls) for line in origin.splitlines()]


class _Sender(msgspec.Struct):
    job: Job


class _OfRun(msgspec.Struct):
    run: Run


def give_up(scrubbed_body: bytes, stage: str, error: BaseException, origin: str = "", token: int = 0) -> DeadLetter:
    """Makes the dead letter for an event, and counts and logs the failure. The caller stores the letter."""
    text = str(error) if isinstance(error, LinewayError) else f"{type(error).__name__}: {error}"
    reason = scrub_text(text.encode(errors="replace")).decode(errors="replace")[:_MAX_REASON_LENGTH]
    _DEAD_LETTERS.labels(stage).inc()
    _log.warning("dead letter", stage=stage, reason=reason, origin=origin)
    return DeadLetter(
        content_id(scrubbed_body), datetime.now(UTC), stage, storable(reason), origin, scrubbed_body, token
    )


def shown_id(id: int) -> str:
    """Gives the id in hexadecimal: JavaScript would round the number, and a shell would take a minus for an option."""
    return id.to_bytes(8, signed=True).hex()


def letter_id(shown: str) -> int:
    if not re.fullmatch("[0-9a-fA-F]{16}", shown):
        raise NotFoundError(f"A dead letter's id is 16 hexadecimal digits, not {shown!r}")
    return int.from_bytes(bytes.fromhex(shown), signed=True)


async def add_dead_letters(connection: Connection, letters: Sequence[DeadLetter]) -> None:
    if letters:
        letters = sorted(letters)
        names, runs = await asyncio.to_thread(
            lambda: (list(map(_names, letters)), [_run(letter.id, letter.body) for letter in letters])
        )
        await connection.execute(_SQL["add"], letters, names, runs)


async def add_binder_letter(connection: Connection, body: bytes, work: FailedWork, error: Exception) -> None:
    """Several failures may pick the same event, whose one letter then stands for all of them."""
    letter = give_up(body, "binder", error, work.as_origin())
    await add_dead_letters(connection, [letter])
    await connection.execute(
        _SQL["add_work"], letter.id, letter.failed_at, letter.reason, letter.origin, REFUSED_SYMLINKS
    )


async def name_old_dead_letters(connection: Connection) -> None:
    """Finds the job and run of each letter that an earlier version stored. An interrupted call loses nothing."""
    if await connection.fetchval("SELECT to_regclass('dead_letter_run') IS NULL"):
        return  # The database has been migrated only to an earlier version.
    for ids in await connection.fetch(_SQL["unnamed"]):
        rows = await connection.fetch(_SQL["bodies"], ids["ids"])
        await connection.execute(_SQL["name"], [_run(row["id"], row["body"]) for row in rows])


def _run(letter: int, body: bytes) -> tuple[int, bytes | None, str | None, str | None, str | None]:
    """Gives a row of `dead_letter_run`. An event that is faulty elsewhere may still name its job and run."""
    job, run = _part(body, _Sender), _part(body, _OfRun)
    namespace, name = (storable(job.job.namespace), storable(job.job.name)) if job else (None, None)
    run_id = storable(str(run.run.run_id)) if run else None
    return letter, run_key(namespace, run_id) if namespace is not None and run_id else None, namespace, name, run_id


def _part(body: bytes, shape: type[T]) -> T | None:
    try:
        return msgspec.json.decode(body, type=shape)
    except (ValueError, RecursionError):
        return None


def _names(letter: DeadLetter) -> tuple[int, int | None, list[str], list[str]]:
    """Gives what impact needs in order to tell whether the letter bears on a table."""
    sent = _part(letter.body, _Sender)
    sender = job_id(storable(sent.job.namespace), storable(sent.job.name)) if sent else None
    names = names_in_event(letter.body)
    return letter.id, sender, names, last_words(names)
