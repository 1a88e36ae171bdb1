"""Routes for those who work beside OpenMetadata."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Response

from lineway.api.database import Db, QueryDb
from lineway.api.reads.common import answer
from lineway.base.models import Text
from lineway.integrations.openmetadata.reads import TypeName, entity_lineage, name_of
from lineway.integrations.openmetadata.status import Publishing, read_publishing

router = APIRouter(tags=["openmetadata"])
Upstream = Annotated[int, Query(alias="upstreamDepth", ge=0, le=3)]
Downstream = Annotated[int, Query(alias="downstreamDepth", ge=0, le=3)]


@router.get("/publishing")
async def get_publishing(db: Db) -> Publishing:
    """The state of `lineway publish`, and what it could not publish."""
    return await read_publishing(db)


@router.get("/lineage/{entity_type}/name/{fqn:path}")
async def get_lineage_by_name(
    db: QueryDb, entity_type: TypeName, fqn: Text, upstream: Upstream = 1, downstream: Downstream = 1
) -> Response:
    """OpenMetadata's `EntityLineage`. A container's name is its URI."""
    return answer(await entity_lineage(db, entity_type, fqn, upstream, downstream))


@router.get("/lineage/{entity_type}/{entity_id}")
async def get_lineage_by_id(
    db: QueryDb, entity_type: TypeName, entity_id: UUID, upstream: Upstream = 1, downstream: Downstream = 1
) -> Response:
    """The same, by an id from such a reply."""
    return await get_lineage_by_name(db, entity_type, await name_of(db, entity_type, entity_id), upstream, downstream)
