"""Removes secrets from an event before it is stored or logged.

One pass looks for hints: short words, such as `token`, that any text which holds or names a secret must have. Only the
JSON strings with a hint are decoded. The event is edited in place, so every other byte stays as the producer wrote it.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import chain, filterfalse

import msgspec
from ahocorasick_rs import BytesAhoCorasick, MatchKind

from lineway.rules.openlineage.secret_commands import Commands
from lineway.rules.openlineage.secret_names import is_secret_name, may_be_secret
from lineway.rules.openlineage.secret_text import HINTS, MASK, lowered_windows, replace_spans, scrub_text

# The library's SIMD search is ten times faster than its automaton. It needs leftmost matching and at most 64 patterns
# of three bytes or more, so `@` is looked for apart. It filters by as many bytes as the shortest pattern has, so one
# search for both the short and the long hints would take four times as long as these two.
_SHORT_HINTS = BytesAhoCorasick([hint for hint in HINTS if len(hint) == 3], matchkind=MatchKind.LeftmostFirst)
# The first pattern is no hint: it keeps the common `_path` from counting as `_pat`. An escape can hide any hint.
_LONG_HINTS = BytesAhoCorasick(
    [b"_path", rb"\u00", *(hint for hint in HINTS if len(hint) > 3)], matchkind=MatchKind.LeftmostFirst
)
_LONGEST_CACHED = 16_384  # Strings are cached because a run repeats its SQL in every event.

_STRING = rb'"(?>[^"\\]++|\\.)*+"'
_SCALAR = rb"(?:%s|-?\d[\d.eE+-]*+)" % _STRING
_SIBLINGS = rb"(?:\s*+,\s*+%s\s*+:\s*+(?:%s|true|false|null)){0,4}?\s*+,\s*+" % (_STRING, _SCALAR)
# A name and its value may be two members of one object, such as `name` and `value`, or `ParameterKey` and
# `ParameterValue`.
_PAIR_NAME_KEY = rb'"\w{0,16}?(?i:name|key)"\s*+:\s*+'

_A_STRING = re.compile(_STRING)
_A_SCALAR = re.compile(_SCALAR)
# Columns are keys too, but of objects, which this leaves alone.
_MEMBER_VALUE = re.compile(
    rb'\s*+:\s*+(?:\{\s*+"value"\s*+:\s*+)?(%s|\[\s*+%s(?>\s*+,\s*+%s)*+)' % (_SCALAR, _STRING, _STRING)
)
_MEMBER = rb"\s*+%s\s*+:\s*+(%s|true|false|null)\s*+" % (_STRING, _SCALAR)
_A_MEMBER = re.compile(_MEMBER)
_FLAT_OBJECT = re.compile(rb"\s*+:\s*+\{(?>%s,?)++\}" % _MEMBER)
_NEXT_ITEM = re.compile(rb'\s*+,\s*+(?!"--)(%s)\s*+[,\]]' % _SCALAR)
_VALUE_AFTER_NAME = re.compile(rb'%s"\w{0,16}?[vV]alue"\s*+:\s*+(%s)' % (_SIBLINGS, _SCALAR))
_VALUE_BEFORE_NAME = re.compile(rb'alue"(?<=[vV]alue")\s*+:\s*+(%s)%s%s' % (_SCALAR, _SIBLINGS, _PAIR_NAME_KEY))
_AFTER_PAIR_NAME_KEY = re.compile(_PAIR_NAME_KEY + rb"\Z")
_AFTER_NAME_KEY = re.compile(rb'"(?:(?i:name|key)|field)"\s*+:\s*+\Z')
_AFTER_SET_ARGUMENT = re.compile(rb'"set"\s*+,\s*+\Z')
# This matches from a hint to the end of a column's name, as a member's value or as the key of an object.
_REST_OF_A_COLUMN = re.compile(rb'\w{0,64}+"(?:, ?"\w++":|: ?\{"input|\})')
# As a name, `token=7/part-0` is a partition and `Reset password: daily` is a job.
_PATH_OR_TITLE = re.compile(rb'"(?:[\w.=\\-]*+/[\w.=/\\-]*+|(?>[\w .:,/()\x80-\xff]|-(?!-))*+)"')
_OBJECT_FOLLOWS = re.compile(rb"\s*+:\s*+\{")
_OPTIONS = (b"-", b"spark.", b"fs.")
_BUNDLES = (b"secrets", b"credentials", b"creds", b"passwords")

Edit = tuple[int, int, bytes]


def scrub(event: bytes) -> bytes:
    """Return valid JSON with each secret replaced by `***`, or the same object if there is none."""
    offsets = _hint_offsets(event)
    if (first := next(offsets, None)) is None:
        return event
    offsets = chain([first], offsets)
    if not (may_have_values := b"alu" in event):
        offsets = filterfalse(partial(_REST_OF_A_COLUMN.match, event), offsets)
    edits: list[Edit] = []
    last_name, commands = 0, Commands(event)
    for start, end in _hinted_strings(event, offsets):
        literal = event[start:end]
        scrubbed, secret_name = (_inspect_cached if end - start <= _LONGEST_CACHED else _inspect)(literal)
        if scrubbed and not (_PATH_OR_TITLE.fullmatch(literal) and _names_something(event, start, end)):
            edits.append((start, end, scrubbed))
        if literal in (b'"-p"', b'"-P"') and commands.takes_password(literal[1:-1], start):
            secret_name = literal[1:-1]
        if not secret_name:
            continue
        value = _MEMBER_VALUE.match(event, end)
        if not value and secret_name.lower().endswith(_BUNDLES) and (bundle := _FLAT_OBJECT.match(event, end)):
            edits += _masks(_A_MEMBER.finditer(event, *bundle.span()), 1)
        if not value and (secret_name.startswith(_OPTIONS) or _follows(_AFTER_SET_ARGUMENT, event, start)):
            value = _NEXT_ITEM.match(event, end)
        if not value and may_have_values and _follows(_AFTER_PAIR_NAME_KEY, event, start):
            value = _VALUE_AFTER_NAME.match(event, end) or _value_before(event, last_name, start)
            last_name = end
        if value:
            edits += _masks(_A_SCALAR.finditer(event, *value.span(1)), 0, secret_name)
    if not edits:
        return event
    # Where a string is masked both whole and in part, the whole wins.
    return replace_spans(event, sorted(edits, key=lambda edit: (edit[0], len(edit[2]))))


def scrub_anything(body: bytes) -> bytes:
    """Scrub a body that may be JSON, JSON cut short, or any other bytes. UTF-16 and UTF-32 come back as UTF-8."""
    if b"\0" not in body:
        return _scrub_utf8(body)
    text = body.decode(json.detect_encoding(body), errors="replace")
    if text.lstrip()[:1] in ("{", "["):
        body = text.encode()
    # Wide characters may also follow a binary header. Without their NUL bytes, the ASCII ones can be read.
    narrow = body.replace(b"\0", b"")
    scrubbed = _scrub_utf8(narrow)
    return _scrub_utf8(body) if scrubbed == narrow else scrubbed


def _scrub_utf8(body: bytes) -> bytes:
    with suppress(ValueError, RecursionError):
        body = scrub(body)
        msgspec.json.decode(body, type=msgspec.Raw)
        return body
    return scrub_text(body)


def _hint_offsets(event: bytes) -> Iterator[int]:
    for window, text in lowered_windows(event):
        offsets = [window + start for pattern, start, _ in _LONG_HINTS.find_matches_as_indexes(text) if pattern]
        for _, start, _ in _SHORT_HINTS.find_matches_as_indexes(text):
            offsets.append(window + start)
        at = -1
        while (at := text.find(b"@", at + 1)) >= 0:
            offsets.append(window + at)
        yield from sorted(offsets)


def _hinted_strings(event: bytes, offsets: Iterable[int]) -> Iterator[tuple[int, int]]:
    """Yield the span of each JSON string that holds one of the offsets, quotes included."""
    done = 0
    for offset in offsets:
        if offset < done:
            continue
        start = event.rfind(b'"', done, offset)
        # Within a string every quote follows a backslash; the opening quote never does.
        while start > 0 and event[start - 1] == 0x5C:
            start = event.rfind(b'"', done, start)
        if start < 0 or not (string := _A_STRING.match(event, start)):
            return
        done = string.end()
        yield start, done


def _masks(scalars: Iterable[re.Match[bytes]], group: int, name: bytes = b"") -> list[Edit]:
    return [(*each.span(group), b'"%s"' % MASK) for each in scalars if may_be_secret(each[group].strip(b'"'), name)]


def _inspect(literal: bytes) -> tuple[bytes | None, bytes | None]:
    """Return a JSON string's replacement if it holds a secret, and its text if it names one."""
    text = json.loads(literal).encode(errors="surrogatepass") if b"\\" in literal else literal[1:-1]
    scrubbed = scrub_text(text)
    if scrubbed == text:
        return None, text if is_secret_name(text) else None
    return json.dumps(scrubbed.decode(errors="replace"), ensure_ascii=False).encode(), None


_inspect_cached = lru_cache(maxsize=2048)(_inspect)


def _follows(pattern: re.Pattern[bytes], event: bytes, start: int) -> bool:
    return pattern.search(event, max(start - 48, 0), start) is not None


def _names_something(event: bytes, start: int, end: int) -> bool:
    return _follows(_AFTER_NAME_KEY, event, start) or _OBJECT_FOLLOWS.match(event, end) is not None


def _value_before(event: bytes, earliest: int, name_start: int) -> re.Match[bytes] | None:
    key = event.rfind(b'alue"', earliest, name_start)
    return _VALUE_BEFORE_NAME.fullmatch(event, key, name_start) if key >= 0 else None
