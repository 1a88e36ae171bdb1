"""Splits the body of a batch request, so that each of its events is accepted or refused on its own."""

import asyncio
import re
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from msgspec import Raw, Struct

from lineway.base.errors import TooLargeError
from lineway.rules.openlineage.events import TooDeepError, decode_json

MAX_BATCH_EVENTS = 10_000
_UP_TO_A_BRACKET = re.compile(rb'(?>[^"\[\]{}]++|"(?>[^"\\]++|\\.)*+")*+(?:([\[{])|[\]}])', re.DOTALL)


class SplitBody(NamedTuple):
    events: Sequence[Raw]
    wrapped: bool  # OpenMetadata sends `{"events": [...]}`, where the OpenLineage spec has a bare array.


class _Wrapped(Struct):
    events: list[Raw]


_decode = msgspec.json.Decoder(list[Raw] | _Wrapped).decode


async def split_batch(body: bytes) -> SplitBody:
    try:
        return _split(body)
    except TooDeepError:
        return await asyncio.to_thread(_split_by_brackets, body)


def _split(body: bytes) -> SplitBody:
    _, decoded = decode_json(body, _decode)
    batch = SplitBody(decoded.events, True) if isinstance(decoded, _Wrapped) else SplitBody(decoded, False)
    _check_count(batch.events)
    return batch


def _check_count(events: Sequence[Raw]) -> None:
    if len(events) > MAX_BATCH_EVENTS:
        raise TooLargeError(f"A batch holds at most {MAX_BATCH_EVENTS} events")


def _split_by_brackets(body: bytes) -> SplitBody:
    """Splits a body that is too deep for the JSON parser, which gets only an outline where `[N]` stands for event N."""
    outline, events = bytearray(), list[Raw]()
    depth = event_depth = position = start = 0
    while depth >= 0 and (found := _UP_TO_A_BRACKET.match(body, position)):
        position, opener = found.end(), found[1]
        event_depth = event_depth or (1 if opener == b"[" else 2)
        depth += 1 if opener else -1
        if opener and depth == event_depth + 1:
            outline += b"%b[%d]" % (body[start : position - 1], len(events))
            start = position - 1
        elif not opener and depth == event_depth:
            events.append(Raw(body[start:position]))
            _check_count(events)
            start = position
    if depth:
        raise TooDeepError
    slots, wrapped = _split(bytes(outline + body[start:]))
    return SplitBody([events[int(raw[1:-1])] if raw[:1] == b"[" else Raw(raw) for raw in map(bytes, slots)], wrapped)
