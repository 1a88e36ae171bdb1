"""The shortest names by which assets and pipelines can be asked for."""

from fastapi import APIRouter, Response
from pydantic import Field

from lineway.api.database import PostedQueryDb
from lineway.api.reads.common import answer
from lineway.base.models import Model, Text
from lineway.query.short_names import MAX_NAMES, ShortNames, short_names

router = APIRouter(tags=["assets"])


class WholeNames(Model):
    assets: list[Text] = Field([], max_length=MAX_NAMES)
    pipelines: list[Text] = Field([], max_length=MAX_NAMES)


@router.post("/names/short", response_model=ShortNames)
async def shorten_names(db: PostedQueryDb, names: WholeNames) -> Response:
    """Gives for each FQN the shortest ending for which `/names` finds it alone. It needs only the scope `read`."""
    return answer(await short_names(db, names.assets, names.pipelines))
