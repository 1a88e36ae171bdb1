"""From all of a pipeline's writes to one asset, to its edges: which are current, and since when the rest are not."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import msgspec

from lineway.rules.lineage.columns import ColumnEdge, ColumnKey, combine, decode_columns, in_order
from lineway.rules.lineage.evidence import encode
from lineway.rules.lineage.flows import FlowInput
from lineway.rules.lineage.replacements import Completion, Replaced, Replacements, Write

# What is dated further ahead than this supersedes nothing yet. SQL has it as `supersede_horizon()`.
CLOCK_TOLERANCE = timedelta(days=1)

Sighting = tuple[Write, FlowInput]


class Edge(NamedTuple):
    """A job's or a pipeline's. The fields are in the order of the table's columns."""

    source: int
    first_seen: datetime
    last_seen: datetime
    superseded_at: datetime | None
    variant: int  # the one that last showed it
    coverage: int
    contested: bool  # by a job that may have superseded it for a while
    waiting: bool
    columns: bytes


def by_job(writes: Iterable[Write]) -> dict[int, list[Write]]:
    """Oldest first."""
    jobs: dict[int, list[Write]] = {}
    for write in sorted(writes):  # variants are distinct, so the comparison never reaches the flow
        jobs.setdefault(write.job, []).append(write)
    return jobs


def is_contest(replaces: bool, feeds_differ: bool) -> bool:
    """Whether a job's writes might supersede some of its own edges. Only then are their completions needed."""
    return replaces and feeds_differ


def rivals(writes: Sequence[Write]) -> dict[int, list[Write]]:
    """The writes of each job that is in a contest."""
    if len(writes) < 2:
        return {}
    return {
        job: own
        for job, own in by_job(writes).items()
        if is_contest(
            any(each.flow.replaces for each in own), any(each.flow.inputs != own[0].flow.inputs for each in own)
        )
    }


def derive_edges(
    writes: Sequence[Write], completions: Mapping[int, list[Completion]], retired: Mapping[int, datetime]
) -> list[Edge]:
    """`completions` are by variant. `retired` gives the time at which a job was retired."""
    contesting = rivals(writes)
    by_source: dict[int, list[Edge]] = {}
    for job, own in by_job(writes).items():
        replaced = Replacements(own, completions) if job in contesting else None
        for source, seen in sightings(own).items():
            by_source.setdefault(source, []).append(job_edge(seen, replaced, retired.get(job)))
    return [merge_edges(edges) for edges in by_source.values()]


def sightings(writes: Iterable[Write]) -> dict[int, list[Sighting]]:
    """By source."""
    seen: dict[int, list[Sighting]] = {}
    for write in writes:
        for flow_input in write.flow.inputs:
            seen.setdefault(flow_input.source, []).append((write, flow_input))
    return seen


def job_edge(seen: Sequence[Sighting], replaced: Replaced | None, retired_at: datetime | None) -> Edge:
    """From one job's sightings of one source, oldest first. Of those with equal feeds, the outermost two suffice."""
    newest, flow_input = seen[-1]
    superseded_at = _earliest(replaced.after(newest.last_seen), retired_at) if replaced else retired_at
    first_seen, columns = newest.first_seen, flow_input.columns
    if len(seen) > 1:
        first_seen = min(write.first_seen for write, _ in seen)
        if any(other.columns != columns for _, other in seen):
            columns = _encode_history(_column_history(seen, replaced, superseded_at), first_seen, superseded_at)
    return Edge(
        flow_input.source,
        first_seen,
        newest.last_seen,
        superseded_at,
        newest.variant,
        flow_input.coverage,
        replaced is not None,
        flow_input.waiting,
        columns,
    )


def merge_edges(edges: Sequence[Edge]) -> Edge:
    """Several jobs' edges from one source. Of those with an equal `likeness`, the outermost two suffice."""
    if len(edges) == 1:
        return edges[0]
    first_seen, superseded_at = min(edge.first_seen for edge in edges), _latest(edge.superseded_at for edge in edges)
    standing = [edge for edge in edges if edge.superseded_at == superseded_at]
    newest = max(standing, key=lambda edge: (edge.last_seen, edge.variant))
    columns = newest.columns
    if any(edge.columns != columns for edge in edges):
        columns = _encode_history(_merge_columns(edges), first_seen, superseded_at)
    return newest._replace(
        first_seen=first_seen,
        last_seen=max(edge.last_seen for edge in edges),
        coverage=min(edge.coverage for edge in standing),
        contested=any(edge.contested for edge in edges),
        columns=columns,
    )


def likeness(edge: Edge) -> tuple[object, ...]:
    """All that `merge_edges` takes from an edge, other than when it was seen."""
    return edge.superseded_at, edge.coverage, edge.contested, edge.waiting, edge.columns


class _Span(NamedTuple):
    column: ColumnEdge
    first_seen: datetime
    superseded_at: datetime | None


def _column_history(seen: Sequence[Sighting], replaced: Replaced | None, edge_end: datetime | None) -> list[_Span]:
    first_seen: dict[ColumnKey, datetime] = {}
    newest: dict[ColumnKey, tuple[ColumnEdge, datetime]] = {}
    for write, flow_input in seen:
        for column in decode_columns(flow_input.columns):
            key = column.key
            newest[key] = (column, write.last_seen)
            first_seen[key] = min(write.first_seen, first_seen.get(key, write.first_seen))
    edge_last_seen = seen[-1][0].last_seen
    return [
        _Span(
            column,
            first_seen[key],
            _earliest(replaced.after(last_seen, key), edge_end)
            if replaced and last_seen < edge_last_seen
            else edge_end,
        )
        for key, (column, last_seen) in newest.items()
    ]


def _merge_columns(edges: Iterable[Edge]) -> list[_Span]:
    by_key: dict[ColumnKey, list[_Span]] = defaultdict(list)
    for edge in edges:
        for column in decode_columns(edge.columns):
            span = _Span(column, column.first_seen or edge.first_seen, column.superseded_at or edge.superseded_at)
            by_key[column.key].append(span)
    merged = []
    for spans in by_key.values():
        superseded_at = _latest(span.superseded_at for span in spans)
        column, *others = (span.column for span in spans if span.superseded_at == superseded_at)
        for other in others:
            column = combine(column, other, column.masking and other.masking)  # one job that copies it unmasks it
        merged.append(_Span(column, min(span.first_seen for span in spans), superseded_at))
    return merged


def _encode_history(spans: Iterable[_Span], edge_first_seen: datetime, edge_end: datetime | None) -> bytes:
    return encode(
        in_order(
            msgspec.structs.replace(
                column,
                first_seen=None if first_seen == edge_first_seen else first_seen,
                superseded_at=None if superseded_at == edge_end else superseded_at,
            )
            for column, first_seen, superseded_at in spans
        )
    )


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
