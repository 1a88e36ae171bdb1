"""The life cycle of a server process that owns a folder."""

import contextlib
import os
import shutil
import signal
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any, Self

from tenacity import Retrying, retry_if_result, stop_after_delay, wait_fixed

from lineway.base.errors import LinewayError
from lineway.local.files import lock, open_private

START_SECONDS = 300
STOP_SECONDS = 30
# Postgres needs this much to create its folder. It cleans up after a failure, so a full disk may show some space.
MIN_FREE_BYTES = 48 << 20


class LocalServer(ABC):
    """Two locks guard the folder. This object holds `owner.lock`; the server and its children inherit `server.pid`.

    If the first is free and the second is not, the server has outlived a killed owner, and can be stopped safely.
    """

    name: str
    stop_signal = signal.SIGTERM

    def __init__(self, data_dir: Path) -> None:
        self.data_dir = data_dir.resolve()
        self.log_file = self.data_dir / "server.log"
        self._owner: IO[str] | None = None
        self._process: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def _launch(self) -> None:
        """Prepare the folder and call `_spawn`. No earlier server is running."""

    @abstractmethod
    def _is_ready(self) -> bool: ...

    @property
    def pid(self) -> int:
        if self._process is None:
            raise LinewayError(f"{self.name} has not been started")
        return self._process.pid

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self, *, wait: bool = True) -> None:
        """Start the server, or start it again if it has died. With `wait`, return once it answers."""
        try:
            if not self.running:
                self._lock_folder()
                self._end_server()
                self._launch()
            if wait:
                self.wait_until_ready()
        except BaseException:
            self.stop()
            raise

    def wait_until_ready(self) -> None:
        if not _wait_for(lambda: not self.running or self._is_ready(), START_SECONDS):
            raise self.failure(f"was not ready after {START_SECONDS} s")
        if not self.running:
            raise self.failure("stopped while starting")

    def stop(self) -> None:
        if self._owner is not None:
            with self._owner:
                self._owner = None
                self._end_server()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    def disk_is_full(self) -> bool:
        return shutil.disk_usage(self.data_dir).free < MIN_FREE_BYTES

    def failure(self, what: str) -> LinewayError:
        if self.disk_is_full:
            return LinewayError(f"{self.name} {what}. The disk of {self.data_dir} is full: free some space.")
        last_lines = self.log_file.read_text(errors="replace")[-4000:].splitlines()[-15:]
        return LinewayError("\n  ".join([f"{self.name} {what}. The end of {self.log_file}:", *last_lines]))

    def _lock_folder(self) -> None:
        if self._owner is None:
            self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                self._owner = lock(self.data_dir / "owner.lock", wait=False)
            except BlockingIOError:
                raise LinewayError(f"Another process runs {self.name} in {self.data_dir}. Stop it first.") from None

    def _spawn(self, command: Sequence[str | Path], **options: Any) -> subprocess.Popen[bytes]:
        if self.log_file.exists():
            self.log_file.replace(self.data_dir / "previous.log")
        with lock(self.data_dir / "server.pid", wait=False) as pid_file, open_private(self.log_file, "a") as log:
            pid_file.truncate(0)
            # The child inherits the lock as its standard input, and writes its own pid there, so no kill of this
            # process can lose the pid. Its own session shields it from Ctrl-C, since servers must stop in order.
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", 'echo $$ >&0; exec "$@"', "sh", *command],
                stdin=pid_file,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **options,
            )
        return self._process

    def _set_up(self, command: Sequence[str | Path], **options: Any) -> None:
        """Run a program that prepares the folder, under the same guard as the server."""
        if self._spawn(command, **options).wait():
            raise self.failure("could not set up its folder")

    def _end_server(self) -> None:
        """End whatever runs in the folder, be it this object's child or an orphan."""
        pid_file = self.data_dir / "server.pid"
        if not _is_unlocked(pid_file):
            if not pid_file.read_text():
                time.sleep(1)  # The server was spawned a moment ago, and has yet to write its pid.
            for signals in ([self.stop_signal, signal.SIGCONT], [signal.SIGKILL]):
                # The pid is gone when only the server's children are left.
                with contextlib.suppress(ProcessLookupError, ValueError):
                    for number in signals:
                        os.kill(int(pid_file.read_text()), number)
                if _wait_for(lambda: _is_unlocked(pid_file), STOP_SECONDS):
                    break
            else:
                raise LinewayError(f"{self.name} will not stop. End the processes that `lsof {pid_file}` lists.")
        if self._process is not None:
            self._process.wait()


def _wait_for(condition: Callable[[], bool], seconds: float) -> bool:
    retry, stop = retry_if_result(lambda met: not met), stop_after_delay(seconds)
    return Retrying(retry=retry, wait=wait_fixed(0.05), stop=stop, retry_error_callback=lambda _: False)(condition)


def _is_unlocked(path: Path) -> bool:
    try:
        lock(path, wait=False).close()
    except BlockingIOError:
        return False
    return True
