"""Calls to an OpenMetadata server, and which failures are worth waiting out."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Generic, TypeVar

import httpx2
import msgspec
import tenacity

from lineway.base.errors import LinewayError, UnavailableError
from lineway.base.urls import parse_server_url
from lineway.rules.openlineage.secret_text import scrub_text

T = TypeVar("T")
PAGE_SIZE = 500
TOKEN_VARIABLE = "LINEWAY_OPENMETADATA_TOKEN"
_LONGEST_RETRY_AFTER = 900
_backoff = tenacity.wait_exponential(0.25, max=30) + tenacity.wait_random(0, 0.25)


class OutageError(UnavailableError):
    """OpenMetadata cannot be used now, though nothing is wrong with the request."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RefusedError(LinewayError):
    """OpenMetadata itself refused this one request."""

    def __init__(self, message: str, code: int) -> None:
        super().__init__(message)
        self.code = code


class _Fault(msgspec.Struct):
    message: str | None = None


class _Paging(msgspec.Struct):
    total: int = 0
    after: str | None = None


class Page(msgspec.Struct, Generic[T]):
    data: list[T]
    paging: _Paging


class _Version(msgspec.Struct):
    version: str


class OpenMetadata:
    def __init__(self, url: str, token: str) -> None:
        # OpenMetadata's own tools take the URL with /api at its end.
        url = parse_server_url(url.strip(), "OpenMetadata's URL").geturl()
        self.url = url.rstrip("/").removesuffix("/api/v1").removesuffix("/api")
        token = token.strip().removeprefix("Bearer ")
        if not token or not (token.isascii() and token.isprintable()):
            raise LinewayError(f"Set {TOKEN_VARIABLE} to the token of an OpenMetadata bot")
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._http = httpx2.AsyncClient(headers=headers, timeout=httpx2.Timeout(120, connect=5))

    async def aclose(self) -> None:
        await self._http.aclose()

    async def check(self) -> None:
        """Check that the URL is OpenMetadata's, because under a wrong one every entity would look absent."""
        try:
            await self.get("/system/version", _Version)
        except RefusedError as error:
            raise OutageError(f"{self.url} does not answer as OpenMetadata does; check the URL. {error}") from None

    async def find(self, path: str, shape: type[T], **params: str) -> T | None:
        try:
            return await self.get(path, shape, **params)
        except RefusedError as error:
            if error.code == 404:
                return None
            raise

    async def get(self, path: str, shape: type[T], **params: str) -> T:
        """Only the fields of `shape` are decoded, so the passwords in a reply never become values."""
        content = await self.send("GET", path, **params)
        try:
            return msgspec.json.decode(content, type=shape)
        except msgspec.ValidationError as error:
            raise RefusedError(f"OpenMetadata's reply to GET {path} is not understood: {error}", 500) from None
        except msgspec.DecodeError:
            raise OutageError(f"{self.url} answered with something other than JSON; check the URL") from None

    async def pages(self, path: str, shape: type[T], retrier: "OutageRetrier", **params: str) -> AsyncIterator[Page[T]]:
        params["limit"] = str(PAGE_SIZE)
        while True:
            page = await retrier.run(lambda: self.get(path, Page[shape], **params))  # type: ignore[valid-type]
            yield page
            if not page.paging.after:
                return
            params["after"] = page.paging.after

    async def send(self, method: str, path: str, body: object = None, /, **params: str) -> bytes:
        """`path` is already percent-encoded."""
        data = None if body is None else msgspec.json.encode(body)
        try:
            reply = await self._http.request(method, f"{self.url}/api/v1{path}", content=data, params=params)
        except (httpx2.RequestError, httpx2.InvalidURL) as error:
            raise OutageError(f"Cannot reach OpenMetadata at {self.url} ({type(error).__name__}: {error})") from None
        if reply.is_success:
            return reply.content
        answer = f"OpenMetadata answered {reply.status_code}"
        if reply.status_code == 401:
            raise OutageError(f"{answer}; check {TOKEN_VARIABLE}")
        message = _message(reply.content)
        # A 404 without OpenMetadata's JSON is a proxy's, and does not say that anything is absent.
        from_proxy = reply.status_code < 400 or (reply.status_code == 404 and message is None)
        if from_proxy or reply.status_code in (408, 429, 502, 503, 504):
            wait = reply.headers.get("retry-after", "")
            seconds = min(float(wait), _LONGEST_RETRY_AFTER) if wait.isdecimal() else 0
            raise OutageError(f"{answer} at {self.url}", seconds)
        raise RefusedError(f"{answer} to {method} {path}" + (f": {message}" if message else ""), reply.status_code)


class OutageRetrier:
    """Retries through outages, for `seconds` or else for ever. `report` gets each outage, and None when it is over."""

    def __init__(self, seconds: float | None, report: Callable[[str | None], Awaitable[None]]) -> None:
        self._stop = tenacity.stop_never if seconds is None else tenacity.stop_after_delay(seconds)
        self._report = report
        self._outage: str | None = None

    async def run(self, action: Callable[[], Awaitable[T]]) -> T:
        retry = tenacity.retry_if_exception_type(OutageError)
        retrying = tenacity.AsyncRetrying(retry=retry, wait=_pause, stop=self._stop, reraise=True)
        return await retrying(self._attempt, action)

    async def _attempt(self, action: Callable[[], Awaitable[T]]) -> T:
        try:
            result = await action()
        except OutageError as error:
            await self._note(str(error))
            raise
        await self._note(None)
        return result

    async def _note(self, outage: str | None) -> None:
        if outage != self._outage:
            self._outage = outage
            await self._report(outage)


def _pause(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    return max(_backoff(state), error.retry_after if isinstance(error, OutageError) else 0)


def _message(content: bytes) -> str | None:
    try:
        message = msgspec.json.decode(content, type=_Fault).message
    except msgspec.DecodeError:
        return None
    return message and scrub_text(message.encode()).decode(errors="replace")[:500].replace("\0", "")
