"""Loopback ports for local servers."""

import json
import random
import socket
from collections.abc import Sequence
from pathlib import Path

from lineway.local.files import write_private

LOOPBACK = "127.0.0.1"
# These lie below the kernel's range for outgoing connections, one of which could take a stopped server's port.
SERVER_PORTS = range(15_000, 32_000)

_random = random.SystemRandom()
_handed_out: set[int] = set()


def is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True


def free_port() -> int:
    """Return a port that nothing listens on, and that this process has not been given before."""
    while (port := _random.choice(SERVER_PORTS)) in _handed_out or not is_free(port):
        pass
    _handed_out.add(port)
    return port


def remembered_ports(folder: Path, names: Sequence[str]) -> dict[str, int]:
    """Return a port for each name: the one it last had in `folder`, unless another program has taken it since."""
    file = folder / "ports.json"
    last: dict[str, int] = json.loads(file.read_text()) if file.exists() else {}
    ports = {name: last[name] if name in last and is_free(last[name]) else free_port() for name in names}
    if last | ports != last:
        write_private(file, json.dumps(last | ports))
    return ports
