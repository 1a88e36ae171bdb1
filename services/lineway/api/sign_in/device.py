"""The routes behind `lineway login`: the device flow, which ends in a personal token.

Anyone may call them, so they take no body, and pass only so many requests a second on to the provider.
"""

from typing import Annotated, Literal

from fastapi import APIRouter, Header, Query, Request, Response
from token_bucket import Limiter, MemoryStorage

from lineway.api.database import borrow
from lineway.api.sign_in.browser import provider_of
from lineway.auth import people
from lineway.auth.personal_tokens import PersonalTokenRequest, create_personal_token
from lineway.auth.provider import DeviceCodes, RefusedError
from lineway.auth.roles import person_as_caller
from lineway.auth.tokens import IssuedToken
from lineway.base.errors import UnavailableError
from lineway.base.models import Model

router = APIRouter(prefix="/sign-in/device", tags=["sign-in"])
_limiter = Limiter(rate=10, capacity=100, storage=MemoryStorage())


class DeviceAnswer(Model):
    state: Literal["waiting", "slow-down", "done"]
    issued: IssuedToken | None = None


def _take_turn(kind: str) -> None:
    if not _limiter.consume(kind):
        raise UnavailableError("Too many are signing in at once; try again")


@router.post("")
async def start_device_sign_in(request: Request) -> DeviceCodes:
    provider = provider_of(request)
    _take_turn("start")
    return await provider.begin_on_device()


@router.post("/token")
async def ask_for_device_token(
    request: Request,
    reply: Response,
    device_code: Annotated[str, Header(max_length=4000)],
    wanted: Annotated[PersonalTokenRequest, Query()],
) -> DeviceAnswer:
    """Ask every `interval` seconds until the person has agreed. After `slow-down`, wait 5 seconds longer each time."""
    provider, config = provider_of(request), request.app.state.config.oidc
    _take_turn("ask")
    try:
        identity = await provider.finish_on_device(device_code)
    except RefusedError as refusal:
        if refusal.code not in ("authorization_pending", "slow_down"):
            raise
        return DeviceAnswer(state="slow-down" if refusal.code == "slow_down" else "waiting")
    reply.headers["Cache-Control"] = "no-store"
    async with borrow(request.app.state.pool) as db:
        owner = person_as_caller(config, await people.admit(db, config, identity))
        return DeviceAnswer(state="done", issued=await create_personal_token(db, owner, wanted))
