"""Has the MCP SDK answer one request. Its tools call this process's own routes, with the caller's token."""

from typing import Any
from urllib.parse import urlsplit

import httpx2
import msgspec
from fastapi import Response
from mcp.server.mcpserver import Context
from mcp.server.transport_security import TransportSecuritySettings
from starlette.types import Receive, Scope, Send

from lineway.base.errors import LinewayError
from lineway.integrations.mcp.tools import mcp_server
from lineway.rules.documents.text import Json


async def _request(context: Context, method: str, path: str, options: dict[str, Any]) -> Json:
    outer: Any = context.request_context.request
    request = httpx2.Request(
        method, f"http://lineway{path}", headers={"Authorization": outer.headers["authorization"]}, **options
    )
    reply = await httpx2.ASGITransport(outer.app).handle_async_request(request)
    body: Json = msgspec.json.decode(await reply.aread())
    if not reply.is_success:
        raise LinewayError(body["message"])
    return body


_server = mcp_server(_request)


class Exchange(Response):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Every request has a token, so a rebound host name gains nothing, and the Host may be any proxy's.
        public = urlsplit(scope["app"].state.config.public_url or "")
        origins = [f"{public.scheme}://{public.netloc}"] if public.netloc else []
        security = TransportSecuritySettings(validate_host=False, allowed_origins=origins)
        _server.streamable_http_app(
            json_response=True, json_cancel_on_disconnect=True, stateless_http=True, transport_security=security
        )
        manager = _server.session_manager  # The call above has made a new one.
        async with manager.run():
            await manager.handle_request(scope, receive, send)
