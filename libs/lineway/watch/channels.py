"""Keeps the channels that admins define. Nothing here gives a channel's address back."""

import asyncio
import base64
import json
import secrets
from datetime import UTC, datetime
from typing import Annotated

from pydantic import Field, SecretStr, StringConstraints

from lineway.base.errors import ConflictError, NotFoundError
from lineway.base.models import Model, Text
from lineway.store import audit
from lineway.store.database import Connection, load_queries
from lineway.watch.delivery import queue_message
from lineway.watch.encryption import Cipher
from lineway.watch.sending import WEBHOOK, kind_of

ChannelName = Annotated[str, StringConstraints(pattern=r"^\w[\w .#-]*$", max_length=100)]
_SQL = load_queries(__file__)


class ChannelRequest(Model):
    name: ChannelName
    url: SecretStr = Field(max_length=4000, description="It is never shown again.")
    groups: list[Text] = Field([], max_length=100, description="Its messages may name what these groups may see.")
    replace: bool = Field(False, description="If the channel exists, change it, and keep its watches and messages.")


class NewChannel(Model):
    name: str
    kind: str
    secret: str | None = Field(description="It signs a webhook's messages, and is shown only this once.")


class Channel(Model):
    name: str
    kind: str
    groups: list[str]
    waiting: int = Field(description="Messages that are yet to be delivered.")
    given_up: int = Field(description="Messages that failed for three days.")
    error: str | None = Field(description="Why a message has not been delivered.")


async def add_channel(connection: Connection, request: ChannelRequest, cipher: Cipher, actor: str) -> NewChannel:
    url = request.url.get_secret_value().strip()
    kind = await asyncio.to_thread(kind_of, url)
    secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}" if kind == WEBHOOK else None
    async with connection.transaction():
        stored = request.name, kind, cipher.encrypt(url), secret and cipher.encrypt(secret), request.groups
        if not await connection.fetchval(_SQL["add"], *stored, request.replace):
            raise ConflictError(f"There is a channel named {request.name!r} already")
        await connection.execute(_SQL["retry"], request.name)
        await audit.record(connection, actor, "channel.add", name=request.name, kind=kind, groups=request.groups)
    return NewChannel(name=request.name, kind=kind, secret=secret)


async def list_channels(connection: Connection) -> list[Channel]:
    return [Channel(**row) for row in await connection.fetch(_SQL["list"])]


async def find_channel(connection: Connection, name: str) -> Channel:
    if found := next((each for each in await list_channels(connection) if each.name == name), None):
        return found
    raise NotFoundError(f"No channel is named {name!r}; an admin can add one")


async def remove_channel(connection: Connection, name: str, actor: str) -> Channel:
    async with connection.transaction():
        channel = await find_channel(connection, name)
        await connection.execute("DELETE FROM channel WHERE name = $1", name)
        await audit.record(connection, actor, "channel.remove", name=name)
    return channel


async def try_channel(connection: Connection, name: str) -> Channel:
    """Queues a test message, and has the messages that failed tried again at once."""
    message = {"type": "test", "timestamp": datetime.now(UTC).isoformat(), "data": {"summary": "A test from Lineway"}}
    await find_channel(connection, name)
    await connection.execute(_SQL["retry"], name)
    await queue_message(connection, name, json.dumps(message))
    return await find_channel(connection, name)
