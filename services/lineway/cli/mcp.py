"""`lineway mcp`: serves an assistant over standard input and output."""

import asyncio
from typing import Any

import click

from lineway.client import Lineway
from lineway.rules.documents.text import Json


@click.command()
def mcp() -> None:
    """Serve Lineway's read-only tools to an assistant, by the Model Context Protocol on standard input and output.

    It finds the server and the token as other commands do. The API serves the same tools at /api/v1/mcp.
    """
    from lineway.integrations.mcp.tools import mcp_server  # Help and completion load this module, and need no SDK.

    client = Lineway()

    async def request(_: object, method: str, path: str, options: dict[str, Any]) -> Json:
        reply: Json = await asyncio.to_thread(client.call, method, path, **options)
        return reply

    mcp_server(request).run("stdio")
