"""Lets a command end once reads show its change, so that the next command sees it."""

from contextlib import suppress

from lineway.base.errors import UnavailableError
from lineway.cli.client import Client
from lineway.cli.terminal import notes, tell

WAIT_ROUTE = "/api/v1/status/wait"
PATIENCE_SECONDS = 30


def wait_until_applied(client: Client) -> None:
    with suppress(UnavailableError), notes.status("Saved. Waiting for the graph; Ctrl-C is safe"):
        if client.call("GET", WAIT_ROUTE, timeout=PATIENCE_SECONDS)["caughtUp"]:
            return
    tell("Saved, but reads do not show it yet; `lineway status` says what is pending")
