"""Finds the events in a file, and where each stands, without changing their bytes."""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from lineway.files.opening import label, open_unpacked, plain_suffix
from lineway.runtime.errors import LinewayError

SUFFIXES = (".json", ".jsonl", ".ndjson")
LINES_TO_TELL_THE_FORM = 50
MOST_FAULTS_IN_A_DOCUMENT = 100

_BYTE_ORDER_MARK = "\ufeff".encode()
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff\x1e]*")
_OPENS_A_LIST = re.compile(r'\[|\{\s*"events"\s*:\s*\[')
_OPENS_A_DOCUMENT = re.compile(rb'\s*(?:\[\s*(?:\{|$)|\{\s*(?:"events"|$))')
_TOLERANT = json.JSONDecoder(parse_int=float)  # takes NaN, which the server repairs, and integers of any length


class Event(NamedTuple):
    place: str
    body: bytes


class Fault(NamedTuple):
    place: str
    reason: str


class _Outline(msgspec.Struct):
    events: msgspec.Raw = msgspec.Raw()


_outline = msgspec.json.Decoder(_Outline).decode


def event_files(folder: Path) -> tuple[list[Path], list[Path]]:
    """The files under a folder that are named like JSON, and the others. Hidden ones are in neither list."""
    visible = sorted(
        path
        for path in folder.rglob("*")
        if not path.is_dir() and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    return [p for p in visible if plain_suffix(p) in SUFFIXES], [p for p in visible if plain_suffix(p) not in SUFFIXES]


def read_events(path: Path, on_read: Callable[[int], None] = lambda size: None) -> Iterator[Event | Fault]:
    """JSON Lines are streamed; a document that spans lines is read whole. A fault costs only the event that has it."""
    name = label(path)
    try:
        with open_unpacked(path, on_read) as stream:
            lines = _utf8_lines(stream)
            head, is_json_lines = _tell_the_form(lines)
            if is_json_lines:
                yield from _from_lines(chain(head, lines), name)
            else:
                yield from _from_document(b"".join(chain(head, lines)), name, first_line=1)
    except LinewayError as error:
        yield Fault(name, str(error).removeprefix(f"{name}: "))


def _utf8_lines(stream: io.BufferedReader) -> Iterator[bytes]:
    encoding = json.detect_encoding(stream.peek(4)[:4])
    if encoding.startswith("utf-8"):
        return stream
    return (line.encode() for line in io.TextIOWrapper(stream, encoding, errors="replace"))


def _tell_the_form(lines: Iterator[bytes]) -> tuple[list[bytes], bool]:
    """The lines read, and whether the file is JSON Lines, of which the first few may be broken."""
    head: list[bytes] = []
    for line in islice(lines, LINES_TO_TELL_THE_FORM):
        head.append(line)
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


def _from_lines(lines: Iterable[bytes], name: str) -> Iterator[Event | Fault]:
    for number, line in enumerate(lines, 1):
        try:
            is_one_event = not _outline(line).events
        except (ValueError, RecursionError):
            is_one_event = False
        if is_one_event:
            yield Event(f"{name}:{number}", line)
        else:
            yield from _from_document(line.rstrip(), name, first_line=number)


def _from_document(data: bytes, name: str, first_line: int) -> Iterator[Event | Fault]:
    """Walk through lists and `{"events": [...]}`, one value at a time."""
    text = data.decode(errors="surrogateescape")
    closers: list[str] = []
    line, counted, position, faults, nth = first_line, 0, 0, 0, 0
    while (start := _skip(text, position)) < len(text):
        if not closers and (opener := _OPENS_A_LIST.match(text, start)):
            closers, position = ["]"] if opener[0] == "[" else ["}", "]"], opener.end()
            continue
        if closers and text[start] == closers[-1]:
            closers.pop()
            position = start + 1
            if closers:  # what else the wrapper holds is of no use
                closers, position = [], _end_of_wrapper(text, position)
            continue
        new_lines = text.count("\n", counted, start)
        line, counted, nth = line + new_lines, start, 1 if new_lines else nth + 1
        place = f"{name}:{line}" if nth == 1 else f"{name}:{line} (event {nth})"
        try:
            value, position = _TOLERANT.raw_decode(text, start)
            yield from _events_in(value, text[start:position], place)
        except (json.JSONDecodeError, RecursionError) as error:
            faults += 1
            following = _next_at_same_indent(text, start) if faults < MOST_FAULTS_IN_A_DOCUMENT else None
            reason = _describe(error, first_line)
            if following is None:
                unread = text.find("\n", getattr(error, "pos", start), len(text.rstrip())) >= 0 or closers
                yield Fault(place, reason + ("; nothing after it was read" if unread else ""))
                return
            yield Fault(place, reason)
            position = following
    if closers:
        yield Fault(f"{name}:{line}", "the list of events is never closed; is the file cut off?")


def _events_in(value: Any, source: str, place: str) -> Iterator[Event | Fault]:
    if not isinstance(value, dict):
        yield Fault(place, "an event must be a JSON object")
    elif isinstance(value.get("events"), list) and "eventTime" not in value:
        for number, event in enumerate(json.loads(source)["events"], 1):
            yield Event(f"{place} (event {number})", json.dumps(event).encode())
    else:
        yield Event(place, source.encode(errors="surrogateescape"))


def _skip(text: str, position: int) -> int:
    gap = _BETWEEN_VALUES.match(text, position)
    return gap.end() if gap else position


def _end_of_wrapper(text: str, position: int) -> int:
    while (position := _skip(text, position)) < len(text) and text[position] != "}":
        try:
            position = _TOLERANT.raw_decode(text, position)[1]
        except (json.JSONDecodeError, RecursionError):
            position += 1
    return position + 1


def _next_at_same_indent(text: str, start: int) -> int | None:
    indent = text[text.rfind("\n", 0, start) + 1 : start]
    found = -1 if indent.strip() else text.find(f"\n{indent}{{", start)
    return None if found < 0 else found


def _describe(error: Exception, first_line: int) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return "nested too deeply"
    return (
        f"not valid JSON: {error.msg.removesuffix(' at')} at line {first_line + error.lineno - 1}, column {error.colno}"
    )
