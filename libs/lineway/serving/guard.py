"""Who may call a route."""

from typing import Annotated

from fastapi import Depends, Request
from fastapi.openapi.models import HTTPBearer as BearerModel
from fastapi.security.base import SecurityBase

from lineway.auth.callers import Caller, Scope
from lineway.auth.keyring import Keyring
from lineway.auth.trust import trusted_issuers
from lineway.base.tasks import Worker
from lineway.serving.process import Process
from lineway.store.database import DATABASE_ERRORS


def keyring_of(process: Process) -> Keyring:
    """Gives the process's keyring, which its services share, and starts it on first use."""
    state = process.app.state
    if not hasattr(state, "keyring"):
        state.keyring = Keyring(process.config.dsn, process.config.oidc)
        process.workers.append(Worker("keyring", state.keyring.keep_fresh, DATABASE_ERRORS, patience=None))
        process.checks.append(state.keyring.check_ready)
        for trust in trusted_issuers(process.config):
            from lineway.auth.outside import OutsideIssuer  # keeps an HTTP client out of other gateways' memory

            state.keyring.outside_issuers[trust.issuer] = issuer = OutsideIssuer(process.config.dsn, trust)
            process.workers.append(
                Worker("provider keys" if trust.audience else "outside issuer", issuer.keep_fresh, (), patience=None)
            )
    keyring: Keyring = state.keyring
    return keyring


class NeedsToken(SecurityBase):
    """OpenAPI marks each route that has such a dependency as needing a token."""

    model, scheme_name = BearerModel(bearerFormat="JWT"), "token"


async def caller_of(request: Request, scope: Scope | None) -> Caller:
    """Return who makes the request, and refuse them if they lack the scope. With no scope, any caller will do."""
    state, authorization = request.app.state, request.headers.get("authorization")
    in_session = None if authorization else await state.caller_by_cookie(request)
    caller: Caller = in_session or await state.keyring.authenticate(authorization)
    if scope:
        caller.require(scope)
    return caller


class Guard(NeedsToken):
    def __init__(self, scope: Scope | None) -> None:
        self.scope = scope

    async def __call__(self, request: Request) -> Caller:
        return await caller_of(request, self.scope)


READ = Depends(Guard("read"))
ADMIN = Depends(Guard("admin"))
Reader = Annotated[Caller, READ]
Editor = Annotated[Caller, Depends(Guard("edit"))]
Admin = Annotated[Caller, ADMIN]
AnyCaller = Annotated[Caller, Depends(Guard(None))]
