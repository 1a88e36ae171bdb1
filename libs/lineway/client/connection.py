"""Sends the client's requests, turns refusals into errors, and follows cursors."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any, Protocol, Self, TypeVar

import httpx2
import msgspec

from lineway.base.errors import LinewayError, UnavailableError
from lineway.client.discovery import find_token, server_url
from lineway.client.joining import join_lists

PREFIX = "/api/v1"
# A text is an ISO 8601 time. A time without a zone is in UTC.
Time = datetime | str
_PAGE_SIZE = 1000
_ERRORS = {kind.status: kind for kind in LinewayError.__subclasses__() if kind.__module__ == LinewayError.__module__}
_ERRORS |= dict.fromkeys((429, 502, 504), UnavailableError)


class Page(Protocol):
    next: str | None


T = TypeVar("T")
P = TypeVar("P", bound=Page)


class Connection:
    def __init__(
        self, url: str | None = None, token: str | None = None, *, transport: httpx2.BaseTransport | None = None
    ) -> None:
        """By default it reads `LINEWAY_URL` and `LINEWAY_TOKEN`, else what `lineway login` or `lineway up` left.

        An empty `token` sends none. A `transport` can set a proxy or certificates.
        """
        self.url = server_url(url)
        self._check_url = "check LINEWAY_URL" if url is None else "check the URL"
        text = (find_token(self.url) if token is None else token).lstrip("\ufeff").strip()
        if not (text.isascii() and text.isprintable()):  # The library would quote it in its error.
            label = "LINEWAY_TOKEN" if token is None else "The token"
            raise LinewayError(f"{label} holds a line break or another character that no token has")
        headers = {"Authorization": f"Bearer {text}"} if text else {}
        timeout = httpx2.Timeout(300, connect=5)
        self._http = httpx2.Client(base_url=self.url, headers=headers, timeout=timeout, transport=transport)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, /, **params: object) -> Any:
        """Return any read's reply as plain JSON. A parameter whose value is None is left out."""
        return self.call("GET", path, params=_query(params))

    def call(self, method: str, path: str, **options: Any) -> Any:
        """Return any route's reply as plain JSON. `options` are those of httpx2, such as `params` and `json`."""
        return self._request(object, method, path, **options)

    @contextmanager
    def stream(self, method: str, path: str, **options: Any) -> Iterator[httpx2.Response]:
        """Raise UnavailableError where trying again may help, and another LinewayError for any other refusal."""
        try:
            with self._http.stream(method, path, **options) as reply:
                if not reply.is_success:
                    reply.read()
                    raise self._refusal(reply)
                yield reply
        except httpx2.TransportError as error:
            raise UnavailableError(
                f"Cannot reach Lineway at {self.url} ({error}); start it, or {self._check_url}"
            ) from error

    def _request(self, kind: type[T], method: str, path: str, **options: Any) -> T:
        with self.stream(method, path, **options) as reply:
            try:
                return msgspec.json.decode(reply.read(), type=kind)
            except msgspec.ValidationError as error:
                raise LinewayError(
                    f"{self.url} gave a reply that this client does not know ({error}); install the server's version"
                ) from None
            except ValueError:
                raise LinewayError(f"{self.url} does not answer as Lineway does; {self._check_url}") from None

    def _get(self, kind: type[T], route: str, /, **params: object) -> T:
        return self._request(kind, "GET", PREFIX + route, params=_query(params))

    def _pages(self, kind: type[P], route: str, /, **params: object) -> Iterator[P]:
        yield (page := self._get(kind, route, **params))
        while page.next:
            yield (page := self._get(kind, route, **params, cursor=page.next))

    def _sized_pages(
        self, kind: type[P], route: str, field: str, limit: int | None, cursor: str = "cursor", /, **params: object
    ) -> Iterator[P]:
        """Yield pages until they have `limit` items in `field`. `cursor` names the route's parameter for paging."""
        wanted = sys.maxsize if limit is None else limit
        while True:
            yield (page := self._get(kind, route, **params, limit=min(_PAGE_SIZE, wanted)))
            wanted -= len(getattr(page, field))
            if not page.next or wanted <= 0:
                return
            params[cursor] = page.next

    def _list(self, kind: type[P], route: str, field: str, limit: int | None, /, **params: object) -> P:
        return join_lists(list(self._sized_pages(kind, route, field, limit, **params)), field)

    def _lines(self, route: str, /, **params: object) -> Iterator[bytes]:
        """Split at line feeds alone. The library's `iter_lines` also splits at U+2028, which a name may hold."""
        started: list[bytes] = []
        with self.stream("GET", PREFIX + route, params=_query(params)) as reply:
            for block in reply.iter_bytes():
                for piece in io.BytesIO(block):
                    started.append(piece)
                    if piece.endswith(b"\n"):
                        yield b"".join(started)
                        started.clear()

    def _refusal(self, reply: httpx2.Response) -> LinewayError:
        message = None
        with suppress(ValueError, AttributeError):  # A proxy's reply may be anything.
            message = reply.json().get("message")
        if str(message).startswith("Not Found: "):  # The route is unknown, as when the URL ends in /api/v1.
            message = f"{message}; {self._check_url}"
        fallback = f"{self.url} answered {reply.status_code} {reply.reason_phrase}; {self._check_url}"
        error = _ERRORS.get(reply.status_code, LinewayError)(message or fallback)
        error.status = reply.status_code
        return error


def _query(params: dict[str, object]) -> Any:
    return msgspec.to_builtins({name: value for name, value in params.items() if value is not None})
