"""Routes for those who work beside OpenMetadata."""

from fastapi import APIRouter

from lineway.api.database import Db
from lineway.auth.guard import READ
from lineway.openmetadata.status import Publishing, read_publishing

router = APIRouter(tags=["openmetadata"], dependencies=[READ])


@router.get("/publishing")
async def get_publishing(db: Db) -> Publishing:
    """The state of `lineway publish`, and what it could not publish."""
    return await read_publishing(db)
