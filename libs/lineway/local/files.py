"""The download cache, and the locks and atomic writes that make a folder safe to share and to interrupt."""

import fcntl
import os
import tempfile
from pathlib import Path
from typing import IO


def cache_dir() -> Path:
    if chosen := os.environ.get("LINEWAY_CACHE_DIR"):
        return Path(chosen).resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "lineway"


def open_private(path: Path, mode: str) -> IO[str]:
    return open(path, mode, encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600))


def lock(path: Path, *, wait: bool) -> IO[str]:
    """Lock `path` until the returned file is closed, here and in every process that inherited it.

    Without `wait`, raises BlockingIOError if it is held. The kernel frees the lock of a killed process.
    """
    file = open_private(path, "a+")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BaseException:
        file.close()
        raise
    return file


def write_private(path: Path, text: str) -> None:
    """Replace `path` in one step with a file that only its owner can read."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, prefix=".new-", delete=False) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)
