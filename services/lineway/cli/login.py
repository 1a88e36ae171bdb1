"""`lineway login` and `lineway logout`: get a personal token by signing in at the provider, and give it up."""

import socket
import time
from contextlib import suppress
from typing import Any

import click
import jwt

from lineway.base.errors import LinewayError, UnavailableError
from lineway.base.logins import login_file, save_token, saved_token
from lineway.cli.terminal import print_lines, tell
from lineway.client import Lineway
from lineway.client.discovery import server_url

_SLOW_DOWN_SECONDS = 5  # RFC 8628 sets this.


@click.command()
@click.option("--scope", type=click.Choice(["read", "edit", "admin"]), help="Take fewer rights than your role has.")
@click.option("--days", type=click.FloatRange(0, 366, min_open=True), default=30, help="How long the token lasts.")
def login(scope: str | None, days: float) -> None:
    """Sign in to the Lineway at LINEWAY_URL, with a browser on any machine."""
    server = Lineway(token="")
    codes = server.call("POST", "/api/v1/sign-in/device")
    tell(f"Open {codes['verificationUriComplete'] or codes['verificationUri']}")
    tell(f"The code is {codes['userCode']}. Waiting for you to sign in.")
    wanted = {"name": f"lineway login on {socket.gethostname()}", "days": days} | ({"scopes": scope} if scope else {})
    issued = _wait_for_token(server, codes, wanted)
    # The token that this one replaces may be paused, and so unable to revoke itself, or may be another person's.
    for by in (issued["token"], None):
        with suppress(LinewayError):
            _revoke_saved_token(server.url, by)
            break
    try:
        save_token(server.url, issued["token"])
    except OSError as error:
        raise LinewayError(f"Cannot save the token in {login_file(server.url)}: {error.strerror}") from None
    print_lines([f"Signed in to {server.url} as {issued['person']}, until {issued['expiresAt'][:10]}."])


def _wait_for_token(server: Lineway, codes: dict[str, Any], wanted: dict[str, Any]) -> Any:
    interval, deadline = codes["interval"], time.monotonic() + codes["expiresIn"]
    while time.monotonic() < deadline:
        time.sleep(interval)
        with suppress(UnavailableError):
            headers = {"Device-Code": codes["deviceCode"]}
            answer = server.call("POST", "/api/v1/sign-in/device/token", params=wanted, headers=headers)
            if answer["state"] == "done":
                return answer["issued"]
            if answer["state"] == "slow-down":
                interval += _SLOW_DOWN_SECONDS
    raise LinewayError("The code has expired; run `lineway login` again")


def _revoke_saved_token(url: str, by: str | None = None) -> None:
    if token := saved_token(url):
        with suppress(jwt.DecodeError):  # A damaged file holds nothing to revoke.
            token_id = jwt.get_unverified_header(token).get("kid")
            Lineway(token=by or token).call("DELETE", f"/api/v1/personal-tokens/{token_id}")


@click.command()
def logout() -> None:
    """Revoke and forget the token that `lineway login` got."""
    url = server_url()
    if saved_token(url) is None:
        raise LinewayError(f"You are not signed in to {url}")
    try:
        _revoke_saved_token(url)
    except UnavailableError:
        raise
    except LinewayError as refusal:
        tell(f"The token is forgotten, but could not be revoked: {refusal}")
    login_file(url).unlink()
    print_lines([f"Signed out of {url}."])
