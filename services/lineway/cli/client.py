"""The HTTP client that commands use to reach a running Lineway."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx

from lineway.runtime.errors import LinewayError, UnavailableError
from lineway.runtime.home import ADMIN_TOKEN_FILE, DEFAULT_DATA_DIR, DEFAULT_URL, URL_FILE


class Client:
    """Reads `LINEWAY_URL` and `LINEWAY_TOKEN`, else what `lineway up` left in its default data folder."""

    def __init__(self) -> None:
        local_url = _local_file(URL_FILE)
        self.url = server_url()
        # The local admin token is for the local server alone.
        token = os.environ.get("LINEWAY_TOKEN") or (_local_file(ADMIN_TOKEN_FILE) if self.url == local_url else None)
        if not token:
            raise LinewayError(f"Set LINEWAY_TOKEN; `lineway up` writes one to {ADMIN_TOKEN_FILE} in its data folder")
        self._http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {token.strip()}"},
            timeout=httpx.Timeout(300, connect=5),
        )

    def call(self, method: str, path: str, **options: Any) -> Any:
        """Return the decoded JSON reply. `options` are httpx's: `params`, `json`, `content`, `headers`."""
        with self.stream(method, path, **options) as reply:
            reply.read()
            return reply.json()

    @contextmanager
    def stream(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        """Raise UnavailableError where trying again may help, and LinewayError for any other refusal."""
        try:
            with self._http.stream(method, path, **options) as reply:
                if not reply.is_success:
                    reply.read()
                    raise self._refusal(reply)
                yield reply
        except httpx.TransportError as error:
            raise UnavailableError(f"Cannot reach Lineway at {self.url} ({error}); check LINEWAY_URL") from error

    def _refusal(self, reply: httpx.Response) -> LinewayError:
        kind = UnavailableError if reply.status_code in (429, 502, 503, 504) else LinewayError
        is_json = reply.headers.get("content-type", "").startswith("application/json")
        message = reply.json().get("message") if is_json else None
        error = kind(message or f"{self.url} answered {reply.status_code} {reply.reason_phrase}; check LINEWAY_URL")
        error.status = reply.status_code
        return error


def server_url() -> str:
    return (os.environ.get("LINEWAY_URL") or _local_file(URL_FILE) or DEFAULT_URL).rstrip("/")


def _local_file(name: str) -> str | None:
    path = DEFAULT_DATA_DIR / name
    return path.read_text().strip() if path.exists() else None
