"""`lineway up` as a user runs it: a process of its own, reached over HTTP."""

import contextlib
import signal
import subprocess
import sys

from lineway.local.ports import LOOPBACK, free_port
from tests.support.running import Lineway, eventually

LINEWAY = [sys.executable, "-m", "lineway.cli"]


def wait_for(condition, seconds=240):
    """With time enough for a first start, which downloads its servers."""
    return eventually(condition, seconds)


class Up:
    """A context manager that enters once `lineway up` has said it is ready. `lineway` is an admin's client."""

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
        self.lineway = Lineway(f"http://{LOOPBACK}:{self.port}", self.token)
        self.http = self.lineway.http
        return self

    def __exit__(self, *exception):
        self.http.close()
        self.stop()
