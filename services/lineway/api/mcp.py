"""Serves the Model Context Protocol over HTTP. It keeps no session, so any API process can answer any request."""

import asyncio
from importlib import import_module

from fastapi import APIRouter, Request, Response

from lineway.base.errors import UnauthorizedError
from lineway.serving.guard import READ

router = APIRouter(tags=["mcp"])


@router.post("/mcp", dependencies=[READ])
async def serve_mcp(request: Request) -> Response:
    """Answers one JSON-RPC message of the Model Context Protocol. Its tools only read."""
    if not request.headers.get("authorization"):
        raise UnauthorizedError("MCP needs a token in the Authorization header; a browser's session will not do")
    # The SDK takes about a second to import, so that waits for its first use, and then holds up no other request.
    reply: Response = (await asyncio.to_thread(import_module, "lineway.api.mcp_exchange")).Exchange()
    return reply
