"""Answers a read with a document to keep, in place of JSON."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

import msgspec
from fastapi import Response

from lineway.rules.documents.text import Json

Format = Literal["json", "csv", "markdown", "mermaid"]
_MEDIA_TYPES = {"csv": "text/csv", "markdown": "text/markdown", "mermaid": "text/plain"}


async def document(reply: msgspec.Struct, form: Format, write: Callable[[Json], Iterable[str]]) -> Response:
    """`write` is given the reply as the command line gets it, so both give the same text."""

    def lines() -> Iterator[str]:
        yield from write(msgspec.json.decode(msgspec.json.encode(reply)))

    return await text_reply(lines(), form)


async def text_reply(lines: Iterable[str], form: Format) -> Response:
    """A long document takes a while, so its lines are drawn from `lines` in a thread."""
    text = await asyncio.to_thread("".join, (f"{line}\n" for line in lines))
    headers = {"Content-Disposition": "attachment", "X-Content-Type-Options": "nosniff"}
    return Response(text, media_type=_MEDIA_TYPES[form], headers=headers)
