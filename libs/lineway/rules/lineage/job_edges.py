"""Works out what one job says of one source: since when it has used it, with which columns, and until when.

A job edge can be revised from a time on. All that the stored edge dates before that time still holds, and all the rest
is taken again from the writes that were seen since. So an edge costs its recent writes, and not its whole history.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec import Struct

from lineway.rules.lineage.columns import ColumnEdge, ColumnKey, decode_columns
from lineway.rules.lineage.evidence import encode
from lineway.rules.lineage.flows import FlowInput
from lineway.rules.lineage.replacements import Replacements
from lineway.rules.lineage.sightings import Sighting

# What a write says of a source has parts: each column edge, and its encoded `Tracing`.
Part = ColumnEdge | bytes


class PartHistory(Struct, array_like=True, gc=False):
    part: Part
    first_seen: datetime
    last_seen: datetime | None  # None means that the table edge's newest write has this part.
    replaced_at: datetime | None = None  # This is kept only if it is no later than the table edge's.


class JobEdge(Struct, array_like=True, gc=False):
    job: int
    input: FlowInput  # This is the input as the newest write gave it.
    first_seen: datetime
    last_seen: datetime
    variant: int
    contested: bool = False  # The edge may have been absent for a while, so a read of the past must derive it.
    parts: list[PartHistory] | None = None  # None means that every write gave the parts of `input`.
    replaced_at: datetime | None = None

    def unreplaced_since(self, newest_variant: int) -> Iterator[datetime]:
        """Yields when each part was last seen that the job no longer reports, and has not replaced yet."""
        if self.replaced_at is None:
            if self.variant != newest_variant:
                yield self.last_seen
            yield from (each.last_seen for each in self.parts or () if each.last_seen and not each.replaced_at)

    def latest_date(self, newest_variant: int) -> datetime:
        """A revision from any later time leaves the edge as it is, unless a recent write differs on this source."""
        dates = [self.first_seen, self.replaced_at, None if self.variant == newest_variant else self.last_seen]
        for each in self.parts or ():
            dates += each.first_seen, each.last_seen, each.replaced_at
        return max(filter(None, dates))

    def find_replacements(self, replacements: Replacements) -> None:
        self.replaced_at = self.replaced_at or replacements.after(self.last_seen)
        for each in self.parts or ():
            if each.last_seen:
                column = each.part.key if isinstance(each.part, ColumnEdge) else None
                end = each.replaced_at or replacements.after(each.last_seen, column)
                each.replaced_at = None if end and self.replaced_at and end > self.replaced_at else end


class LookBackError(Exception):
    """The recent writes do not settle an edge, so it must be revised from the earlier time `since`."""

    def __init__(self, since: datetime) -> None:
        self.since = since


def revise(job: int, stored: JobEdge | None, since: datetime, recent: Sequence[Sighting]) -> JobEdge | None:
    """Returns None if no write supports the edge any more. The caller then finds the replacements that are recent."""
    if stored and stored.first_seen >= since:
        stored = None
    if not recent:
        if stored:
            _forget_recent_dates(stored, since)
        return stored
    span, newest = recent[0] if len(recent) == 1 else max(recent, key=lambda sighting: sighting[0])
    edge = JobEdge(job, newest, span.first_seen, span.last_seen, span.variant)
    if stored or len(recent) > 1:
        edge.first_seen = stored.first_seen if stored else min(each.first_seen for each, _ in recent)
        parts_differ = any(_differ(each, newest) for _, each in recent)
        if parts_differ or (stored and (stored.parts is not None or _differ(stored.input, newest))):
            edge.parts = _part_histories(stored, since, recent)
    return edge


def _differ(one: FlowInput, other: FlowInput) -> bool:
    return one.columns != other.columns or one.tracing != other.tracing


def _parts(seen: FlowInput) -> list[Part]:
    return [*decode_columns(seen.columns), encode(seen.tracing)]


def _key(part: Part) -> ColumnKey | bytes:
    return part.key if isinstance(part, ColumnEdge) else part


def _forget_recent_dates(stored: JobEdge, since: datetime) -> None:
    if stored.last_seen >= since:
        raise LookBackError(stored.first_seen)
    for part in (stored, *(stored.parts or ())):
        if part.replaced_at and part.replaced_at >= since:
            part.replaced_at = None


def _part_histories(stored: JobEdge | None, since: datetime, recent: Sequence[Sighting]) -> list[PartHistory]:
    histories: dict[ColumnKey | bytes, PartHistory] = {}
    newest_first = sorted(recent, key=lambda sighting: sighting[0], reverse=True)
    for age, (span, seen) in enumerate(newest_first):
        for part in _parts(seen):
            last_seen = span.last_seen if age else None
            history = histories.setdefault(_key(part), PartHistory(part, span.first_seen, last_seen))
            history.first_seen = min(history.first_seen, span.first_seen)
    if stored:
        _add_older_parts(histories, stored, since)
    return list(histories.values())


def _add_older_parts(histories: dict[ColumnKey | bytes, PartHistory], stored: JobEdge, since: datetime) -> None:
    older = stored.parts
    if older is None:
        older = [PartHistory(part, stored.first_seen, None) for part in _parts(stored.input)]
    for old in older:
        if old.first_seen >= since:
            continue
        if history := histories.get(_key(old.part)):
            history.first_seen = old.first_seen
            continue
        last_seen = old.last_seen or stored.last_seen
        replaced_at = old.replaced_at if old.replaced_at and old.replaced_at < since else None
        if last_seen >= since:
            raise LookBackError(old.first_seen)
        # Nothing kept track of this part while its table edge was superseded, and now that edge is back.
        if replaced_at is None and stored.replaced_at and stored.replaced_at < since:
            raise LookBackError(stored.replaced_at)
        histories[_key(old.part)] = PartHistory(old.part, old.first_seen, last_seen, replaced_at)
