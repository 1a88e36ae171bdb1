"""Defines column edges, and decides when two spellings name the same column."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime

import msgspec

from lineway.rules.lineage.evidence import Value, encode

ColumnKey = tuple[str, str | None, bool]


class ColumnEdge(Value, frozen=True):
    source: str
    target: str | None  # None means that the source column affects the whole table, as a filter does.
    direct: bool
    subtypes: tuple[str, ...]
    masking: bool
    # These are true where the catalog holds another column that differs from this one only in case.
    source_exact: bool = False
    target_exact: bool = False
    first_seen: datetime | None = None  # None means that it appeared with its table edge.
    superseded_at: datetime | None = None  # None means that it lasts as long as its table edge.
    expression: str = ""  # This is the SQL that gives the target, where that is known and is more than a copy.

    @property
    def key(self) -> ColumnKey:
        target = self.target if self.target_exact or self.target is None else self.target.lower()
        return self.source if self.source_exact else self.source.lower(), target, self.direct


decode_columns = msgspec.msgpack.Decoder(list[ColumnEdge]).decode


def root_of(column: str) -> str:
    """Gives, in lower case, the top-level column that a nested field belongs to."""
    return column.partition(".")[0].lower()


def overlap(one: str, other: str, exact: bool = False) -> bool:
    """Tells whether the names are of one column, or one is a field nested in the other."""
    if not exact:
        one, other = one.lower(), other.lower()
    return one == other or one.startswith(f"{other}.") or other.startswith(f"{one}.")


def spellings(catalog_columns: Iterable[str]) -> dict[str, str]:
    """Maps each lower-case name to the catalog's spelling, or to the empty string where the catalog has several."""
    names = set(catalog_columns)
    counts = Counter(name.lower() for name in names)
    return {name.lower(): name if counts[name.lower()] == 1 else "" for name in names}


def encode_columns(
    edges: list[ColumnEdge], source_spellings: Mapping[str, str], target_spellings: Mapping[str, str]
) -> bytes:
    """Encodes one run's column edges between two assets: spelled as the catalog does, each once, in a fixed order."""
    if source_spellings or target_spellings:
        edges = [_respelled(edge, source_spellings, target_spellings) for edge in edges]
    # Most tables have one edge into each column, and then no two can be the same.
    by_target = {edge.target: edge for edge in edges if edge.target}
    if len(set(map(str.lower, by_target))) == len(edges):
        return encode([by_target[target] for target in sorted(by_target)])
    merged: dict[ColumnKey, ColumnEdge] = {}
    for edge in edges:
        key = edge.key
        other = merged.get(key)
        merged[key] = edge if other is None or other == edge else combine(edge, other, edge.masking or other.masking)
    return encode(in_order(merged.values()))


def _respelled(
    edge: ColumnEdge, source_spellings: Mapping[str, str], target_spellings: Mapping[str, str]
) -> ColumnEdge:
    source = source_spellings.get(edge.source.lower())
    target = target_spellings.get(edge.target.lower()) if edge.target else None
    return ColumnEdge(
        source or edge.source,
        target or edge.target,
        edge.direct,
        edge.subtypes,
        edge.masking,
        source == "",
        target == "",
        expression=edge.expression,
    )


def combine(one: ColumnEdge, other: ColumnEdge, masking: bool) -> ColumnEdge:
    return msgspec.structs.replace(
        max(one, other, key=_position), subtypes=tuple(sorted({*one.subtypes, *other.subtypes})), masking=masking
    )


def in_order(edges: Iterable[ColumnEdge]) -> list[ColumnEdge]:
    return sorted(edges, key=_position)


def _position(edge: ColumnEdge) -> tuple[bool, str, str, bool, str]:
    return edge.target is None, edge.target or "", edge.source, not edge.direct, edge.expression
