"""The routes that say which groups may see which assets."""

import asyncio

from fastapi import APIRouter

from lineway.admin import restrictions
from lineway.admin.restrictions import Restrictions, StoredRestrictions
from lineway.api.database import Db
from lineway.auth.clearance import TRUSTED_SECONDS
from lineway.serving.guard import ADMIN, Admin

router = APIRouter(prefix="/restrictions", tags=["restrictions"], dependencies=[ADMIN])


@router.get("")
async def list_restrictions(db: Db) -> StoredRestrictions:
    return await restrictions.list_restrictions(db)


@router.put("")
async def put_restrictions(admin: Admin, db: Db, wanted: Restrictions) -> StoredRestrictions:
    """Replaces all restrictions. They hold for every read that starts after the reply."""
    await restrictions.save_restrictions(db, wanted, admin.name)
    await asyncio.sleep(TRUSTED_SECONDS)
    return await restrictions.list_restrictions(db)
