"""Says what an edge rests on, and what its column edges leave open."""

from collections.abc import Collection
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from lineway.rules.lineage.evidence import Value, decode, encode


class Basis(IntEnum):
    """A greater value is stronger evidence. Edges store these values."""

    ASSUMED = 0  # The run had several inputs or outputs, and did not say which feeds which.
    PARSED = 1  # It was read from SQL.
    REPORTED = 2  # An engine traced it from its plan, or the run had one input and one output.
    DECLARED = 3  # The producer listed the target's sources outright.
    MANUAL = 4  # A person added it.


class Coverage(IntEnum):
    """Says whether an edge's column edges include joins and filters."""

    NONE = 0  # It has no column edges.
    VALUES = 1  # Joins and filters are not known to be among them.
    FULL = 2


class Untraced(Value, frozen=True):
    """Lists the columns of a target that a source may affect, although no column edge says so."""

    columns: tuple[str, ...] = ()  # These are not traced, and are not known to be constants.
    unknown_columns: bool = False  # The target may have further such columns.
    # Only these columns of the source can affect those, or be in a join or filter that is not covered. None means any.
    candidates: tuple[str, ...] | None = None
    # The job fetched these columns of the source from a database. Its query may use any other in a join or filter.
    fetched: tuple[str, ...] | None = None


_NOTHING_UNTRACED = Untraced()
ALL_TRACED = b""
COLUMNS_UNKNOWN = encode(Untraced(unknown_columns=True))


def encode_untraced(untraced: Untraced) -> bytes:
    return ALL_TRACED if untraced == _NOTHING_UNTRACED else encode(untraced)


@lru_cache(maxsize=256)
def decode_untraced(body: bytes) -> Untraced:
    return decode(body, Untraced) if body else _NOTHING_UNTRACED


class Tracing(NamedTuple):
    basis: int
    coverage: int
    untraced: bytes

    @property
    def is_whole(self) -> bool:
        """Tells whether a column that no column edge cites is known to have no effect."""
        return self.coverage == Coverage.FULL and not self.untraced


def together(tracings: Collection[Tracing]) -> Tracing:
    """Keeps the strongest basis, and all that any one of them leaves open."""
    basis, coverage = max(each.basis for each in tracings), min(each.coverage for each in tracings)
    distinct = {each.untraced for each in tracings if not each.is_whole}
    if len(distinct) < 2:
        return Tracing(basis, coverage, next(iter(distinct), ALL_TRACED))
    parts = list(map(decode_untraced, distinct))
    bounded = all(each.candidates is not None for each in parts)
    fetched = [set(each.fetched) for each in parts if each.fetched is not None]
    untraced = Untraced(
        tuple(sorted({column for each in parts for column in each.columns})),
        any(each.unknown_columns for each in parts),
        tuple(sorted({column for each in parts for column in each.candidates or ()})) if bounded else None,
        tuple(sorted(set.intersection(*fetched))) if fetched else None,
    )
    return Tracing(basis, coverage, encode_untraced(untraced))


def of_one_job(newest: Tracing, older: Collection[Tracing]) -> Tracing:
    """One job may run several statements, so its older writes count until it replaces them.

    A write that did not even say which columns it wrote gives way to the newest. Otherwise one run of an old listener
    would keep a job that appends from ever being traced.
    """
    informed = [each for each in older if each.untraced != COLUMNS_UNKNOWN or each.basis == Basis.PARSED]
    return together([newest, *informed])._replace(basis=max(each.basis for each in (newest, *older)))
