"""The route that lists what admins have changed."""

from datetime import datetime
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Query
from pydantic import Field

from lineway.api.database import Db
from lineway.base.models import Model, Text
from lineway.serving.guard import ADMIN

router = APIRouter(tags=["audit"], dependencies=[ADMIN])


class AuditEntry(Model):
    id: int
    at: datetime
    actor: str = Field(description="The name of the person or the token.")
    action: str
    detail: dict[str, Any]


@router.get("/audit")
async def list_admin_changes(
    db: Db,
    action: Annotated[Text, Query(description="Only actions that start with this, such as `token`.")] = "",
    actor: Text | None = None,
    before: Annotated[int | None, Query(ge=1, lt=2**63, description="The last `id` of the page before.")] = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
) -> list[AuditEntry]:
    """What admins have changed, newest first."""
    rows = await db.fetch(
        """
        SELECT * FROM audit WHERE starts_with(action, $1) AND actor = coalesce($2, actor) AND id <= $3
        ORDER BY id DESC LIMIT $4
        """,
        *(action, actor, (before or 2**63) - 1, limit),
    )
    return [AuditEntry(**{**row, "detail": msgspec.json.decode(row["detail"])}) for row in rows]
