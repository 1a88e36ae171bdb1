"""`lineway up` as a user runs it: a process of its own, reached over HTTP."""

import contextlib
import json
import signal
import subprocess
import sys
import uuid

import httpx
from tenacity import Retrying, retry_if_result, stop_after_delay, wait_fixed

from lineway.local.ports import LOOPBACK, free_port

LINEWAY = [sys.executable, "-m", "lineway.cli"]


def wait_for(condition, seconds=240):
    """The first true value of `condition()`."""
    missing = retry_if_result(lambda value: not value)
    return Retrying(retry=missing, wait=wait_fixed(0.1), stop=stop_after_delay(seconds))(condition)


def settled_export(http):
    """Every record of the graph, once nothing is pending."""
    wait_for(lambda: http.get("/api/v1/status").json().get("pending") == 0)
    return [json.loads(line) for line in http.get("/api/v1/export").raise_for_status().iter_lines()]


def send_run(http):
    """Send a new run that copies one table to another, and return its id."""
    event = {
        "eventType": "COMPLETE",
        "eventTime": "2026-03-01T10:00:00Z",
        "run": {"runId": str(uuid.uuid4())},
        "job": {"namespace": "tests", "name": "copy"},
        "inputs": [{"namespace": "mysql://db.example.com", "name": "shop.a"}],
        "outputs": [{"namespace": "mysql://db.example.com", "name": "shop.b"}],
    }
    http.post("/api/v1/lineage", json=event).raise_for_status()
    return event["run"]["runId"]


def run_ids(http):
    return {record["runId"] for record in settled_export(http) if record["record"] == "run"}


class Up:
    """A context manager that enters once `lineway up` has said it is ready. `http` carries the admin token."""

    def __init__(self, data_dir, *options, command=LINEWAY, **process_options):
        self.data_dir, self.port = data_dir, free_port()
        self._log = data_dir.with_name(f"up-{self.port}.log")
        arguments = [*command, "up", "--data-dir", data_dir, "--port", str(self.port), *options]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(arguments, **{"stdout": log, "stderr": log} | process_options)

    @property
    def output(self):
        return self._log.read_text()

    def pid_of(self, server):
        return int((self.data_dir / server / "server.pid").read_text() or 0)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(120)

    def __enter__(self):
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.stop)
            wait_for(lambda: "Lineway is running" in self.output or self.process.poll() is not None)
            assert self.process.poll() is None, self.output
            on_failure.pop_all()
        self.token = (self.data_dir / "admin.token").read_text().strip()
        headers = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx.Client(base_url=f"http://{LOOPBACK}:{self.port}", headers=headers, timeout=60)
        return self

    def __exit__(self, *exception):
        self.http.close()
        self.stop()
