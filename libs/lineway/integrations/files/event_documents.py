"""Finds the events in JSON that is not one event a line: in lists, under `events`, or pretty-printed."""

import codecs
import json
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from lineway.integrations.files.json_records import JsonRecords
from lineway.integrations.files.records import MalformedError, Record

MOST_FAULTS_IN_A_DOCUMENT = 100

_BETWEEN_VALUES = re.compile(r"[\s,\ufeff\x1e]*")  # The last character separates the values of a JSON text sequence.
_OPENS_A_LIST = re.compile(r'\[|\{\s*"events"\s*:\s*\[')
_TOLERANT = json.JSONDecoder(parse_int=float)  # It takes integers of any length, and NaN, which the server nulls.
_NOT_AN_OBJECT = "an event must be a JSON object"
_encode = msgspec.json.Encoder(decimal_format="number").encode


class Event(NamedTuple):
    place: str  # The file and line, such as `events.jsonl:7`.
    body: bytes


class Fault(NamedTuple):
    place: str
    reason: str


def stream_document(pieces: Iterable[bytes], name: str, first_line: int) -> Iterator[Event | Fault]:
    """Read a document of any size. Unlike `walk_document`, this cannot go on after a fault in the JSON."""
    records = JsonRecords(codecs.iterdecode(pieces, "utf-8-sig", "replace"), ["events"], handwritten=False)
    try:
        for number, value in enumerate((each.value for each in records if isinstance(each, Record)), 1):
            place = f"{name}:{first_line + records.line - 1} (event {number})"
            yield Event(place, _encode(value)) if isinstance(value, dict) else Fault(place, _NOT_AN_OBJECT)
    except MalformedError as error:
        yield Fault(f"{name}:{first_line + error.line - 1}", f"{error}; nothing after it in that document was read")


def walk_document(data: bytes, name: str, first_line: int) -> Iterator[Event | Fault]:
    """Walk through lists and `{"events": [...]}` one value at a time, keeping each event's bytes where it can."""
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
            if closers:  # The members beside `events` are of no use.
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
        yield Fault(place, _NOT_AN_OBJECT)
    elif isinstance(value.get("events"), list) and "eventTime" not in value:
        # `events` is not the wrapper's first member, so the events' own bytes are not at hand.
        for number, event in enumerate(json.loads(source, parse_int=_integer)["events"], 1):
            yield Event(f"{place} (event {number})", json.dumps(event).encode())
    else:
        yield Event(place, source.encode(errors="surrogateescape"))


def _integer(digits: str) -> int | None:
    return int(digits) if len(digits) < sys.int_info.default_max_str_digits else None  # Python refuses a longer one.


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
    found = None if indent.strip() else re.compile(rf"\n{indent}(?:\{{|\[\s*\{{)").search(text, start)
    return found.start() if found else None


def _describe(error: Exception, first_line: int) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return "nested too deeply"
    line = first_line + error.lineno - 1
    return f"not valid JSON: {error.msg.removesuffix(' at')} at line {line}, column {error.colno}"
