"""Opens users' files, packed or not, and says in their terms why one cannot be read."""

import gzip
import io
import json
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, cast

from lineway.runtime.errors import LinewayError

STANDARD_INPUT = Path("-")
GZIP_MAGIC = b"\x1f\x8b"
BUFFER_BYTES = 1 << 18


def label(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def plain_suffix(path: Path) -> str:
    """`.json` for both `a.JSON` and `a.json.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_unpacked(path: Path, on_read: Callable[[int], None] = lambda size: None) -> Iterator[io.BufferedReader]:
    """`on_read` hears how many bytes were taken from the file itself, before unpacking."""
    try:
        with ExitStack() as stack:
            source = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(path.open("rb"))
            stream: io.BufferedReader = io.BufferedReader(_Counted(source, on_read), BUFFER_BYTES)
            if stream.peek(2).startswith(GZIP_MAGIC):
                stream = io.BufferedReader(_Counted(cast(IO[bytes], gzip.GzipFile(fileobj=stream))), BUFFER_BYTES)
            yield stream
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise LinewayError(f"{label(path)}: the gzip data is cut off or damaged ({error})") from error
    except OSError as error:
        raise LinewayError(f"{label(path)}: {error.strerror or error}") from error


def read_text(path: Path) -> str:
    with open_unpacked(path) as stream:
        data = stream.read()
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")  # what Excel calls CSV
    if "\0" in text[:32].partition("\n")[0]:
        raise LinewayError(f"{label(path)} is not text; export it as CSV, JSON or YAML")
    return text.replace("\0", "")  # padding, in fixed-width exports


class _Counted(io.RawIOBase):
    """Passes on whatever has arrived, so a slow pipe is not waited for and a damaged archive yields its start."""

    def __init__(self, source: IO[bytes], on_read: Callable[[int], None] = lambda size: None) -> None:
        self._source = cast(io.BufferedIOBase, source)
        self._on_read = on_read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        size = self._source.readinto1(buffer)
        self._on_read(size)
        return size
