"""Routes for those who work beside OpenMetadata."""

from typing import Annotated
from uuid import UUID

import msgspec
from fastapi import APIRouter, Query, Request, Response

from lineway.api.database import Db
from lineway.api.reads.common import reading
from lineway.base.models import Text
from lineway.integrations.openmetadata.reads import TypeName, entity_lineage, name_of
from lineway.integrations.openmetadata.status import Publishing, read_publishing
from lineway.serving.guard import READ

router = APIRouter(tags=["openmetadata"], dependencies=[READ])
Upstream = Annotated[int, Query(alias="upstreamDepth", ge=0, le=3)]
Downstream = Annotated[int, Query(alias="downstreamDepth", ge=0, le=3)]


@router.get("/publishing")
async def get_publishing(db: Db) -> Publishing:
    """The state of `lineway publish`, and what it could not publish."""
    return await read_publishing(db)


@router.get("/lineage/{entity_type}/name/{fqn:path}")
async def get_lineage_by_name(
    request: Request, entity_type: TypeName, fqn: Text, upstream: Upstream = 1, downstream: Downstream = 1
) -> Response:
    """OpenMetadata's `EntityLineage`. A container's name is its URI."""
    async with reading(request) as db:
        lineage = await entity_lineage(db, entity_type, fqn, upstream, downstream)
    return Response(msgspec.json.encode(lineage), media_type="application/json")


@router.get("/lineage/{entity_type}/{entity_id}")
async def get_lineage_by_id(
    request: Request, entity_type: TypeName, entity_id: UUID, upstream: Upstream = 1, downstream: Downstream = 1
) -> Response:
    """The same, by an id from such a reply."""
    async with reading(request) as db:
        name = await name_of(db, entity_type, entity_id)
    return await get_lineage_by_name(request, entity_type, name, upstream, downstream)
