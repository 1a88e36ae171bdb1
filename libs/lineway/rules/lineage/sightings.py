"""Sums up the writes of one unit: for each job and input, when it was first and last seen."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from lineway.rules.lineage.flows import Flow, FlowInput
from lineway.rules.lineage.tracing import Coverage


class Write(NamedTuple):
    """Stands for all runs of one variant, as they bear on one asset."""

    last_seen: datetime
    variant: int
    job: int
    first_seen: datetime
    flow: Flow
    inputs: frozenset[FlowInput]  # These are the flow's own inputs together with its shared ones.
    resumed: bool = False  # A deletion hides the variant's earlier runs, so `first_seen` is that of a later one.


class Span(NamedTuple):
    """Says when some writes were seen. Spans compare by their newest write."""

    last_seen: datetime
    variant: int
    first_seen: datetime

    def joined(self, other: "Span") -> "Span":
        newest = max(self, other)
        return Span(newest.last_seen, newest.variant, min(self.first_seen, other.first_seen))


class WrittenColumns(NamedTuple):
    edges: frozenset[bytes]  # Each item is the encoded column edges of one input.
    untraced: frozenset[bytes]  # Each item is the encoded `Untraced` of one input that has column lineage.
    has_all_filters: bool  # A join or filter that is not among the edges is known not to be there.


class ReplacingWrite(NamedTuple):
    variant: int
    last_seen: datetime
    columns: WrittenColumns


Sighting = tuple[Span, FlowInput]


class JobSightings:
    """Inputs that every write has share one span, so a write costs only as much as it differs from the others."""

    def __init__(self, span: Span, inputs: frozenset[FlowInput]) -> None:
        self.span, self.in_every_write = span, inputs
        self.in_some_writes: dict[FlowInput, Span] = {}
        self.replacing: list[ReplacingWrite] = []
        self.resumed = False

    def add(self, span: Span, inputs: frozenset[FlowInput]) -> None:
        for each in self.in_every_write - inputs:
            self.in_some_writes[each] = self.span
        for each in inputs - self.in_every_write:
            known = self.in_some_writes.get(each)
            self.in_some_writes[each] = known.joined(span) if known else span
        self.in_every_write &= inputs
        self.span = self.span.joined(span)

    def __iter__(self) -> Iterator[Sighting]:
        yield from ((self.span, each) for each in self.in_every_write)
        yield from ((span, each) for each, span in self.in_some_writes.items())


class Sightings:
    """Takes a unit's writes in any order, and keeps only their summary, so that a long history can be streamed."""

    def __init__(self) -> None:
        self.jobs: dict[int, JobSightings] = {}
        self.newest: Write | None = None
        self.writes = self.inputs = 0
        self._distinct_columns: dict[WrittenColumns, WrittenColumns] = {}

    def add(self, write: Write) -> None:
        span = Span(write.last_seen, write.variant, write.first_seen)
        if job := self.jobs.get(write.job):
            job.add(span, write.inputs)
        else:
            job = self.jobs[write.job] = JobSightings(span, write.inputs)
        job.resumed |= write.resumed
        if write.flow.replaces:
            # A source that has been deleted since still gave the target its columns, so it counts here.
            own = [each for each in write.flow.inputs if each.coverage]
            columns = WrittenColumns(
                frozenset([each.columns for each in own]),
                frozenset([each.untraced for each in own]),
                all(each.coverage == Coverage.FULL for each in own),
            )
            job.replacing.append(
                ReplacingWrite(write.variant, write.last_seen, self._distinct_columns.setdefault(columns, columns))
            )
        if self.newest is None or (write.last_seen, write.variant) > (self.newest.last_seen, self.newest.variant):
            self.newest = write
        self.writes += 1
        self.inputs += len(write.inputs)
