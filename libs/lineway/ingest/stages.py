"""Resolves and writes events so that a bad one never costs another. The workers, gateway and replay share this."""

import asyncio
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import TypeVar

from prometheus_client import Counter

from lineway.rules.lineage import archive
from lineway.rules.lineage.facts import NOTHING, Chunk, Facts, merge
from lineway.rules.lineage.resolve import resolve
from lineway.rules.openlineage.events import MAX_EVENT_BYTES, Event, InvalidEventError, TooDeepError, parse_event
from lineway.rules.openlineage.secrets import scrub, scrub_anything
from lineway.store.database import is_data_fault
from lineway.store.dead_letters import DeadLetter, give_up
from lineway.store.evidence import EvidenceWriter, Position
from lineway.store.settings import load_event_types

CHUNK_EVENTS = 500
CHUNK_BYTES = 4 << 20
_SLOW_EVENT_BYTES = 1 << 20
resolving = threading.Lock()  # `resolve` keeps a cache and a compressor that only one thread may use at a time.
_RESOLVED = Counter("lineway_events_resolved", "Events turned into facts.")
_WRITTEN = Counter("lineway_events_written", "Events stored in Postgres.")

T = TypeVar("T")


async def in_thread_if_large(largest_event_bytes: int, work: Callable[[], T]) -> T:
    """A large event can take seconds, during which the process must answer health checks and send heartbeats."""
    return work() if largest_event_bytes < _SLOW_EVENT_BYTES else await asyncio.to_thread(work)


def admit(body: bytes, token: int = NOTHING) -> Event:
    """Checks an event's envelope and scrubs its secrets. Every event passes through here before it is stored."""
    if len(body) > MAX_EVENT_BYTES:
        raise InvalidEventError(f"The event is larger than {MAX_EVENT_BYTES >> 20} MiB")
    event = parse_event(body, token)
    try:
        scrubbed = scrub(event.body)
    except RecursionError:
        raise TooDeepError from None
    return event if scrubbed is event.body else parse_event(scrubbed, token)


def unscrubbed_dead_letter(body: bytes, stage: str, error: BaseException, origin: str) -> DeadLetter:
    """Makes a dead letter of a message that never passed `admit`, and so may still hold secrets."""
    return give_up(scrub_anything(body), stage, error, origin)


def resolve_events(
    events: Sequence[Event], event_types: Collection[str], archived: bool = False
) -> tuple[list[Facts], list[DeadLetter]]:
    """Returns the facts of each chunk of events. A chunk that fails is halved until the bad event stands alone."""
    resolved, letters = [], []
    pending = list(_chunks(events))[::-1]
    while pending:
        chunk = pending.pop()
        try:
            with resolving:
                resolved.append(resolve(chunk, event_types, archived))
            _RESOLVED.inc(len(chunk))
        except Exception as error:  # Resolving does no I/O, so a retry would fail in the same way.
            if len(chunk) == 1:
                letters.append(give_up(chunk[0].body, "resolver", error, token=chunk[0].token))
            else:
                pending += _halves(chunk)
    return resolved, letters


def resolve_again(chunks: Sequence[Chunk], event_types: Collection[str]) -> tuple[Facts, list[DeadLetter]]:
    """Resolves the events that an older resolver has packed. The chunks stay as they are, so none is archived twice."""
    events, unreadable = [], []
    for line in (line for chunk in chunks for line in archive.unpack(chunk.body)):
        try:
            events.append(archive.parse_line(line))
        except InvalidEventError as error:
            unreadable.append(give_up(archive.split_line(line)[0], "writer", error))
    resolved, letters = resolve_events(events, event_types, archived=True)
    return merge([*resolved, Facts(chunks=list(chunks))]), unreadable + letters


async def write_resolved(
    writer: EvidenceWriter,
    resolved: Sequence[Facts],
    letters: Sequence[DeadLetter] = (),
    positions: Sequence[Position] = (),
    accepted_at: datetime | None = None,
) -> None:
    """Stores it all in one transaction. If Postgres refuses the data, it stores the events in parts, positions last."""
    try:
        await writer.write(merge(resolved), letters, positions, accepted_at)
    except Exception as error:
        if not is_data_fault(error):
            raise
        events = [
            archive.parse_line(line)
            for facts in resolved
            for chunk in facts.chunks
            for line in archive.unpack(chunk.body)
        ]
        event_types = await load_event_types(writer.connection)
        letters = [*letters, *await _write_by_halves(writer, events, event_types, archived=False)]
        await writer.write(Facts(), letters, positions)
    _WRITTEN.inc(sum(chunk.events for facts in resolved for chunk in facts.chunks))


async def store_events(
    writer: EvidenceWriter, events: Sequence[Event], archived: bool = False, event_types: Collection[str] | None = None
) -> list[DeadLetter]:
    """Resolves and writes events in this process, with no broker. Returns the dead letters that it stored.

    It loads the filter of event types, unless the caller has just done so.
    """
    if event_types is None:
        event_types = await load_event_types(writer.connection)
    letters = await _write_by_halves(writer, events, event_types, archived)
    if letters:
        await writer.write(Facts(), letters)
    _WRITTEN.inc(len(events) - len(letters))
    return letters


async def _write_by_halves(
    writer: EvidenceWriter, events: Sequence[Event], event_types: Collection[str], archived: bool
) -> list[DeadLetter]:
    """Writes the events, halving any part that Postgres refuses. Returns dead letters for the events at fault."""
    letters, pending = [], [events]
    while pending:
        part = pending.pop()
        largest = max((len(event.body) for event in part), default=0)
        resolved, unresolved = await in_thread_if_large(largest, partial(resolve_events, part, event_types, archived))
        try:
            await writer.write(merge(resolved))
            letters += unresolved
        except Exception as error:
            if not is_data_fault(error):
                raise
            if len(part) == 1:
                letters.append(give_up(part[0].body, "writer", error, token=part[0].token))
            else:
                pending += _halves(part)
    return letters


def _chunks(events: Sequence[Event]) -> Iterator[Sequence[Event]]:
    start = size = 0
    for end, event in enumerate(events, 1):
        size += len(event.body)
        if size >= CHUNK_BYTES or end - start == CHUNK_EVENTS or end == len(events):
            yield events[start:end]
            start, size = end, 0


def _halves(events: Sequence[Event]) -> list[Sequence[Event]]:
    """Returns the second half before the first, so that a stack pops them in order."""
    return [events[len(events) // 2 :], events[: len(events) // 2]]
