"""Keeps local servers running."""

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from lineway.local.server import LocalServer
from lineway.runtime.errors import LinewayError

CHECK_SECONDS = 2


@contextmanager
def supervised(servers: Sequence[LocalServer]) -> Iterator[None]:
    """While the block runs, start again any of these that dies, and say so on standard error."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(CHECK_SECONDS):
            for server in servers:
                if not server.running:
                    try:
                        print(server.failure("stopped, and is being started again"), file=sys.stderr)
                        server.start(wait=False)
                    except (LinewayError, OSError) as error:
                        print(f"Could not start {server.name}: {error}", file=sys.stderr)

    watcher = threading.Thread(target=watch, name="supervisor")
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
