"""Checks the address of an HTTP server that a user has configured."""

import re
from contextlib import suppress
from urllib.parse import SplitResult, urlsplit

from lineway.base.errors import LinewayError


def parse_server_url(url: str, label: str) -> SplitResult:
    """Split the URL, or raise an error that starts with `label`. The error omits the URL, which may hold a password."""
    with suppress(ValueError):
        parts = urlsplit(url)
        is_plain = url.isprintable() and not re.search(r"[@?#\s]", url)
        if is_plain and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts
    raise LinewayError(f"{label} must look like https://HOST[:PORT][/PREFIX], with no password, user, query or space")
