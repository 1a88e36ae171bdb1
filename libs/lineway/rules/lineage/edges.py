"""Merges what each job says of a source into the pipeline's one edge from that source."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import msgspec

from lineway.rules.lineage.columns import ColumnEdge, ColumnKey, combine, decode_columns, in_order
from lineway.rules.lineage.evidence import decode, encode
from lineway.rules.lineage.facts import trusted_until
from lineway.rules.lineage.job_edges import JobEdge
from lineway.rules.lineage.tracing import Tracing, of_one_job, together

# What is dated further ahead than this supersedes nothing yet. SQL has it as `supersede_horizon()`.
CLOCK_TOLERANCE = timedelta(days=1)


class Edge(NamedTuple):
    source: int
    first_seen: datetime
    last_seen: datetime
    superseded_at: datetime | None
    variant: int  # This variant showed the edge last.
    tracing: Tracing
    contested: bool  # The edge or its columns may have been different for a while, so a read of the past derives it.
    waiting: bool
    columns: bytes


class _Span(NamedTuple):
    column: ColumnEdge
    first_seen: datetime
    superseded_at: datetime | None


def edge_of_job(edge: JobEdge, retired_at: datetime | None) -> Edge:
    """Returns the pipeline's edge as it would be if this job were the pipeline's only one."""
    superseded_at, columns = _earliest(edge.replaced_at, retired_at), edge.input.columns
    tracing = edge.input.tracing
    if edge.parts is not None:
        spans, older = [], []
        for each in edge.parts:
            end = _earliest(each.replaced_at, superseded_at)
            if isinstance(each.part, ColumnEdge):
                spans.append(_Span(each.part, each.first_seen, end))
            elif each.last_seen and _stands(end, superseded_at):
                older.append(decode(each.part, Tracing))
        columns, tracing = _encode_history(spans, edge.first_seen, superseded_at), of_one_job(tracing, older)
    return Edge(
        edge.input.source,
        edge.first_seen,
        edge.last_seen,
        superseded_at,
        edge.variant,
        tracing,
        edge.contested or edge.parts is not None,
        edge.input.waiting,
        columns,
    )


def merge_by_source(job_edges: Iterable[Edge]) -> list[Edge]:
    """Of the edges with one source and one `shape_of`, only the first seen and the last seen need be given."""
    by_source: dict[int, list[Edge]] = {}
    for edge in job_edges:
        by_source.setdefault(edge.source, []).append(edge)
    return [edges[0] if len(edges) == 1 else _merge(edges) for edges in by_source.values()]


def shape_of(edge: Edge) -> tuple[object, ...]:
    """Returns all that merging takes from a job's edge, other than when it was seen."""
    return edge.superseded_at, edge.tracing, edge.contested, edge.waiting, edge.columns


def _merge(edges: Sequence[Edge]) -> Edge:
    first_seen, superseded_at = min(edge.first_seen for edge in edges), _latest(edge.superseded_at for edge in edges)
    standing = [edge for edge in edges if edge.superseded_at == superseded_at]
    newest = max(standing, key=lambda edge: (edge.last_seen, edge.variant))
    columns = newest.columns
    jobs_differ = len({(edge.columns, edge.superseded_at, edge.tracing) for edge in edges}) > 1
    if any(edge.columns != columns for edge in edges):
        columns = _encode_history(_merge_columns(edges), first_seen, superseded_at)
    return newest._replace(
        first_seen=first_seen,
        last_seen=max(edge.last_seen for edge in edges),
        tracing=together([edge.tracing for edge in edges if _stands(edge.superseded_at, superseded_at)]),
        contested=jobs_differ or any(edge.contested for edge in edges),
        columns=columns,
    )


def _merge_columns(edges: Iterable[Edge]) -> list[_Span]:
    by_key: dict[ColumnKey, list[_Span]] = defaultdict(list)
    for edge in edges:
        for column in decode_columns(edge.columns):
            span = _Span(column, column.first_seen or edge.first_seen, column.superseded_at or edge.superseded_at)
            by_key[column.key].append(span)
    merged = []
    for spans in by_key.values():
        superseded_at = _latest(span.superseded_at for span in spans)
        column, *others = (span.column for span in spans if _stands(span.superseded_at, superseded_at))
        for other in others:
            column = combine(column, other, column.masking and other.masking)  # One job that copies it raw unmasks it.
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


def _stands(end: datetime | None, edge_end: datetime | None) -> bool:
    """Tells whether something that ends at `end` lasts as long as its edge. An end that is dated ahead has not come."""
    return end is None or end == edge_end or end > trusted_until()


def _earliest(one: datetime | None, other: datetime | None) -> datetime | None:
    return min(one, other) if one and other else one or other


def _latest(endings: Iterable[datetime | None]) -> datetime | None:
    """An ending of None means no end at all, so it outlasts every time."""
    latest = None
    for ending in endings:
        if ending is None:
            return None
        latest = max(ending, latest or ending)
    return latest
