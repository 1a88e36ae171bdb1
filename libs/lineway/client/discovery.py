"""Finds the server and the token, for a client that was given none."""

import os

from lineway.base.errors import LinewayError
from lineway.base.home import ADMIN_TOKEN_FILE, DEFAULT_DATA_DIR, DEFAULT_URL, URL_FILE
from lineway.base.logins import saved_token
from lineway.base.urls import parse_server_url


def server_url(given: str | None = None) -> str:
    text = (os.environ.get("LINEWAY_URL") or _local_file(URL_FILE) or DEFAULT_URL) if given is None else given
    # A user and password in the URL would take the token's place in each request, and show in each error.
    return parse_server_url(text.strip().rstrip("/"), "LINEWAY_URL" if given is None else "The URL").geturl()


def find_token(url: str) -> str:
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
