"""The routes of tags: where they have reached, and those that people give and stop."""

from contextlib import nullcontext
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from lineway.admin.tags import people
from lineway.admin.tags.people import ColumnName, GivenTag, PutTag, TagRequest
from lineway.api.database import CheckedEditorDb, QueryDb, as_seen_by
from lineway.api.reads.common import Cursor, answer
from lineway.api.trial import OnlyTry, taken_back
from lineway.auth.callers import Caller
from lineway.base.models import Text
from lineway.query import tag_replies, tagged
from lineway.query.column_names import find_column
from lineway.query.lookup import Asset, find_asset
from lineway.query.paging import MAX_EDGES, Page
from lineway.query.tag_origins import tag_names
from lineway.rules.tag_names import TagName
from lineway.serving.guard import Editor, Reader
from lineway.store.database import Connection

router = APIRouter(tags=["tags"])


@router.get("/tagged", response_model=tag_replies.Tagged)
async def get_tagged(
    reader: Reader,
    db: QueryDb,
    request: Request,
    tag: TagName,
    limit: Annotated[int, Query(ge=1, le=MAX_EDGES)] = 2000,
    cursor: Cursor = None,
) -> Response:
    """Everywhere that a tag has reached, nearest first. It follows values downstream, and stops at masking."""
    state = request.app.state
    restricted = bool(await state.clearance.denied(reader))
    return answer(await tagged.tagged(db, tag, Page.of(cursor, limit), state.status_reader.delay, restricted))


@router.get("/asset/tags", response_model=tag_replies.AssetTags)
async def get_asset_tags(db: QueryDb, fqn: Text, column: ColumnName | None = None) -> Response:
    """The tags of an asset and its columns, or of one column, inherited ones included."""
    asset = await find_asset(db, fqn)
    return answer(await tagged.tags_of_asset(db, asset, column and (await find_column(db, asset, column)).name))


@router.get("/tags", response_model=tag_replies.TagNames)
async def list_tags(db: QueryDb) -> Response:
    return answer(tag_replies.TagNames(await tag_names(db)))


@router.put("/tags")
async def put_tag(
    editor: Editor, db: CheckedEditorDb, http: Request, request: TagRequest, dry_run: OnlyTry = False
) -> PutTag:
    """Gives an asset or column a tag, or stops one there."""
    asset = await _find_visible(http, editor, db, request.asset)
    request.column = request.column and (await find_column(db, asset, request.column)).name
    async with taken_back(db) if dry_run else nullcontext():
        return await people.put_tag(db, asset, request, editor.name)


@router.delete("/tags")
async def remove_tag(
    editor: Editor, db: CheckedEditorDb, http: Request, asset: Text, tag: TagName, column: ColumnName | None = None
) -> GivenTag:
    """Takes back a person's tag or stop."""
    return await people.remove_tag(db, await _find_visible(http, editor, db, asset), column, tag, editor.name)


async def _find_visible(http: Request, editor: Caller, db: Connection, fqn: str) -> Asset:
    async with as_seen_by(editor, http, db) as visible:
        return await find_asset(visible, fqn)
