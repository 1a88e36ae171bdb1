"""Dead-letter routes."""

from datetime import datetime
from typing import Annotated, Any

from asyncpg import Record
from fastapi import APIRouter, Query
from pydantic import Field

from lineway.api.database import Db
from lineway.base.errors import LinewayError, NotFoundError
from lineway.base.models import Model, Text
from lineway.ingest.stages import admit, store_events
from lineway.serving.guard import ADMIN, Admin
from lineway.store import audit
from lineway.store.database import Connection
from lineway.store.dead_letters import add_dead_letters, give_up, letter_id, shown_id
from lineway.store.evidence import EvidenceWriter

router = APIRouter(prefix="/dead-letters", tags=["dead letters"], dependencies=[ADMIN])
_COLUMNS = "id, failed_at, stage, reason, origin, length(body) AS bytes"


class Letter(Model):
    id: str
    failed_at: datetime
    stage: str = Field(description="`resolver`, `writer` or `binder`.")
    reason: str
    origin: str = Field(description="Topic, partition and offset, where they are known.")
    bytes: int


class WholeLetter(Letter):
    event: str = Field(description="The event, scrubbed of secrets. It need not be JSON.")


class LetterPage(Model):
    items: list[Letter]
    total: int
    next: str | None = Field(description="The `after` of the next page.")


class Retried(Model):
    stored: bool
    reason: str | None = Field(description="Why it failed again.")


@router.get("")
async def list_dead_letters(
    db: Db,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    after: Annotated[Text | None, Query(description="The `next` of the page before.")] = None,
) -> LetterPage:
    """Dead letters, newest first."""
    time, last_id = _read_cursor(after) if after else (None, 0)
    rows = await db.fetch(
        f"""
        SELECT {_COLUMNS} FROM dead_letter WHERE (failed_at, id) < (coalesce($1::timestamptz, 'infinity'), $2)
        ORDER BY failed_at DESC, id DESC LIMIT $3
        """,
        *(time, last_id, limit + 1),
    )
    items = [Letter(**_shown(row)) for row in rows[:limit]]
    following = f"{items[-1].failed_at:%Y%m%dT%H%M%S.%fZ}_{items[-1].id}" if len(rows) > limit else None
    return LetterPage(items=items, total=await db.fetchval("SELECT count(*) FROM dead_letter"), next=following)


@router.get("/{id}")
async def get_dead_letter(db: Db, id: Text) -> WholeLetter:
    row = await _one(db, f"SELECT {_COLUMNS}, body FROM dead_letter WHERE id = $1", id)
    return WholeLetter(**_shown(row), event=row["body"].decode(errors="replace"))


@router.post("/{id}/retry")
async def retry_dead_letter(admin: Admin, db: Db, id: Text) -> Retried:
    """Takes the event through every stage again. If it fails again it stays, with the new reason."""
    async with db.transaction():
        row = await _one(db, "DELETE FROM dead_letter WHERE id = $1 RETURNING body, origin, token", id)
        try:
            event = admit(row["body"], row["token"])
        except Exception as error:
            letters = [give_up(row["body"], "resolver", error, row["origin"], row["token"])]
            await add_dead_letters(db, letters)
        else:
            letters = await store_events(EvidenceWriter(db), [event])
        await audit.record(db, admin.name, "dead-letter.retry", id=id, stored=not letters)
    return Retried(stored=not letters, reason=letters[0].reason if letters else None)


@router.delete("/{id}")
async def discard_dead_letter(admin: Admin, db: Db, id: Text) -> Letter:
    """The event is gone for good: dead letters are not in the archive."""
    async with db.transaction():
        row = await _one(db, f"DELETE FROM dead_letter WHERE id = $1 RETURNING {_COLUMNS}", id)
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
