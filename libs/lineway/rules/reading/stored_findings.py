"""Encodes findings. Untraced outputs often share their cause, which is stored and decoded only once."""

from itertools import groupby, repeat
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from lineway.rules.lineage.evidence import Value, decode, encode
from lineway.rules.lineage.readings import Findings
from lineway.rules.sql.results import Analysis, Candidate, ColumnEdge, Name, Untraced, Write


class _Cause(Value, frozen=True):
    reason: str
    unbounded: bool
    candidates: list[tuple[Name, list[str | None]]]  # Each table is given once, with its columns.


class _ColumnLineage(Value, frozen=True):
    edges: tuple[ColumnEdge, ...]
    causes: list[_Cause]
    untraced: list[tuple[str | None, int]]  # Each output is given with the place of its cause.


class _Outlined(Struct, frozen=True):
    outline: Analysis


class _Stored(_Outlined, frozen=True):
    lineage: list[_ColumnLineage]  # There is one for each write.
    names: tuple[str, ...]


def encode_findings(findings: Findings) -> bytes:
    writes = findings.analysis.writes
    outline = replace(findings.analysis, writes=tuple(replace(each, edges=(), untraced=()) for each in writes))
    return encode(_Stored(outline, list(map(_column_lineage, writes)), findings.names))


def decode_findings(body: bytes) -> Findings:
    stored = decode(body, _Stored)
    writes = tuple(map(_filled_in, stored.outline.writes, stored.lineage))
    return Findings(replace(stored.outline, writes=writes), stored.names)


def decode_outline(body: bytes) -> Analysis:
    """Leaves out each write's edges and untraced outputs, which are most of the bytes."""
    return decode(body, _Outlined).outline


def _column_lineage(write: Write) -> _ColumnLineage:
    lineage, places = _ColumnLineage(write.edges, [], []), dict[tuple[str, bool, int], int]()
    for each in write.untraced:
        place = places.setdefault((each.reason, each.unbounded, id(each.candidates)), len(places))
        if place == len(lineage.causes):
            tables = groupby(each.candidates, attrgetter("source"))
            candidates = [(table, [candidate.column for candidate in own]) for table, own in tables]
            lineage.causes.append(_Cause(each.reason, each.unbounded, candidates))
        lineage.untraced.append((each.column, place))
    return lineage


def _filled_in(write: Write, lineage: _ColumnLineage) -> Write:
    causes = [(each.reason, _candidates(each), each.unbounded) for each in lineage.causes]
    untraced = [Untraced(column, *causes[place]) for column, place in lineage.untraced]
    return replace(write, edges=lineage.edges, untraced=tuple(untraced))


def _candidates(cause: _Cause) -> tuple[Candidate, ...]:
    found: list[Candidate] = []
    for table, columns in cause.candidates:
        found += map(Candidate, repeat(table), columns)
    return tuple(found)
