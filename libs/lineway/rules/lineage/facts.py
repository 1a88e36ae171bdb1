"""Facts: rows that merge by union, min and max, so that order, repetition and batching cannot matter."""

from collections.abc import Sequence
from datetime import datetime
from enum import IntEnum
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from lineway.rules.naming.addresses import Address

NOTHING = 0  # in place of an id, where that is part of a key


class State(IntEnum):
    """The greatest that a run has reported is its state."""

    RUNNING = 0
    COMPLETE = 1
    ABORT = 2
    FAIL = 3


class Content(NamedTuple):
    id: int
    body: bytes
    column_names: str | None = None  # a profile's, for search, a line each


class Query(NamedTuple):
    id: int
    text: str


class Observation(NamedTuple):
    subject: int  # an address or a job
    location: int  # an address said to be `subject`
    profile: int
    first_seen: datetime
    last_seen: datetime


class RunFact(Struct, array_like=True, gc=False):
    """A run that only its children have mentioned has no reports. A job or dataset event has no run id."""

    key: bytes
    namespace: str
    run_id: str | None
    reports: list[int]
    listed_at: datetime
    first_time: datetime | None
    # From here on, the greatest value wins.
    last_time: datetime | None = None
    job: int | None = None
    parent: bytes | None = None
    pipeline_claim: int | None = None
    state: int | None = None
    application: bool | None = None
    child_failed: bool | None = None
    mentioned_as: str | None = None
    # Stamped: see `evidence.stamp`.
    query: bytes | None = None
    failure: bytes | None = None
    read: bytes | None = None
    written: bytes | None = None

    def absorb(self, other: "RunFact") -> None:
        """The upsert in store/evidence.sql does the same between batches."""
        if self.reports != other.reports:
            self.reports = sorted({*self.reports, *other.reports})
        if other.listed_at < self.listed_at:
            self.listed_at = other.listed_at
        if other.first_time and (self.first_time is None or other.first_time < self.first_time):
            self.first_time = other.first_time
        for name, mine, theirs in zip(_GREATEST, astuple(self)[6:], astuple(other)[6:]):  # noqa: B905
            if theirs is not mine and theirs is not None and (mine is None or theirs > mine):
                setattr(self, name, theirs)


_GREATEST = RunFact.__struct_fields__[6:]


class Chunk(NamedTuple):
    """Scrubbed events as zstd-compressed JSON Lines."""

    id: int
    events: int
    first_time: datetime
    last_time: datetime
    runs: list[int]  # see `archive.run_marker`
    body: bytes


class Facts(Struct, array_like=True):
    """Complete in itself: it holds every address and content that its rows name."""

    addresses: list[Address] = []
    contents: list[Content] = []
    queries: list[Query] = []
    observations: list[Observation] = []
    runs: list[RunFact] = []
    chunks: list[Chunk] = []


class FactSet:
    """Merges facts as they are added."""

    def __init__(self) -> None:
        self.addresses: dict[int, Address] = {}
        self.contents: dict[int, Content] = {}
        self.queries: dict[int, Query] = {}
        self.chunks: dict[int, Chunk] = {}
        self._observed: dict[tuple[int, int, int], list[datetime]] = {}
        self._runs: dict[bytes, RunFact] = {}

    def observe(self, key: tuple[int, int, int], first: datetime, last: datetime) -> None:
        span = self._observed.get(key)
        if span is None:
            self._observed[key] = [first, last]
            return
        if first < span[0]:
            span[0] = first
        if last > span[1]:
            span[1] = last

    def add_run(self, run: RunFact) -> None:
        """Takes `run` over: it may change."""
        known = self._runs.setdefault(run.key, run)
        if known is not run:
            known.absorb(run)

    def facts(self) -> Facts:
        return Facts(
            list(self.addresses.values()),
            list(self.contents.values()),
            list(self.queries.values()),
            [Observation(*key, first, last) for key, (first, last) in self._observed.items()],
            list(self._runs.values()),
            list(self.chunks.values()),
        )


def merge(batch: Sequence[Facts]) -> Facts:
    if len(batch) == 1:
        return batch[0]
    merged = FactSet()
    for facts in batch:
        merged.addresses.update({row.id: row for row in facts.addresses})
        merged.contents.update({row.id: row for row in facts.contents})
        merged.queries.update({row.id: row for row in facts.queries})
        merged.chunks.update({row.id: row for row in facts.chunks})
        for subject, location, profile, first, last in facts.observations:
            merged.observe((subject, location, profile), first, last)
        for run in facts.runs:
            merged.add_run(run)
    return merged.facts()
