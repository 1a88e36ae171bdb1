"""Dead-letter routes."""

import asyncio
import re
from datetime import UTC, datetime
from typing import Annotated, Any

from asyncpg import Record
from fastapi import APIRouter, Query, Request
from pydantic import Field

from lineway.api.catching_up import wait_for_binder
from lineway.api.database import Db, borrow
from lineway.base.errors import LinewayError, NotFoundError
from lineway.base.models import Model, Text
from lineway.ingest.stages import admit, store_events
from lineway.query.sql_parts import load_composed
from lineway.serving.guard import ADMIN, Admin
from lineway.store import audit
from lineway.store.database import Connection
from lineway.store.dead_letters import (
    REFUSED_SYMLINKS,
    DeadLetter,
    FailedWork,
    add_binder_letter,
    add_dead_letters,
    give_up,
    letter_id,
    shown_id,
)
from lineway.store.evidence import EvidenceWriter
from lineway.store.rows import arrays

router = APIRouter(prefix="/dead-letters", tags=["dead letters"], dependencies=[ADMIN])
BINDER_SECONDS = 30
_SQL = load_composed(__file__)
# If the archive has no event for the work that failed, the letter names that work: see lineway.binder.failures.
_WORK = re.compile(rb'\{"([a-z]+)": (-?\d+)\}')


class Letter(Model):
    id: str
    failed_at: datetime
    stage: str = Field(description="`resolver`, `writer` or `binder`.")
    reason: str
    origin: str = Field(description="Topic, partition and offset, where they are known.")
    bytes: int
    namespace: str | None = Field(description="This and the next two are null where the event does not give them.")
    job: str | None
    run_id: str | None


class WholeLetter(Letter):
    event: str = Field(description="The event, scrubbed of secrets. It need not be JSON.")


class LetterPage(Model):
    items: list[Letter]
    total: int
    next: str | None = Field(description="The `after` of the next page.")


class Retried(Model):
    stored: bool = Field(description="False if it failed again.")
    pending: bool = Field(description="The binder has not tried it yet, so it may still fail again.")
    reason: str | None = Field(description="Why it failed again.")


@router.get("")
async def list_dead_letters(
    db: Db,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    after: Annotated[Text | None, Query(description="The `next` of the page before.")] = None,
) -> LetterPage:
    """Dead letters, newest first."""
    time, last_id = _read_cursor(after) if after else (None, 0)
    rows = await db.fetch(_SQL["list"], time, last_id, limit + 1)
    items = [Letter(**_shown(row)) for row in rows[:limit]]
    following = f"{items[-1].failed_at:%Y%m%dT%H%M%S.%fZ}_{items[-1].id}" if len(rows) > limit else None
    return LetterPage(items=items, total=await db.fetchval("SELECT count(*) FROM dead_letter"), next=following)


@router.get("/{id}")
async def get_dead_letter(db: Db, id: Text) -> WholeLetter:
    row = await _one(db, _SQL["whole"], id)
    return WholeLetter(**_shown(row), event=row["body"].decode(errors="replace"))


@router.post("/{id}/retry")
async def retry_dead_letter(admin: Admin, request: Request, id: Text) -> Retried:
    """Takes the event through every stage again. If it fails again it stays, with the new reason.

    For a letter from the binder, the reply waits up to 30 s for the binder to try.
    """
    pool, began = request.app.state.pool, datetime.now(UTC)
    async with borrow(pool) as db, db.transaction():
        row = await _one(db, _SQL["take"], id)
        letters = await _store_again(db, row)
        refusal = await _queue_again(db, row)
        reason = refusal or (letters[0].reason if letters else None)
        await audit.record(db, admin.name, "dead-letter.retry", id=id, stored=reason is None)
    if reason is not None:
        return Retried(stored=False, pending=False, reason=reason)
    if row["stage"] != "binder":
        return Retried(stored=True, pending=False, reason=None)
    try:
        async with asyncio.timeout(BINDER_SECONDS):
            await wait_for_binder(pool)
    except TimeoutError:
        return Retried(stored=True, pending=True, reason=None)
    async with borrow(pool) as db:
        reason = await db.fetchval(
            _SQL["returned"], row["id"], row["namespace"], row["job"], row["run"], began, row["work"].splitlines()
        )
    return Retried(stored=reason is None, pending=False, reason=reason)


async def _queue_again(db: Connection, row: Record) -> str | None:
    """Queues what the binder gave up on. Refused symlinks stay refused, so their letter stays, and this says why."""
    failed = FailedWork.from_origin(row["work"])
    if wanted := [work for work in failed if work.kind != REFUSED_SYMLINKS]:
        await db.execute(_SQL["queue_work"], *arrays(wanted))
    if refused := next((work for work in failed if work.kind == REFUSED_SYMLINKS), None):
        await add_binder_letter(db, row["body"], refused, LinewayError(row["reason"]))
        return str(row["reason"])
    return None


async def _store_again(db: Connection, row: Record) -> list[DeadLetter]:
    if row["stage"] == "binder" and (work := _WORK.fullmatch(row["body"])):
        await db.execute(_SQL["queue_set_aside"], work[1].decode(), int(work[2]))
        return []
    try:
        event = admit(row["body"], row["token"])
    except Exception as error:
        letters = [give_up(row["body"], "resolver", error, row["origin"], row["token"])]
        await add_dead_letters(db, letters)
        return letters
    return await store_events(EvidenceWriter(db), [event])


@router.delete("/{id}")
async def discard_dead_letter(admin: Admin, db: Db, id: Text) -> Letter:
    """The event is gone for good: dead letters are not in the archive."""
    async with db.transaction():
        row = await _one(db, _SQL["discard"], id)
        await audit.record(db, admin.name, "dead-letter.discard", id=id, reason=row["reason"])
    return Letter(**_shown(row))


async def _one(db: Connection, statement: str, id: str) -> Record:
    row = await db.fetchrow(statement, letter_id(id))
    if row is None:
        raise NotFoundError(f"No dead letter has the id {id!r}")
    return row


def _read_cursor(after: str) -> tuple[datetime, int]:
    time, _, id = after.rpartition("_")
    try:
        return datetime.fromisoformat(time), letter_id(id)
    except ValueError:
        raise LinewayError("`after` is not the `next` of a page") from None


def _shown(row: Record) -> dict[str, Any]:
    return {**row, "id": shown_id(row["id"])}
