"""Reading request bodies within bounds of size, time and total memory."""

import asyncio
import gzip
import io
import zlib
from contextlib import nullcontext
from types import TracebackType

from starlette.requests import ClientDisconnect, Request

from lineway.base.errors import LinewayError, TooLargeError, UnavailableError
from lineway.serving.connections import BODY_ARRIVED

MAX_BODY_BYTES = 32 << 20
MAX_VALUES = 5_000_000  # each can cost 80 bytes once parsed; real events have one in 25 bytes
MAX_HELD_BYTES = 96 << 20
READ_SECONDS = 30
_REQUEST_OVERHEAD = 16 << 10


class SlowClientError(LinewayError):
    status = 408


class UnsupportedEncodingError(LinewayError):
    status = 415


class Allowance:
    """One request's share of the memory that all requests in a process may hold."""

    _held_by_all = 0

    def __init__(self) -> None:
        self._held = 0

    def __enter__(self) -> "Allowance":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        Allowance._held_by_all -= self._held

    def take(self, size: int) -> None:
        if Allowance._held_by_all + size > MAX_HELD_BYTES:
            raise UnavailableError("Lineway holds as many requests as it can; try again")
        Allowance._held_by_all += size
        self._held += size


async def read_body(request: Request, allowance: Allowance) -> bytes:
    encoding = request.headers.get("content-encoding", "identity").strip().lower()
    if encoding not in ("identity", "gzip", "x-gzip", ""):
        raise UnsupportedEncodingError("Content-Encoding must be gzip, or absent")
    _check_size(int(request.headers.get("content-length", 0)))
    allowance.take(_REQUEST_OVERHEAD)
    parts, size, more = [], 0, True
    try:
        # Most bodies come with their head, and setting a timer costs more than reading them.
        async with nullcontext() if BODY_ARRIVED in request.scope else asyncio.timeout(READ_SECONDS):
            while more:
                message = await request.receive()
                if message["type"] != "http.request":
                    raise ClientDisconnect
                part, more = message.get("body", b""), message.get("more_body", False)
                size += len(part)
                _check_size(size)
                allowance.take(len(part))
                parts.append(part)
    except (TimeoutError, ClientDisconnect):
        raise SlowClientError(f"The body did not arrive within {READ_SECONDS} s") from None
    body = b"".join(parts)
    if encoding.endswith("gzip"):
        try:
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_BODY_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise LinewayError(f"Content-Encoding says gzip, but the body is not: {error}") from None
        _check_size(len(body))
        allowance.take(len(body))
    if len(body) > MAX_VALUES and sum(map(body.count, b",[{")) > MAX_VALUES:
        raise TooLargeError(f"The body holds over {MAX_VALUES:,} commas and brackets")
    return body


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise TooLargeError(f"The body is larger than {MAX_BODY_BYTES >> 20} MiB, unpacked")
