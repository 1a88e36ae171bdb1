"""OpenMetadata holds one record for a pair of entities, where Lineway has an edge for each pipeline."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lineway.integrations.openmetadata.entities import Payload, Reference
from lineway.rules.lineage.columns import ColumnEdge

SOURCE = "OpenLineage"
_NAMED_PIPELINES = 20
_MARKDOWN = re.compile(r"[\\`*\[\]<>&!|~$]|\b_|_\b|:(?=//)")


class ColumnLineage(Payload):
    from_columns: list[str] | None = None
    to_column: str | None = None
    function: str | None = None


class Details(Payload):
    source: str | None = None
    description: str | None = None
    pipeline: Reference | None = None
    sql_query: str | None = None
    columns_lineage: list[ColumnLineage] | None = None
    temp_lineage_tables: list[dict[str, str]] | None = None


class ColumnPair(NamedTuple):
    source: str
    target: str
    function: str | None


def merge_pairs(columns: Iterable[ColumnEdge]) -> list[ColumnPair]:
    """Return each pair of columns once. OpenMetadata has no place for a column that affects the whole table."""
    ways: dict[tuple[str, str], list[ColumnEdge]] = defaultdict(list)
    for column in columns:
        if column.target is not None:
            ways[column.source, column.target].append(column)
    return [ColumnPair(*pair, _function(edges)) for pair, edges in sorted(ways.items())]


def column_lineage(pairs: Iterable[ColumnPair]) -> list[ColumnLineage]:
    sources: dict[tuple[str, str | None], dict[str, None]] = defaultdict(dict)
    for pair in pairs:
        sources[pair.target, pair.function][pair.source] = None
    return [ColumnLineage(list(names), target, function) for (target, function), names in sources.items()]


def pairs_of(entries: Iterable[ColumnLineage] | None) -> list[ColumnPair]:
    return [
        ColumnPair(source, entry.to_column or "", entry.function or None)
        for entry in entries or ()
        for source in entry.from_columns or ()
    ]


def describe(pipelines: Sequence[str]) -> str:
    """Return Markdown that names every pipeline, since the record can link only one."""
    names = [_MARKDOWN.sub(r"\\\g<0>", " ".join(name.split())) for name in pipelines[:_NAMED_PIPELINES]]
    more = f" and {len(pipelines) - len(names)} more" if len(pipelines) > len(names) else ""
    return f"From Lineway. Written by {', '.join(names)}{more}."


def _function(edges: list[ColumnEdge]) -> str | None:
    direct = [edge for edge in edges if edge.direct]
    subtypes = sorted({subtype for edge in direct or edges for subtype in edge.subtypes} - {"IDENTITY"})
    masking = ["MASKING"] if all(edge.masking for edge in direct or edges) else []
    return " ".join([*([] if direct else ["INDIRECT"]), *subtypes, *masking]) or None
