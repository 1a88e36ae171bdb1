"""From all of a pipeline's writes to one asset, to its edges: which are current, and since when the rest are not."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import accumulate
from typing import NamedTuple

import msgspec

from lineway.lineage.columns import ColumnEdge, ColumnKey, combine, decode_columns, in_order
from lineway.lineage.evidence import encode
from lineway.lineage.flows import Feed, Flow

# What is dated further ahead than this supersedes nothing yet. SQL has it as `supersede_horizon()`.
CLOCK_TOLERANCE = timedelta(days=1)


class Write(NamedTuple):
    """All runs of one variant, as they bear on one asset."""

    last_seen: datetime
    variant: int
    job: int
    first_seen: datetime
    flow: Flow


class Completion(NamedTuple):
    attempt_began: datetime
    ended: datetime


class Edge(NamedTuple):
    source: int
    first_seen: datetime
    last_seen: datetime
    superseded_at: datetime | None
    waiting: bool
    coverage: int
    columns: bytes
    variant: int  # the one that last showed it


class _Seen(NamedTuple):
    """One job's history of one source."""

    writes: list[tuple[Write, Feed]]  # oldest first
    superseded_at: datetime | None


def rivals(writes: Sequence[Write]) -> list[list[Write]]:
    """The writes of each job that might supersede some of its own edges. Only these need their completions."""
    if len(writes) < 2:
        return []
    return [
        own
        for own in _by_job(writes).values()
        if any(write.flow.replaces for write in own) and any(write.flow.feeds != own[0].flow.feeds for write in own)
    ]


def derive_edges(
    writes: Sequence[Write], completions: Mapping[int, list[Completion]], retired: Mapping[int, datetime]
) -> list[Edge]:
    """`completions` are by variant. `retired` gives the time at which a job was retired."""
    histories: dict[int, list[_Seen]] = defaultdict(list)
    column_replacements: dict[int, _ColumnReplacements] = {}
    for job, own in _by_job(writes).items():
        replacing = [write for write in own if write.flow.replaces and write.variant in completions]
        replacements = _Replacements(each for write in replacing for each in completions[write.variant])
        if replacing:
            column_replacements[job] = _ColumnReplacements(replacing, completions)
        fed: dict[int, list[tuple[Write, Feed]]] = defaultdict(list)
        for write in own:
            for feed in write.flow.feeds:
                fed[feed.source].append((write, feed))
        for source, seen in fed.items():
            superseded_at = _earliest(replacements.after(seen[-1][0].last_seen), retired.get(job))
            histories[source].append(_Seen(seen, superseded_at))
    return [_edge(source, jobs, column_replacements) for source, jobs in histories.items()]


def _edge(source: int, jobs: list[_Seen], column_replacements: Mapping[int, "_ColumnReplacements"]) -> Edge:
    superseded_at = _latest(job.superseded_at for job in jobs)
    standing = [job.writes[-1] for job in jobs if job.superseded_at == superseded_at]
    newest, feed = max(standing, key=lambda seen: seen[0][:2])
    everything = [seen for job in jobs for seen in job.writes]
    first_seen = min(write.first_seen for write, _ in everything)
    columns = feed.columns
    if any(other.columns != columns or write.job in column_replacements for write, other in everything):
        columns = encode(_column_history(jobs, column_replacements, first_seen, superseded_at))
    last_seen = max(job.writes[-1][0].last_seen for job in jobs)
    coverage = min(other.coverage for _, other in standing)
    return Edge(source, first_seen, last_seen, superseded_at, feed.waiting, coverage, columns, newest.variant)


def _column_history(
    jobs: list[_Seen],
    replacements: Mapping[int, "_ColumnReplacements"],
    edge_first_seen: datetime,
    edge_superseded_at: datetime | None,
) -> list[ColumnEdge]:
    first_seen: dict[ColumnKey, datetime] = {}
    endings: dict[ColumnKey, list[tuple[ColumnEdge, datetime | None]]] = defaultdict(list)
    for job in jobs:
        newest: dict[ColumnKey, tuple[ColumnEdge, Write]] = {}
        for write, feed in job.writes:
            for column in decode_columns(feed.columns):
                key = column.key
                newest[key] = (column, write)
                first_seen[key] = min(write.first_seen, first_seen.get(key, write.first_seen))
        for key, (column, write) in newest.items():
            replaced = replacements[write.job].after(key[1], write.last_seen) if write.job in replacements else None
            endings[key].append((column, _earliest(replaced, job.superseded_at)))
    history = []
    for key, by_job in endings.items():
        superseded_at = _latest(ending for _, ending in by_job)
        column, *others = (column for column, ending in by_job if ending == superseded_at)
        for other in others:
            column = combine(column, other, column.masking and other.masking)  # one job that copies it unmasks it
        history.append(
            msgspec.structs.replace(
                column,
                first_seen=None if first_seen[key] == edge_first_seen else first_seen[key],
                superseded_at=None if superseded_at == edge_superseded_at else superseded_at,
            )
        )
    return in_order(history)


class _Replacements:
    def __init__(self, completions: Iterable[Completion]) -> None:
        ordered = sorted(completions)
        self._began = [completion.attempt_began for completion in ordered]
        self._earliest_end = list(accumulate((completion.ended for completion in reversed(ordered)), min))[::-1]

    def after(self, last_seen: datetime) -> datetime | None:
        """When the first attempt that began after `last_seen` completed."""
        position = bisect_right(self._began, last_seen)
        return self._earliest_end[position] if position < len(self._began) else None


class _ColumnReplacements:
    """A write replaces only the columns for which it names a source."""

    def __init__(self, writes: Iterable[Write], completions: Mapping[int, list[Completion]]) -> None:
        by_column: dict[str | None, list[Completion]] = defaultdict(list)
        for write in writes:
            for target in {column.key[1] for feed in write.flow.feeds for column in decode_columns(feed.columns)}:
                by_column[target] += completions[write.variant]
        self._by_column = {target: _Replacements(found) for target, found in by_column.items()}

    def after(self, target: str | None, last_seen: datetime) -> datetime | None:
        return self._by_column[target].after(last_seen) if target in self._by_column else None


def _by_job(writes: Iterable[Write]) -> dict[int, list[Write]]:
    jobs: dict[int, list[Write]] = defaultdict(list)
    for write in sorted(writes):  # variants are distinct, so the comparison never reaches the flow
        jobs[write.job].append(write)
    return jobs


def _earliest(one: datetime | None, other: datetime | None) -> datetime | None:
    return min(one, other) if one and other else one or other


def _latest(endings: Iterable[datetime | None]) -> datetime | None:
    """None, which is no end at all, outlasts every time."""
    latest = None
    for ending in endings:
        if ending is None:
            return None
        latest = max(ending, latest or ending)
    return latest
