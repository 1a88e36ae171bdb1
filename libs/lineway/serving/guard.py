"""Who may call a route."""

from typing import Annotated

from fastapi import Depends, Request
from fastapi.openapi.models import HTTPBearer as BearerModel
from fastapi.security.base import SecurityBase

from lineway.auth.keyring import Caller, Keyring
from lineway.auth.tokens import Scope
from lineway.base.tasks import Worker
from lineway.serving.process import Process
from lineway.store.database import DATABASE_ERRORS


def keyring_of(process: Process) -> Keyring:
    """Services in one process share it."""
    state = process.app.state
    if not hasattr(state, "keyring"):
        state.keyring = Keyring(process.config.dsn)
        process.workers.append(Worker("keyring", state.keyring.keep_fresh, DATABASE_ERRORS, patience=None))
        process.checks.append(state.keyring.check_ready)
        if url := process.config.outside_jwks_url:
            from lineway.auth.outside import OutsideIssuer  # keeps an HTTP client out of other gateways' memory

            state.keyring.outside_issuer = issuer = OutsideIssuer(process.config, url)
            process.workers.append(Worker("outside issuer", issuer.keep_fresh, (), patience=None))
    keyring: Keyring = state.keyring
    return keyring


class Guard(SecurityBase):
    """A dependency that gives the caller, and marks the route in OpenAPI. With no scope, any valid token will do."""

    def __init__(self, scope: Scope | None) -> None:
        self.model, self.scheme_name = BearerModel(bearerFormat="JWT"), "token"
        self.scope = scope

    async def __call__(self, request: Request) -> Caller:
        caller: Caller = await request.app.state.keyring.authenticate(request.headers.get("authorization"))
        if self.scope:
            caller.require(self.scope)
        return caller


READ = Depends(Guard("read"))
ADMIN = Depends(Guard("admin"))
Admin = Annotated[Caller, ADMIN]
AnyCaller = Annotated[Caller, Depends(Guard(None))]
