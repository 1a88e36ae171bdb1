"""The released 0.1.0, installed from this repository's own history, and either version run as processes."""

import contextlib
import io
import os
import signal
import subprocess
import sys
import tarfile
from pathlib import Path
from unittest import mock

from lineway.local.ports import LOOPBACK, free_port
from tests.support.environments import cached, uv
from tests.support.running import SECRET_KEY, Lineway, eventually

COMMIT = "7062765"


def install_release():
    """Returns a folder that holds the release's files in `source`, and its virtual environment in `venv`."""

    def build(folder):
        source, venv = folder / "source", folder / "venv"
        archive = subprocess.run(["git", "archive", COMMIT], cwd=Path(__file__).parents[2], capture_output=True)
        assert archive.returncode == 0, f"The upgrade tests need a clone with its history: {archive.stderr}"
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extraction_filter = getattr(tarfile, "data_filter", None)  # Python has it since 3.11.4.
            files.extractall(source)
        uv("venv", "--python", sys.executable, venv)
        with mock.patch.dict(os.environ, HATCH_BUILD_NO_HOOKS="true"):  # The one hook builds the web UI.
            uv("pip", "install", "--python", venv, "--constraint", source / "constraints.txt", source)

    return cached(f"lineway-{COMMIT}-{sys.implementation.cache_tag}", build)


class Installation(contextlib.ExitStack):
    """Runs one version's `command` on a database, and on Kafka if given. Leaving the block kills what still runs."""

    def __init__(self, command, logs, database_url, kafka=None):
        super().__init__()
        self._command, self._logs, self._processes, self._urls = command, logs, {}, {}
        self._env = os.environ | {"LINEWAY_DATABASE_URL": database_url, "LINEWAY_SECRET_KEY": SECRET_KEY}
        if kafka:
            self._env |= {
                "LINEWAY_KAFKA_BOOTSTRAP_SERVERS": kafka.bootstrap_servers,
                "LINEWAY_KAFKA_PREFIX": kafka.prefix,
                "LINEWAY_KAFKA_PARTITIONS": str(kafka.partitions),
            }

    def run(self, *arguments):
        done = subprocess.run([*self._command, *arguments], env=self._env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def spawn(self, command, **variables):
        port = free_port()
        env = self._env | variables | {"LINEWAY_PORT": str(port)}
        with (self._logs / f"{command}-{port}.log").open("w") as log:
            process = subprocess.Popen([*self._command, command], env=env, stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)
        self._processes[command], self._urls[command] = process, f"http://{LOOPBACK}:{port}"

    def start(self, *services, **variables):
        for service in services:
            self.spawn(service, **variables)
        for service in services:
            eventually(lambda service=service: self._is_ready(service))

    def stop(self, *services, how=signal.SIGTERM):
        for service in services:
            self._processes[service].send_signal(how)
        for service in services:
            self._processes[service].wait(120)

    def client(self, service, token):
        client = Lineway(self._urls[service], token)
        self.callback(client.http.close)
        return client

    def send(self, token, *events):
        """Returns once the gateway has acknowledged the events, which may be before reads show them."""
        http = self.client("gateway", token).http
        reply = eventually(lambda: (r := http.post("/api/v1/lineage/batch", json=events)).status_code != 503 and r)
        assert reply.json()["status"] == "success", reply.text

    def _is_ready(self, service):
        assert self._processes[service].poll() is None, f"The {service} has ended: see its log in {self._logs}"
        client = Lineway(self._urls[service], "none")
        with client.http, contextlib.suppress(Exception):  # It may not be listening yet.
            return client.http.get("/readyz").is_success
        return False
