"""Opens users' files, gzipped or not, and explains why one cannot be read."""

import codecs
import gzip
import io
import json
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from operator import methodcaller
from pathlib import Path
from typing import IO, cast

from lineway.base.errors import LinewayError

STANDARD_INPUT = Path("-")
GZIP_MAGIC = b"\x1f\x8b"
BUFFER_BYTES = 1 << 18
HEAD_CHARACTERS = 1 << 18

_AS_EXCEL_SAVES = "lineway.cp1252"
_unpadded = methodcaller("replace", "\0", "")  # Fixed-width exports pad with NUL.


def label(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def plain_suffix(path: Path) -> str:
    """Return `.json` for both `a.JSON` and `a.json.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_unpacked(path: Path, on_read: Callable[[int], None] = lambda size: None) -> Iterator[io.BufferedReader]:
    """`on_read` is called with the number of bytes taken from the file itself, before unpacking."""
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


class TextFile:
    """`head` shows what kind of file it is. Then read all of it, once, by `lines` or by `pieces`."""

    def __init__(self, path: Path, text: IO[str]) -> None:
        self.name, self.suffix, self._text = label(path), plain_suffix(path), text
        head = text.read(HEAD_CHARACTERS)
        if "\0" in head[:32].partition("\n")[0]:
            raise LinewayError(f"{self.name} is not text; save or export it as plain text")
        self.head = _unpadded(head)

    def lines(self) -> Iterator[str]:
        return chain(io.StringIO(self.head + _unpadded(self._text.readline())), map(_unpadded, self._text))

    def pieces(self) -> Iterator[str]:
        """Return the lines, with a long one cut into several parts."""
        rest = iter(partial(self._text.readline, HEAD_CHARACTERS), "")
        return chain(io.StringIO(self.head), filter(None, map(_unpadded, rest)))


@contextmanager
def open_text(path: Path) -> Iterator[TextFile]:
    with open_unpacked(path) as stream:
        yield TextFile(path, io.TextIOWrapper(stream, encoding_of(stream), errors=_AS_EXCEL_SAVES))


def read_text(path: Path, limit: int) -> str:
    pieces, size = [], 0
    with open_text(path) as file:
        for piece in file.pieces():
            pieces.append(piece)
            if (size := size + len(piece)) > limit:
                raise LinewayError(f"{file.name} has over {limit:,} characters, which is more than Lineway reads")
    return "".join(pieces)


def encoding_of(stream: io.BufferedReader) -> str:
    return json.detect_encoding(stream.peek(4)[:4])


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", errors="replace"), error.end


codecs.register_error(_AS_EXCEL_SAVES, _as_windows_1252)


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
