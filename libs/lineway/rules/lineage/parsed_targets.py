"""Turns what a script does to one table into the terms of an account, and joins that with what an engine reported."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

from msgspec.structs import replace

from lineway.rules.lineage.accounts import Source, Target
from lineway.rules.lineage.caveats import MAX_UNTRACED_COLUMNS
from lineway.rules.lineage.columns import ColumnEdge
from lineway.rules.lineage.tracing import Basis, Coverage
from lineway.rules.sql.results import Name, Write, candidates_of


@dataclass(slots=True)
class ParsedWrite:
    sources: dict[int, Source]
    untraced: tuple[str, ...]
    columns_known: bool
    unbounded: bool  # Data that the script does not name may affect the table.

    def columns_read(self, asset: int | None) -> list[str | None]:
        """None stands for any column."""
        source = self.sources.get(asset) if asset else None
        if source is None:
            return []
        return [
            *(edge.source for edge in source.columns),
            *([None] if source.candidates is None else source.candidates),
        ]


def parsed_write(write: Write, assets: Mapping[Name, int], unknown: Collection[Name]) -> ParsedWrite:
    """`unknown` are tables whose assets are not known. Any other name that is not in `assets` is no dataset."""
    edges: dict[int, list[ColumnEdge]] = {assets[name]: [] for name in write.sources if name in assets}
    open_columns = {each.column for each in write.untraced}
    for edge in write.edges:
        if (asset := assets.get(edge.source)) is not None:
            subtypes = (edge.subtype,) if edge.subtype else ()
            column = edge.source_column, edge.target_column, edge.direct, subtypes, edge.masking
            edges.setdefault(asset, []).append(ColumnEdge(*column, expression=edge.expression))
        elif edge.source in unknown:
            open_columns.add(edge.target_column)
    candidates: dict[int, set[str | None]] = defaultdict(set)
    for table, doubted in groupby(candidates_of(write.untraced), attrgetter("source")):
        if (asset := assets.get(table)) is not None:
            candidates[asset].update(map(attrgetter("column"), doubted))
            edges.setdefault(asset, [])

    unbounded = any(each.unbounded for each in write.untraced)
    untraced = tuple(sorted(filter(None, open_columns)))
    columns_known = None not in open_columns and len(untraced) <= MAX_UNTRACED_COLUMNS
    sources = {}
    for asset, own in edges.items():
        any_column = unbounded or None in candidates[asset]
        possible = None if any_column else tuple(sorted(filter(None, candidates[asset])))
        sources[asset] = Source(Basis.PARSED, own, Coverage.FULL, possible)
    return ParsedWrite(sources, untraced[:MAX_UNTRACED_COLUMNS], columns_known, unbounded)


def fill_in(reported: Target, parsed: ParsedWrite, add_sources: bool) -> None:
    """An engine's plan outranks the text, so where the engine has traced everything the text adds only expressions."""
    unparsed = reported.sources.keys() - parsed.sources.keys()
    is_whole = reported.columns_known and not reported.untraced
    is_whole = is_whole and all(each.coverage == Coverage.FULL for each in reported.sources.values())
    for asset, ours in parsed.sources.items():
        if theirs := reported.sources.get(asset):
            columns = _joined(theirs.columns, ours.columns, add=not is_whole)
            reported.sources[asset] = Source(theirs.basis, columns, Coverage.FULL, ours.candidates)
        elif add_sources:
            reported.sources[asset] = ours
    if is_whole:
        return
    if unparsed:
        reported.untraced = tuple(sorted({*reported.untraced, *parsed.untraced}))
        reported.columns_known &= parsed.columns_known
    else:
        reported.untraced, reported.columns_known = parsed.untraced, parsed.columns_known


def _joined(reported: list[ColumnEdge], parsed: list[ColumnEdge], add: bool) -> list[ColumnEdge]:
    """An edge with no subtype says only that two columns are connected, as Trino's do, so the text may say how."""
    by_key = {edge.key: edge for edge in parsed}
    pairs = {key[:2] for key in by_key}
    kept = [edge for edge in reported if edge.subtypes or not add or edge.key[:2] not in pairs]
    keys = {edge.key for edge in kept}
    described = [replace(edge, expression=by_key[edge.key].expression) if edge.key in by_key else edge for edge in kept]
    return described + [edge for edge in parsed if add and edge.key not in keys]
