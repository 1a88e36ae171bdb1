"""FastAPI reads a whole body before it asks who sent it. This asks first, and reads within bounds."""

from dataclasses import dataclass

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lineway.base.errors import LinewayError
from lineway.serving.bodies import Allowance, read_body
from lineway.serving.guard import caller_of
from lineway.serving.process import refusal

# Anyone may call these routes, none of which reads a body.
_PUBLIC = {"/api/v1/sign-in/device", "/api/v1/sign-in/device/token", "/api/v1/sign-out"}


@dataclass
class BodyGuard:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in ("GET", "HEAD") or scope["path"] in _PUBLIC:
            return await self.app(scope, receive, send)
        request = Request(scope, receive)
        with Allowance() as allowance:
            try:
                await caller_of(request, None)
                unread: list[Message] = [{"type": "http.request", "body": await read_body(request, allowance)}]
            except LinewayError as error:
                return await refusal(str(error), error.status)(scope, receive, send)

            async def receive_again() -> Message:
                return unread.pop() if unread else await receive()

            return await self.app(scope, receive_again, send)
