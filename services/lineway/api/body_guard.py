"""FastAPI reads a whole body before it asks who sent it. This asks first, and reads within bounds."""

from dataclasses import dataclass

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lineway.auth.keyring import Keyring
from lineway.base.errors import LinewayError
from lineway.serving.bodies import Allowance, read_body
from lineway.serving.process import refusal


@dataclass
class BodyGuard:
    app: ASGIApp
    keyring: Keyring

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in ("GET", "HEAD"):
            return await self.app(scope, receive, send)
        request = Request(scope, receive)
        with Allowance() as allowance:
            try:
                await self.keyring.authenticate(request.headers.get("authorization"))
                unread: list[Message] = [{"type": "http.request", "body": await read_body(request, allowance)}]
            except LinewayError as error:
                return await refusal(str(error), error.status)(scope, receive, send)

            async def receive_again() -> Message:
                return unread.pop() if unread else await receive()

            return await self.app(scope, receive_again, send)
