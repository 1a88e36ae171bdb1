"""Defines facts: rows that merge by union, min and max, so that order, repetition and batching cannot matter."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from enum import IntEnum
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct

from lineway.rules.naming.addresses import Address
from lineway.rules.naming.pipelines import is_own_dag

NOTHING = 0  # This stands for a missing id where the id is part of a key.
DISAGREEING = -1  # This stands for the pipeline of children that name several.
NEVER_RETRIED = 0  # This is the try number of a batch or action, which no later run of its job makes up for.
EVIDENCE_VERSION = 2  # Raise it when the same events give other evidence than they did in the last release.


def trusted_until() -> datetime:
    """What is dated later than this comes from a wrong clock, and decides nothing until its time comes."""
    return datetime.now(UTC) + timedelta(days=1)


class Role(IntEnum):
    """Says how the maker of an observation stands to its subject."""

    UNKNOWN = 0  # Release 0.1.0 kept no role.
    READER = 1
    WRITER = 2  # This includes a job that describes itself, and the sender of a dataset event.
    CATALOG = 3  # A crawl read it from the database itself.
    PERSON = 4


class State(IntEnum):
    """A run's state is the greatest of those that its events have reported."""

    RUNNING = 0
    COMPLETE = 1
    ABORT = 2
    FAIL = 3


class Content(NamedTuple):
    id: int
    body: bytes
    column_names: str | None = None  # A profile lists its column names here, one on each line, for search.
    tags: str | None = None  # See `profile_terms` for these two.
    words: str | None = None


class Query(NamedTuple):
    id: int
    text: str


class Sighting(NamedTuple):
    """Holds the part of an observation that depends neither on who made it nor on when."""

    subject: int
    location: int
    profile: int


class Observer(NamedTuple):
    role: int
    namespace: int = NOTHING  # See `ids.namespace_id`.
    job: int = NOTHING
    token: int = NOTHING  # See `ids.token_number`.
    ahead: bool = False


class Observation(NamedTuple):
    """All the fields before the times are the key. They are in its order, so sorted rows are locked in that order."""

    subject: int  # This is an address or a job.
    location: int  # A symlink says that this address is `subject`.
    role: int
    version: int
    namespace: int
    job: int
    token: int
    profile: int
    ahead: bool  # Events from a wrong clock get a row of their own, so that they hide no true `last_seen`.
    first_seen: datetime
    last_seen: datetime


_EPOCH = datetime.fromtimestamp(0, UTC)
BEFORE_ALL_OBSERVATIONS = Observation(-1 << 63, 0, 0, 0, 0, 0, 0, 0, False, _EPOCH, _EPOCH)
_ObservationKey = tuple[int, int, int, int, int, int, int, int, bool]


class RunFact(Struct, array_like=True, gc=False):
    """A run that only its children have mentioned has no `first_time`. A job or dataset event has no run id."""

    key: bytes
    namespace: str
    run_id: str | None
    reports: list[int]
    listed_at: datetime
    first_time: datetime | None
    tokens: tuple[int, ...] = ()  # These sent the events of the run, or of the children that mention it.
    # In each of the remaining fields, the greatest value wins.
    last_time: datetime | None = None
    job: int | None = None
    parent: bytes | None = None
    pipeline_claim: int | None = None
    state: int | None = None
    application: bool | None = None
    child_failed: bool | None = None
    mentioned_as: str | None = None
    # These are stamped with their time; see `evidence.stamp`.
    query: bytes | None = None
    failure: bytes | None = None
    read: bytes | None = None
    written: bytes | None = None
    notes: list[bytes] | None = None  # The greatest of each kind wins; see `run_notes.stamped`.
    children_pipeline: int | None = None  # This is the one pipeline that its children name, or else DISAGREEING.
    # Again the greatest value wins.
    triggered_by: bytes | None = None  # A DAG has this in place of `parent`, so it is a top-level run of its pipeline.
    failed_at: datetime | None = None
    streaming_at: datetime | None = None  # A streaming job reported RUNNING at this time.
    ended_as: int | None = None  # This is COMPLETE or ABORT, which `state` loses to a FAIL.
    try_number: int | None = None
    map_index: int | None = None

    def absorb(self, other: "RunFact") -> None:
        """Merges two facts of one run within a batch. The upsert in store/evidence.sql merges batches likewise."""
        if self.reports != other.reports:
            self.reports = sorted({*self.reports, *other.reports})
        if self.tokens != other.tokens:
            self.tokens = tuple(sorted({*self.tokens, *other.tokens}))
        if other.listed_at < self.listed_at:
            self.listed_at = other.listed_at
        if other.first_time and (self.first_time is None or other.first_time < self.first_time):
            self.first_time = other.first_time
        if other.notes:
            self.notes = list({note[0]: note for note in sorted([*(self.notes or ()), *other.notes])}.values())
        for name, theirs in zip(_GREATEST, _greatest_fields(other)):  # noqa: B905
            if theirs is not None and ((mine := getattr(self, name)) is None or theirs > mine):
                setattr(self, name, theirs)
        if other.children_pipeline not in (None, self.children_pipeline):
            self.children_pipeline = other.children_pipeline if self.children_pipeline is None else DISAGREEING
        if self.triggered_by or (self.parent and is_own_dag(self.pipeline_claim)):
            self.parent = None


_GREATEST = tuple(
    name
    for name in RunFact.__struct_fields__[RunFact.__struct_fields__.index("last_time") :]
    if name not in ("notes", "children_pipeline")
)
_greatest_fields = attrgetter(*_GREATEST)


class Chunk(NamedTuple):
    """Holds some scrubbed events as zstd-compressed lines; see `archive.line_of`."""

    id: int
    events: int
    first_time: datetime
    last_time: datetime
    runs: list[int]  # See `archive.run_marker`.
    body: bytes


class Facts(Struct, array_like=True):
    """Holds the facts of some events, with every address and content that those facts name."""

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
        self._observed: dict[_ObservationKey, list[datetime]] = {}
        self._runs: dict[bytes, RunFact] = {}

    def observe(self, sightings: Iterable[Sighting], observer: Observer, first: datetime, last: datetime) -> None:
        role, namespace, job, token, ahead = observer
        for subject, location, profile in sightings:
            self._widen((subject, location, role, EVIDENCE_VERSION, namespace, job, token, profile, ahead), first, last)

    def add_observations(self, observations: Iterable[Observation]) -> None:
        for observation in observations:
            self._widen(observation[:-2], observation.first_seen, observation.last_seen)

    def _widen(self, key: _ObservationKey, first: datetime, last: datetime) -> None:
        span = self._observed.get(key)
        if span is None:
            self._observed[key] = [first, last]
            return
        if first < span[0]:
            span[0] = first
        if last > span[1]:
            span[1] = last

    def add_run(self, run: RunFact) -> None:
        """The set may change `run` later, so the caller must not use it again."""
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
        merged.add_observations(facts.observations)
        for run in facts.runs:
            merged.add_run(run)
    return merged.facts()
