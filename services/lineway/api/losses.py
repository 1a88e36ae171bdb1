"""Routes that list the events that Kafka dropped unread, and let an admin acknowledge that they are gone."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import Field

from lineway.api.database import Db
from lineway.base.models import Model
from lineway.serving.guard import ADMIN, READ, Admin
from lineway.store import audit

router = APIRouter(prefix="/losses", tags=["status"])


class Loss(Model):
    id: int
    noticed_at: datetime
    events: int
    exact: bool = Field(description="If false, `events` is an estimate, and at least 1.")
    reason: str
    acknowledged_at: datetime | None
    acknowledged_by: str | None


class Losses(Model):
    losses: list[Loss]


class Acknowledgement(Model):
    through: int = Field(ge=1, lt=2**63, description="The id of the newest loss seen. Later ones go on showing.")


@router.get("", dependencies=[READ])
async def list_losses(db: Db) -> Losses:
    """The latest 100, newest first, acknowledged or not."""
    return Losses(losses=[Loss(**row) for row in await db.fetch("SELECT * FROM loss ORDER BY id DESC LIMIT 100")])


@router.post("/acknowledge", dependencies=[ADMIN])
async def acknowledge_losses(admin: Admin, db: Db, acknowledgement: Acknowledgement) -> Losses:
    """Takes losses out of `lost`, and returns those that it took. Their events stay missing until they are resent."""
    async with db.transaction():
        rows = await db.fetch(
            """
            UPDATE loss SET acknowledged_at = now(), acknowledged_by = $1
            WHERE acknowledged_at IS NULL AND id <= $2 RETURNING *
            """,
            *(admin.name, acknowledgement.through),
        )
        if rows:
            events = sum(row["events"] for row in rows)
            await audit.record(db, admin.name, "loss.acknowledge", through=acknowledgement.through, events=events)
    return Losses(losses=[Loss(**row) for row in rows])
