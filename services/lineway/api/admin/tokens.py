"""Token routes."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import Field

from lineway.api.database import Db
from lineway.auth import tokens
from lineway.auth.callers import Scope
from lineway.auth.roles import who_may
from lineway.auth.tokens import IssuedToken, TokenInfo, TokenRequest
from lineway.base.models import Model, Text
from lineway.serving.guard import ADMIN, Admin, AnyCaller

router = APIRouter(prefix="/tokens", tags=["tokens"])


class Rights(Model):
    name: str
    scopes: list[Scope]
    namespaces: list[str] | None
    datasets: list[str] | None
    groups: list[str]
    is_person: bool = Field(description="Whether the caller is a person, by a session or a personal token.")
    is_token: bool
    who_may: dict[str, str] = Field(description="For `edit` and `admin`, if a reader lacks it: who has it, in words.")


@router.get("/self")
async def get_own_rights(caller: AnyCaller, request: Request) -> Rights:
    wanted: list[Scope] = ["edit", "admin"] if caller.may("read") else []
    oidc = request.app.state.config.oidc
    namespaces = None if caller.namespaces is None else sorted(caller.namespaces)
    datasets = None if caller.datasets is None else caller.datasets.patterns
    scopes, groups = sorted(caller.scopes), sorted(caller.groups)
    return Rights(
        name=caller.name,
        scopes=scopes,
        namespaces=namespaces,
        datasets=datasets,
        groups=groups,
        is_person=caller.person is not None,
        is_token=bool(caller.token),
        who_may={scope: who_may(oidc, caller, scope) for scope in wanted if not caller.may(scope)},
    )


@router.get("", dependencies=[ADMIN])
async def list_tokens(db: Db) -> list[TokenInfo]:
    return await tokens.list_tokens(db)


@router.post("")
async def create_token(admin: Admin, db: Db, request: TokenRequest) -> IssuedToken:
    return await tokens.create_token(db, request, admin.name)


@router.post("/{token_id}/rotate")
async def rotate_token(
    admin: Admin, db: Db, token_id: Text, grace_hours: Annotated[float, Query(alias="graceHours", ge=0, le=8760)] = 24
) -> IssuedToken:
    """A new signing key and token with the same rights. The old one works until the grace period is over."""
    return await tokens.rotate_token(db, token_id, timedelta(hours=grace_hours), admin.name)


@router.delete("/{token_id}")
async def revoke_token(admin: Admin, db: Db, token_id: Text) -> TokenInfo:
    return await tokens.revoke_token(db, token_id, admin.name)
