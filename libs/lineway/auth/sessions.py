"""Keeps browsers' sessions. A session stands for a person who signed in, or for a token that was pasted."""

import hashlib
import secrets
from datetime import timedelta

from lineway.auth.callers import Caller
from lineway.auth.keyring import Keyring
from lineway.auth.roles import person_as_caller
from lineway.base.errors import UnauthorizedError
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)
MAX_SESSIONS_OF_AN_OWNER = 1000


def _id(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()


async def start_session(
    connection: Connection, lasts: timedelta, *, person: int | None = None, token: str | None = None
) -> str:
    """Return the secret of a new session, for the id of either a person or a token."""
    secret = secrets.token_urlsafe(32)
    await connection.execute(_SQL["prune"], person, token, MAX_SESSIONS_OF_AN_OWNER - 1)
    await connection.execute(_SQL["start"], _id(secret), person, token, lasts)
    return secret


async def end_session(connection: Connection, secret: str) -> None:
    await connection.execute(_SQL["end"], _id(secret))


async def caller_of_session(connection: Connection, keyring: Keyring, secret: str) -> Caller:
    row = await connection.fetchrow(_SQL["find"], _id(secret))
    if row is None:
        raise UnauthorizedError("Your session has ended; sign in again")
    if row["token"]:
        return await keyring.caller_of_token(row["token"])
    return person_as_caller(keyring.oidc, row)
