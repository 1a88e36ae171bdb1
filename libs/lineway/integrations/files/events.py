"""Finds the events in a file, each with its line number."""

import io
import re
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

import msgspec

from lineway.base.errors import LinewayError
from lineway.integrations.files.event_documents import Event, Fault, stream_document, walk_document
from lineway.integrations.files.opening import encoding_of, label, open_unpacked, plain_suffix

__all__ = ["SUFFIXES", "Event", "Fault", "event_files", "read_events"]

SUFFIXES = (".json", ".jsonl", ".ndjson")
LINES_TO_DETECT_FORMAT = 50
MOST_BYTES_HELD = 8 << 20  # A longer line or document is streamed.

_BYTE_ORDER_MARK = "\ufeff".encode()
_OPENS_A_DOCUMENT = re.compile(rb'\s*(?:\[\s*(?:\{|$)|\{\s*(?:"events"|$))')


class _Outline(msgspec.Struct):
    events: msgspec.Raw = msgspec.Raw()


_outline = msgspec.json.Decoder(_Outline).decode


def event_files(folder: Path) -> tuple[list[Path], list[Path]]:
    """Return the files under a folder that are named like JSON, and the others. Hidden ones are in neither list."""
    visible = sorted(
        path
        for path in folder.rglob("*")
        if not path.is_dir() and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    return [p for p in visible if plain_suffix(p) in SUFFIXES], [p for p in visible if plain_suffix(p) not in SUFFIXES]


def read_events(path: Path, on_read: Callable[[int], None] = lambda size: None) -> Iterator[Event | Fault]:
    """Yield each event, or a fault in its place. Memory does not grow with the file."""
    name = label(path)
    try:
        with open_unpacked(path, on_read) as stream:
            lines = _utf8_lines(stream)
            head, is_json_lines = _detect_format(lines)
            yield from (_from_lines if is_json_lines else _from_document)(chain(head, lines), name)
    except LinewayError as error:
        yield Fault(name, str(error).removeprefix(f"{name}: "))


def _utf8_lines(stream: io.BufferedReader) -> Iterator[bytes]:
    """A line that is too long to hold comes in parts."""
    if (encoding := encoding_of(stream)).startswith("utf-8"):
        return iter(partial(stream.readline, MOST_BYTES_HELD), b"")
    text = io.TextIOWrapper(stream, encoding, errors="replace")
    return map(str.encode, iter(partial(text.readline, MOST_BYTES_HELD), ""))


def _is_partial(line: bytes) -> bool:
    return len(line) >= MOST_BYTES_HELD and not line.endswith(b"\n")


def _detect_format(lines: Iterator[bytes]) -> tuple[list[bytes], bool]:
    """Return the lines read, and whether the file is JSON Lines, of which the first few may be broken."""
    head: list[bytes] = []
    for line in islice(lines, LINES_TO_DETECT_FORMAT):
        head.append(line)
        if _is_partial(line):
            break
        line = line.removeprefix(_BYTE_ORDER_MARK)
        is_first = not any(map(bytes.strip, head[:-1]))
        if is_first or line.startswith(b"{"):
            try:
                msgspec.json.decode(line, type=msgspec.Raw)
                return head, True
            except (ValueError, RecursionError):
                if is_first and _OPENS_A_DOCUMENT.match(line):
                    break
    return head, False


def _from_lines(lines: Iterator[bytes], name: str) -> Iterator[Event | Fault]:
    for number, line in enumerate(lines, 1):
        if _is_partial(line):
            parts = _whole_line(line, lines)
            yield from stream_document(parts, name, first_line=number)
            deque(parts, maxlen=0)  # This skips what is left of the line after a fault.
        elif _is_one_event(line):
            yield Event(f"{name}:{number}", line)
        else:
            yield from walk_document(line.rstrip(), name, first_line=number)


def _whole_line(part: bytes, lines: Iterator[bytes]) -> Iterator[bytes]:
    while _is_partial(part):
        yield part
        part = next(lines, b"")
    yield part.rstrip()


def _is_one_event(line: bytes) -> bool:
    try:
        return not _outline(line).events
    except (ValueError, RecursionError):
        return False


def _from_document(lines: Iterator[bytes], name: str) -> Iterator[Event | Fault]:
    held = io.BytesIO()
    for line in lines:
        held.write(line)
        if held.tell() >= MOST_BYTES_HELD:
            held.seek(0)
            return stream_document(chain(held, lines), name, first_line=1)
    return walk_document(held.getvalue(), name, first_line=1)
