"""Keeps local servers running."""

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from lineway.base.errors import LinewayError
from lineway.local.server import LocalServer

CHECK_SECONDS = 2


@contextmanager
def supervised(servers: Sequence[LocalServer]) -> Iterator[None]:
    """While the block runs, start again any of these that dies, and say so on standard error."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(CHECK_SECONDS):
            for server in servers:
                if not server.running:
                    revive(server)

    def revive(server: LocalServer) -> None:
        try:
            _say(server.failure("stopped, and will be started again"))
            while server.disk_is_full:
                if done.wait(CHECK_SECONDS):
                    return
            server.start(wait=False)
        except (LinewayError, OSError) as error:
            _say(f"Could not start {server.name}: {error}")

    watcher = threading.Thread(target=watch, name="supervisor")
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def _say(message: object) -> None:
    with suppress(OSError):  # Standard error may be a file on the disk that is full.
        print(message, file=sys.stderr)
