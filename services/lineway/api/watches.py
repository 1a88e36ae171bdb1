"""The routes of channels, watches and deadlines."""

from contextlib import nullcontext
from typing import Annotated

from fastapi import APIRouter, Path, Request

from lineway.admin.tags.tracking import begin_tracking
from lineway.api.database import CheckedEditorDb, Db, as_seen_by
from lineway.api.trial import OnlyTry, taken_back
from lineway.query.lookup import find_asset, find_pipeline
from lineway.serving.guard import Admin, Editor
from lineway.watch import channels, watches
from lineway.watch.channels import Channel, ChannelName, ChannelRequest, NewChannel
from lineway.watch.watches import DeadlineRequest, Watch, WatchRequest

router = APIRouter(tags=["watches"])


@router.get("/channels")
async def list_channels(db: Db) -> list[Channel]:
    return await channels.list_channels(db)


@router.post("/channels")
async def add_channel(
    admin: Admin, db: Db, http: Request, request: ChannelRequest, dry_run: OnlyTry = False
) -> NewChannel:
    async with taken_back(db) if dry_run else nullcontext():
        added = await channels.add_channel(db, request, http.app.state.cipher, admin.name)
    return added.model_copy(update={"secret": None}) if dry_run else added


@router.delete("/channels/{name}")
async def remove_channel(admin: Admin, db: Db, name: ChannelName) -> Channel:
    """Its watches and undelivered messages go with it."""
    return await channels.remove_channel(db, name, admin.name)


@router.post("/channels/{name}/test")
async def try_channel(admin: Admin, db: Db, name: ChannelName) -> Channel:
    """Queues a test message, and has those that failed tried again at once."""
    return await channels.try_channel(db, name)


@router.get("/watches")
async def list_watches(db: Db) -> list[Watch]:
    return await watches.list_watches(db)


@router.post("/watches")
async def add_watch(editor: Editor, db: CheckedEditorDb, http: Request, request: WatchRequest) -> Watch:
    subject = 0
    async with as_seen_by(editor, http, db) as visible:
        if request.asset:
            subject = (await find_asset(visible, request.asset)).id
        elif request.pipeline:
            subject = await find_pipeline(visible, request.pipeline, request.namespace)
    added = await watches.add_watch(db, request, subject, editor.name)
    if request.tag:
        await begin_tracking(db, request.tag)
    return added


@router.delete("/watches/{watch_id}")
async def remove_watch(
    editor: Editor, db: CheckedEditorDb, http: Request, watch_id: Annotated[int, Path(ge=1, lt=2**63)]
) -> Watch:
    async with as_seen_by(editor, http, db) as visible:
        watch = await watches.find_watch(visible, watch_id)
    await watches.remove_watch(db, watch, editor.name)
    return watch


@router.put("/deadlines")
async def set_deadline(editor: Editor, db: CheckedEditorDb, http: Request, request: DeadlineRequest) -> DeadlineRequest:
    """A deadline takes the place of the asset's learned rhythm."""
    async with as_seen_by(editor, http, db) as visible:
        asset = await find_asset(visible, request.asset)
    await watches.set_deadline(db, request, asset.id, editor.name)
    return request
