"""A real Keycloak on loopback, from Maven Central, with a database in memory."""

import contextlib
import hashlib
import os
import secrets
import signal
import subprocess
import tarfile
import tempfile
from pathlib import Path

import httpx
from jgo.maven import MavenContext

from lineway.local import conda
from lineway.local.kafka import JAVA
from lineway.local.ports import LOOPBACK, free_port
from tests.support.environments import cached
from tests.support.running import eventually

VERSION = "26.4.0"
SHA256 = "9fe5f9213ecf83f24b53b27409f3e0f20e10edce36aaa0828778a57c80f07a87"
JAVA_OPTIONS = "-Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Djava.net.preferIPv4Stack=true"


def _command(folder, *arguments):
    return [folder / f"keycloak-{VERSION}" / "bin" / "kc.sh", *arguments]


def _environment(**more):
    java = conda.environment([JAVA]) / "bin" / "java"
    return os.environ | {"JAVA": str(java), "JAVA_OPTS": JAVA_OPTIONS} | more


def _install(folder):
    with tempfile.TemporaryDirectory() as scratch:
        project = MavenContext(repo_cache=Path(scratch), timeout=120).project("org.keycloak", "keycloak-quarkus-dist")
        archive = project.at_version(VERSION).artifact(packaging="tar.gz").resolve()
        assert hashlib.sha256(archive.read_bytes()).hexdigest() == SHA256
        with tarfile.open(archive) as files:
            files.extractall(folder, filter="data")
    subprocess.run(_command(folder, "build", "--db=dev-mem"), env=_environment(), check=True)


class Keycloak:
    def __init__(self, url, password):
        self.url, self._password = url, password

    def administer(self, method, path, body=None):
        login = {"grant_type": "password", "client_id": "admin-cli", "username": "admin", "password": self._password}
        with httpx.Client(base_url=self.url, timeout=120) as http:
            token = http.post("/realms/master/protocol/openid-connect/token", data=login).json()["access_token"]
            reply = http.request(
                method, f"/admin/realms{path}", json=body, headers={"Authorization": f"Bearer {token}"}
            )
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None


@contextlib.contextmanager
def keycloak_server(log):
    """Its host is `localhost`, which to a browser is another site than Lineway's 127.0.0.1."""
    folder, port, password = cached(f"keycloak-{VERSION}", _install), free_port(), secrets.token_hex()
    url = f"http://localhost:{port}"
    options = ["--optimized", "--cache=local", "--http-enabled=true", f"--http-host={LOOPBACK}", f"--http-port={port}"]
    environment = _environment(KC_BOOTSTRAP_ADMIN_USERNAME="admin", KC_BOOTSTRAP_ADMIN_PASSWORD=password)
    with log.open("w") as output:
        command = _command(folder, "start", *options, f"--hostname={url}")
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=subprocess.STDOUT, process_group=0)
    try:
        eventually(lambda: process.poll() is not None or "Listening on" in log.read_text(), seconds=500)
        assert process.poll() is None, log.read_text()
        yield Keycloak(url, password)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # Java may be the script's child.
        process.wait()
