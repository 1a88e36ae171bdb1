"""Keeps the watches and deadlines that editors declare."""

from datetime import UTC, datetime, time
from typing import Self
from zoneinfo import available_timezones

from pydantic import ConfigDict, Field, field_validator, model_validator

from lineway.base.errors import NotFoundError
from lineway.base.models import Model, Text
from lineway.rules.health.deadlines import Deadline
from lineway.rules.lineage.evidence import encode
from lineway.rules.tag_names import TagName
from lineway.store import audit
from lineway.store.database import Connection, load_queries
from lineway.watch.channels import ChannelName, find_channel

_SQL = load_queries(__file__)
_KINDS = ("asset", "pipeline", "owner", "tag")


class WatchRequest(Model):
    """It covers the asset, what the pipeline writes or what the owner owns, and all that is upstream of those."""

    model_config = ConfigDict(extra="forbid")
    channel: ChannelName
    asset: Text | None = None
    pipeline: Text | None = None
    namespace: Text | None = Field(None, description="Needed only where two pipelines have one FQN.")
    owner: Text | None = Field(None, max_length=500)
    tag: TagName | None = Field(None, description="Tells when the tag reaches somewhere new, and of nothing else.")

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        if sum(bool(getattr(self, kind)) for kind in _KINDS) != 1:
            raise ValueError(f"give exactly one of {', '.join(_KINDS)}")
        return self


class Watch(Model):
    id: int
    channel: str
    kind: str
    name: str
    made_by: str


class DeadlineRequest(Model):
    model_config = ConfigDict(extra="forbid")
    asset: Text
    by: time | None = Field(description="The time of day by which it must be written. Null removes the deadline.")
    time_zone: Text = "UTC"
    weekdays_only: bool = False

    @field_validator("by")
    @classmethod
    def _has_no_offset(cls, by: time | None) -> time | None:
        if by and by.tzinfo:
            raise ValueError("give a time like 06:00, and its zone as `timeZone`")
        return by

    @field_validator("time_zone")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in available_timezones():
            raise ValueError("it must be a time zone's name, such as Europe/Paris")
        return name


async def add_watch(connection: Connection, request: WatchRequest, subject: int, actor: str) -> Watch:
    """`subject` is the id of the asset or pipeline, or else 0. Asking for the same watch again gives that watch."""
    kind = next(kind for kind in _KINDS if getattr(request, kind))
    async with connection.transaction():
        await find_channel(connection, request.channel)
        if kind == "asset":
            subject = await connection.fetchval(_SQL["address"], subject)
        label = "" if subject else getattr(request, kind)
        added = await connection.fetchval(_SQL["add"], request.channel, kind, subject, label, actor)
        await audit.record(connection, actor, "watch.add", **request.model_dump(exclude_none=True))
        return await find_watch(connection, added)


async def list_watches(connection: Connection) -> list[Watch]:
    return [Watch(**row) for row in await connection.fetch(_SQL["list"], None)]


async def find_watch(connection: Connection, watch_id: int) -> Watch:
    if row := await connection.fetchrow(_SQL["list"], watch_id):
        return Watch(**row)
    raise NotFoundError(f"No watch has the id {watch_id}")


async def remove_watch(connection: Connection, watch: Watch, actor: str) -> None:
    async with connection.transaction():
        await connection.execute("DELETE FROM watch WHERE id = $1", watch.id)
        await audit.record(connection, actor, "watch.remove", **watch.model_dump())


async def set_deadline(connection: Connection, request: DeadlineRequest, asset: int, actor: str) -> None:
    async with connection.transaction():
        await connection.execute(_SQL["look_again"], asset)  # This also makes two requests take turns.
        await connection.execute(_SQL["drop_deadline"], asset)
        if request.by is not None:
            body = encode(Deadline(request.by, request.time_zone, request.weekdays_only, datetime.now(UTC)))
            address = await connection.fetchval(_SQL["address"], asset)
            await connection.execute("INSERT INTO deadline (address, body) VALUES ($1, $2)", address, body)
        await audit.record(connection, actor, "deadline.set", **request.model_dump())
