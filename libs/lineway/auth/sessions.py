"""Keeps browsers' sessions. A session stands for a person who signed in, or for a token that was pasted.

Browsers send a cookie to every port of its host, where on a shared machine anyone may listen. So a token's session also
needs a *page key*, which the UI keeps in storage that only its own origin can read. Neither is of use alone.
"""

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


def _id(secret: str, page_key: str = "") -> bytes:
    return hashlib.sha256(f"{secret} {page_key}".encode()).digest()


async def start_session(
    connection: Connection, lasts: timedelta, *, person: int | None = None, token: str | None = None, page_key: str = ""
) -> str:
    """Return the secret of a new session, for the id of either a person or a token."""
    secret = secrets.token_urlsafe(32)
    await connection.execute(_SQL["prune"], person, token, MAX_SESSIONS_OF_AN_OWNER - 1)
    await connection.execute(_SQL["start"], _id(secret, page_key), person, token, lasts)
    return secret


async def end_session(connection: Connection, secret: str, page_key: str) -> None:
    await connection.execute(_SQL["end"], _id(secret), _id(secret, page_key))


async def caller_of_session(connection: Connection, keyring: Keyring, secret: str, page_key: str) -> Caller:
    row = await connection.fetchrow(_SQL["find"], _id(secret), _id(secret, page_key))
    if row is None:
        raise UnauthorizedError("Your session has ended; sign in again")
    if row["token"]:
        return await keyring.caller_of_token(row["token"])
    return person_as_caller(keyring.oidc, row)
