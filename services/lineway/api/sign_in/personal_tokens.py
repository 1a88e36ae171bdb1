"""The routes by which people keep their personal tokens."""

from typing import Annotated

from fastapi import APIRouter, Depends

from lineway.api.database import Access
from lineway.auth import personal_tokens
from lineway.auth.personal_tokens import PersonalTokenRequest
from lineway.auth.tokens import IssuedToken, TokenInfo
from lineway.base.models import Text
from lineway.serving.guard import Reader
from lineway.store.database import Connection

router = APIRouter(prefix="/personal-tokens", tags=["tokens"])
_OwnDb = Annotated[Connection, Depends(Access(by_index=False, to_write="read"), scope="function")]


@router.get("")
async def list_personal_tokens(caller: Reader, db: _OwnDb) -> list[TokenInfo]:
    return await personal_tokens.list_personal_tokens(db, caller)


@router.post("")
async def create_personal_token(caller: Reader, db: _OwnDb, request: PersonalTokenRequest) -> IssuedToken:
    """A token that acts as the person who is signed in, with no more rights than they have when it is used."""
    return await personal_tokens.create_personal_token(db, caller, request)


@router.delete("/{token_id}")
async def revoke_personal_token(caller: Reader, db: _OwnDb, token_id: Text) -> TokenInfo:
    return await personal_tokens.revoke_personal_token(db, caller, token_id)
