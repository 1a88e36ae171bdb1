"""Records the tags that people give and stop. No event overrides them."""

from datetime import datetime
from typing import Annotated

from pydantic import Field, StringConstraints

from lineway.base.errors import NotFoundError
from lineway.base.models import Model, Text
from lineway.query.lookup import Asset
from lineway.rules.tag_names import TagName
from lineway.store import audit
from lineway.store.database import Connection, load_queries
from lineway.store.feed import note_changes

_SQL = load_queries(__file__)


ColumnName = Annotated[Text, StringConstraints(min_length=1)]


class TagRequest(Model):
    asset: Text
    column: ColumnName | None = Field(None, description="By default, the whole asset.")
    tag: TagName
    stop: bool = Field(False, description="It does not have the tag, whatever events, rules or its sources say.")
    reason: Text = ""


class GivenTag(TagRequest):
    made_at: datetime
    made_by: str


class PutTag(GivenTag):
    replaced: GivenTag | None = Field(description="What a person had said before of this tag there.")


async def put_tag(connection: Connection, asset: Asset, request: TagRequest, actor: str) -> PutTag:
    """Replaces whatever a person said before of this tag on this column."""
    column, tag = request.column, request.tag
    async with connection.transaction():
        before = await _take_back(connection, asset, column, tag)
        row = await connection.fetchrow(_SQL["add"], asset.id, column, tag, request.stop, request.reason, actor)
        if row is None:
            raise NotFoundError(f"{asset.fqn!r} has just been merged into another asset; try again")
        action = "tag.stop" if request.stop else "tag.add"
        await audit.record(connection, actor, action, asset=asset.fqn, column=column, tag=tag, reason=request.reason)
        given = PutTag(asset=asset.fqn, replaced=before, **row)
        if not before or before.stop != given.stop:
            if before:
                await _note(connection, asset, before, removed=True)
            await _note(connection, asset, given, removed=False)
    return given


async def remove_tag(connection: Connection, asset: Asset, column: str | None, tag: str, actor: str) -> GivenTag:
    """Takes back a person's tag or stop."""
    async with connection.transaction():
        if not (removed := await _take_back(connection, asset, column, tag)):
            raise NotFoundError(
                f"No person has given or stopped {tag!r} there. To override another source, stop the tag."
            )
        await audit.record(connection, actor, "tag.remove", asset=asset.fqn, column=column, tag=tag, stop=removed.stop)
        await _note(connection, asset, removed, removed=True)
    return removed


async def _note(connection: Connection, asset: Asset, said: GivenTag, removed: bool) -> None:
    kind = f"{'tag-stop' if said.stop else 'tag'}.{'removed' if removed else 'added'}"
    await note_changes(connection, kind, [(asset.id, {"tag": said.tag, "column": said.column, "source": "person"})])


async def _take_back(connection: Connection, asset: Asset, column: str | None, tag: str) -> GivenTag | None:
    """The lock keeps two requests from each missing the row that the other adds."""
    await connection.execute("SELECT pg_advisory_xact_lock(hashtext('lineway.tags'))")
    row = await connection.fetchrow(_SQL["remove"], asset.id, column, tag)
    return GivenTag(asset=asset.fqn, **row) if row else None
