"""Issuing and revoking tokens.

Each token is signed by a key pair of its own, whose private half is dropped at once. No process and no backup holds
anything that could sign another.
"""

import secrets
from datetime import UTC, datetime, timedelta
from typing import Annotated

import jwt
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from pydantic import Field, model_validator

from lineway.auth.callers import Scope
from lineway.base.errors import ForbiddenError, NotFoundError
from lineway.base.models import Model, Text
from lineway.store import audit
from lineway.store.database import Connection

ALGORITHM = "EdDSA"
ISSUER = "lineway"
DIRECT_ACTOR = "(database access)"
_COLUMNS = """
    id, name, scopes, namespaces, datasets, groups, created_at, expires_at, revoked_at,
    (SELECT name FROM person WHERE id = token.person) AS person
"""


class TokenRequest(Model):
    name: Text = Field(min_length=1, max_length=200)
    scopes: list[Scope] = Field(min_length=1, description="`edit` includes `read`, and `admin` includes all.")
    namespaces: list[Text] | None = Field(None, min_length=1, description="The job namespaces it may send events of.")
    datasets: list[Annotated[Text, Field(min_length=1, max_length=1000)]] | None = Field(
        None, min_length=1, max_length=1000, description="FQNs, with `*`, of what it may write or describe."
    )
    groups: list[Annotated[Text, Field(min_length=1, max_length=1000)]] = Field(
        [], max_length=1000, description="The groups that it counts as a member of. They give it no role."
    )
    days: float | None = Field(None, gt=0, le=36_500, description="Days until it expires. Default: never.")

    @model_validator(mode="after")
    def _only_ingest_is_confined(self) -> "TokenRequest":
        if (self.namespaces or self.datasets) and set(self.scopes) != {"ingest"}:
            raise ValueError("namespaces and datasets confine only ingest, so the token can have no other scope")
        return self


class TokenInfo(Model):
    id: str
    name: str
    scopes: list[Scope]
    namespaces: list[str] | None
    datasets: list[str] | None
    groups: list[str]
    person: str | None = Field(description="The person whose personal token it is.")
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


class IssuedToken(TokenInfo):
    token: str = Field(description="The token is shown only this once.")


async def create_token(
    connection: Connection, request: TokenRequest, actor: str = DIRECT_ACTOR, person: int | None = None
) -> IssuedToken:
    key, key_id, now = Ed25519PrivateKey.generate(), secrets.token_hex(8), datetime.now(UTC)
    expires_at = now + timedelta(days=request.days) if request.days is not None else None
    scopes = sorted(set(request.scopes))
    claims: dict[str, object] = {"iss": ISSUER, "sub": request.name, "iat": now, "scope": " ".join(scopes)}
    if expires_at:
        claims["exp"] = expires_at
    async with connection.transaction():
        (row,) = await connection.fetch(
            f"""
            INSERT INTO token (id, name, scopes, namespaces, datasets, groups, public_key, expires_at, person)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING {_COLUMNS}
            """,
            *(key_id, request.name, scopes, request.namespaces, request.datasets, request.groups),
            *(key.public_key().public_bytes_raw(), expires_at, person),
        )
        await audit.record(connection, actor, "token.create", id=key_id, **request.model_dump())
    return IssuedToken(**row, token=jwt.encode(claims, key, ALGORITHM, {"kid": key_id}))


async def list_tokens(connection: Connection, person: int | None = None) -> list[TokenInfo]:
    query = f"SELECT {_COLUMNS} FROM token WHERE $1::bigint IS NULL OR person = $1 ORDER BY created_at"
    return [TokenInfo(**row) for row in await connection.fetch(query, person)]


async def revoke_token(
    connection: Connection, token_id: str, actor: str = DIRECT_ACTOR, grace: timedelta = timedelta()
) -> TokenInfo:
    async with connection.transaction():
        row = await connection.fetchrow(
            f"UPDATE token SET revoked_at = least(revoked_at, now() + $2) WHERE id = $1 RETURNING {_COLUMNS}",
            *(token_id, grace),
        )
        if row is None:
            raise NotFoundError(f"No token has the id {token_id!r}; `lineway token list` shows them")
        await audit.record(connection, actor, "token.revoke", id=token_id, name=row["name"], at=row["revoked_at"])
    return TokenInfo(**row)


async def rotate_token(
    connection: Connection, token_id: str, grace: timedelta, actor: str = DIRECT_ACTOR
) -> IssuedToken:
    """Issue a new key and token with the same rights and lifetime. The old one works until `grace` is over."""
    async with connection.transaction():
        old = await revoke_token(connection, token_id, actor, grace)
        if old.person:
            raise ForbiddenError(f"That is a personal token, so only {old.person} can make its successor")
        days = (old.expires_at - old.created_at) / timedelta(days=1) if old.expires_at else None
        # Two clocks gave those times, so the lifetime may be a little outside what a request may ask for.
        request = TokenRequest.model_construct(
            **old.model_dump(include=set(TokenRequest.model_fields), by_alias=False), days=days
        )
        return await create_token(connection, request, actor)
