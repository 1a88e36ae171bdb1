"""Answers a read with a document to keep, in place of JSON."""

import asyncio
from collections.abc import Callable, Iterable
from typing import Literal

import msgspec
from fastapi import Response

from lineway.rules.documents.text import Json

Format = Literal["json", "csv", "markdown", "mermaid"]
_MEDIA_TYPES = {"csv": "text/csv", "markdown": "text/markdown", "mermaid": "text/plain"}


async def document(reply: msgspec.Struct, form: Format, write: Callable[[Json], Iterable[str]]) -> Response:
    """`write` is given the reply as the command line gets it, so both give the same text."""

    def text() -> str:
        return "".join(f"{line}\n" for line in write(msgspec.json.decode(msgspec.json.encode(reply))))

    headers = {"Content-Disposition": "attachment", "X-Content-Type-Options": "nosniff"}
    return Response(await asyncio.to_thread(text), media_type=_MEDIA_TYPES[form], headers=headers)
