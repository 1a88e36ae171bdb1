"""A Lineway worker as a child process."""

import os
from collections.abc import Sequence
from pathlib import Path

import httpx2

from lineway.local.ports import LOOPBACK, remembered_ports
from lineway.local.server import LocalServer


class LocalWorker(LocalServer):
    """Runs `command` in this process's environment, with a port of its own for health and metrics."""

    url: str

    def __init__(self, data_dir: Path, name: str, command: Sequence[str]) -> None:
        super().__init__(data_dir)
        self.name = name
        self._command = command

    def _launch(self) -> None:
        port = remembered_ports(self.data_dir, ["http"])["http"]
        self.url = f"http://{LOOPBACK}:{port}"
        self._spawn(self._command, env=os.environ | {"LINEWAY_HOST": LOOPBACK, "LINEWAY_PORT": str(port)})

    def _is_ready(self) -> bool:
        try:
            # This is plain HTTP on loopback, so it needs no proxy and no certificates.
            return httpx2.get(f"{self.url}/readyz", trust_env=False, verify=False).is_success
        except httpx2.TransportError:
            return False
