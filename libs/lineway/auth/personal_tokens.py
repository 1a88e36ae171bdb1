"""Makes and revokes the tokens by which people act as themselves. The keyring limits each to its person's role."""

from pydantic import Field

from lineway.auth import tokens
from lineway.auth.callers import Caller, Scope
from lineway.auth.tokens import IssuedToken, TokenInfo, TokenRequest
from lineway.base.errors import ConflictError, ForbiddenError, NotFoundError
from lineway.base.models import Model, Text
from lineway.store.database import Connection

MAX_TOKENS_OF_A_PERSON = 50
MAX_DAYS = 366


class PersonalTokenRequest(Model):
    name: Text = Field(min_length=1, max_length=200)
    scopes: list[Scope] | None = Field(None, min_length=1, description="Default: all that the person's role allows.")
    days: float = Field(30, gt=0, le=MAX_DAYS, description="Days until it expires.")


async def create_personal_token(connection: Connection, owner: Caller, request: PersonalTokenRequest) -> IssuedToken:
    if owner.person is None or owner.token:  # Otherwise a stolen token could make one that outlives it.
        raise ForbiddenError("A token cannot make a personal token. Sign in to the web UI, or run `lineway login`")
    widest: Scope = "admin" if owner.may("admin") else "edit" if owner.may("edit") else "read"
    scopes = request.scopes or [widest]
    for scope in scopes:
        owner.require(scope)
    async with connection.transaction():
        await connection.execute("SELECT FROM person WHERE id = $1 FOR NO KEY UPDATE", owner.person)
        count = "SELECT count(*) FROM token WHERE person = $1 AND least(expires_at, revoked_at) > now()"
        if await connection.fetchval(count, owner.person) >= MAX_TOKENS_OF_A_PERSON:
            raise ConflictError(f"You have {MAX_TOKENS_OF_A_PERSON} personal tokens, which is the limit; revoke one")
        wanted = TokenRequest(name=request.name, scopes=scopes, days=request.days)
        return await tokens.create_token(connection, wanted, owner.name, owner.person)


async def list_personal_tokens(connection: Connection, owner: Caller) -> list[TokenInfo]:
    return [] if owner.person is None else await tokens.list_tokens(connection, owner.person)


async def revoke_personal_token(connection: Connection, owner: Caller, token_id: str) -> TokenInfo:
    if not await connection.fetchval("SELECT true FROM token WHERE id = $1 AND person = $2", token_id, owner.person):
        raise NotFoundError(f"None of your personal tokens has the id {token_id!r}")
    return await tokens.revoke_token(connection, token_id, owner.name)
