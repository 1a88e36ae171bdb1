"""The HTTP client that commands use to reach a running Lineway."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx2

from lineway.base.errors import LinewayError, UnavailableError
from lineway.base.home import ADMIN_TOKEN_FILE, DEFAULT_DATA_DIR, DEFAULT_URL, URL_FILE
from lineway.base.logins import saved_token
from lineway.base.urls import parse_server_url


class Client:
    """The client reads `LINEWAY_URL` and `LINEWAY_TOKEN`, else what `lineway login` or `lineway up` left."""

    def __init__(self, token: str | None = None) -> None:
        """An empty `token` sends none."""
        self.url = server_url()
        token = _find_token(self.url) if token is None else token
        token = token.lstrip("\ufeff").strip()
        if not (token.isascii() and token.isprintable()):  # The library would quote it in its error.
            raise LinewayError("LINEWAY_TOKEN holds a line break or another character that no token has")
        timeout = httpx2.Timeout(300, connect=5)
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._http = httpx2.Client(base_url=self.url, headers=headers, timeout=timeout)

    def get(self, path: str, /, **params: Any) -> Any:
        """Return the decoded JSON reply. A parameter whose value is None is left out."""
        return self.call("GET", path, params={name: value for name, value in params.items() if value is not None})

    def call(self, method: str, path: str, **options: Any) -> Any:
        """Return the decoded JSON reply. `options` are those of httpx2: `params`, `json`, `content`, `headers`."""
        with self.stream(method, path, **options) as reply:
            reply.read()
            try:
                return reply.json()
            except ValueError:
                raise LinewayError(f"{self.url} does not answer as Lineway does; check LINEWAY_URL") from None

    @contextmanager
    def stream(self, method: str, path: str, **options: Any) -> Iterator[httpx2.Response]:
        """Raise UnavailableError where trying again may help, and LinewayError for any other refusal."""
        try:
            with self._http.stream(method, path, **options) as reply:
                if not reply.is_success:
                    reply.read()
                    raise self._refusal(reply)
                yield reply
        except httpx2.TransportError as error:
            raise UnavailableError(
                f"Cannot reach Lineway at {self.url} ({error}); start it, or check LINEWAY_URL"
            ) from error

    def _refusal(self, reply: httpx2.Response) -> LinewayError:
        kind = UnavailableError if reply.status_code in (429, 502, 503, 504) else LinewayError
        message = None
        with suppress(ValueError, AttributeError):  # A proxy's reply may be anything.
            message = reply.json().get("message")
        if str(message).startswith("Not Found: "):  # The route is unknown, as when the URL ends in /api/v1.
            message = f"{message}; check LINEWAY_URL"
        error = kind(message or f"{self.url} answered {reply.status_code} {reply.reason_phrase}; check LINEWAY_URL")
        error.status = reply.status_code
        return error


def server_url() -> str:
    # A user and password in the URL would take the token's place in each request, and show in each error.
    text = (os.environ.get("LINEWAY_URL") or _local_file(URL_FILE) or DEFAULT_URL).strip().rstrip("/")
    return parse_server_url(text, "LINEWAY_URL").geturl()


def _find_token(url: str) -> str:
    if token := os.environ.get("LINEWAY_TOKEN") or saved_token(url):
        return token
    # The local admin token is for the local server alone.
    if url == _local_file(URL_FILE) and (token := _local_file(ADMIN_TOKEN_FILE)):
        return token
    raise LinewayError(
        f"Set LINEWAY_TOKEN for {url}, or run `lineway login`. Or run this in the folder where `lineway up` runs, "
        f"without LINEWAY_URL. That writes a token to {DEFAULT_DATA_DIR / ADMIN_TOKEN_FILE}."
    )


def _local_file(name: str) -> str | None:
    path = DEFAULT_DATA_DIR / name
    return path.read_text().strip() if path.exists() else None
