"""HTTP calls with a timeout, no redirects, and errors that say whether trying again is safe."""

import json
import re
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from urllib.parse import quote, urlsplit

import httpx

from lineway_airflow.compat import AirflowException, mask_secret

LONGEST_RETRY_AFTER_SECONDS = 120
QUOTED_REPLY_CHARACTERS = 300

_tokens: set[str] = set()


class ServiceError(AirflowException):
    """A call failed. `status` is None when no usable answer came back."""

    def __init__(self, message: str, status: int | None = None, *, sent: bool = True, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status = status
        self.sent = sent
        self.retry_after = retry_after

    @property
    def transient(self) -> bool:
        return self.status is None or self.status in (408, 429) or self.status >= 500

    @property
    def may_have_acted(self) -> bool:
        """A gateway can answer 5xx, or the line can drop, after the service behind it did the work."""
        return self.sent and (self.status is None or self.status >= 500)


@dataclass(frozen=True)
class Service:
    """Keeps no connection pool, so a signal handler can make a call while another is interrupted."""

    url: str
    timeout: float
    verify: bool = True
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    def call(self, method: str, *path: str, body: Any = None, params: Mapping[str, str] | None = None) -> str:
        url = "/".join([self.url, *map(path_segment, path)])
        try:
            reply = httpx.request(
                method,
                url,
                json=body,
                params=params,
                headers=self.headers,
                timeout=self.timeout,
                verify=_tls(self.verify),
                follow_redirects=False,
            )
        except httpx.HTTPError as error:
            sent = not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            raise ServiceError(f"{method} {url} failed: {_quote(repr(error))}", sent=sent) from None
        if reply.is_success:
            return reply.text
        detail = _quote(reply.text)
        if reply.is_redirect:
            location = _quote(reply.headers.get("location", ""))
            detail = f"a redirect to {location}, which is not followed; configure the final address"
        wait = reply.headers.get("retry-after", "")
        raise ServiceError(
            f"{method} {url} answered {reply.status_code}: {detail}",
            reply.status_code,
            retry_after=min(int(wait), LONGEST_RETRY_AFTER_SECONDS) if wait.isdecimal() else 0,
        )

    def json(self, method: str, *path: str, expect: type | tuple[type, ...] = dict, **options: Any) -> Any:
        text = self.call(method, *path, **options)
        try:
            value = json.loads(text)
        except ValueError:
            value = None
        if not isinstance(value, expect):
            raise ServiceError(f"{method} {'/'.join([self.url, *path])} gave an unexpected answer: {_quote(text)}")
        return value


def without_tokens(text: str) -> str:
    """Mask tokens in another service's text. Airflow's masker misses trigger events and relayed task output."""
    for token in tuple(_tokens):
        text = text.replace(token, "***")
    return text


def _quote(text: str) -> str:
    return " ".join(without_tokens(text)[:QUOTED_REPLY_CHARACTERS].split())


@cache
def _tls(verify: bool) -> ssl.SSLContext:
    return httpx.create_ssl_context(verify=verify)


def path_segment(text: str) -> str:
    # Dots need no escaping, but on their own they would climb the path.
    return text.replace(".", "%2E") if text in (".", "..") else quote(text, safe="")


def base_url(address: str, name: str, scheme: str = "https") -> str:
    """Return `address` as a URL without a final slash; `scheme` applies when it has none."""
    address = address.strip()
    url = (address if "://" in address else f"{scheme}://{address}").rstrip("/")
    try:
        parts = urlsplit(url)
        plain = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if plain and not re.search(r"[\s@?#]", url):
            return url
    except ValueError:
        pass
    raise AirflowException(f"{name} must be an http or https address with no user, password or query")


def usable_token(token: str | None, source: str) -> str:
    """Return the token without the white space that pasting leaves, masked in logs from now on."""
    token = (token or "").lstrip("\ufeff").strip()
    if not token:
        raise AirflowException(f"{source} is unset or empty; it must hold the access token")
    mask_secret(token)
    _tokens.add(token)
    if not (token.isascii() and token.isprintable()):
        raise AirflowException(f"{source} holds a line break or another character that no access token has")
    return token
