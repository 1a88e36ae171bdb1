"""From the `columnLineage` and `lineage` facets to column maps."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping

from lineway.lineage.evidence import ColumnLink
from lineway.openlineage.facets import ColumnSources, Named, Source, Transformation

Locate = Callable[[Named], int | None]
_UNSTATED = (Transformation(),)
# source address, source column, direct, subtype
_Influence = tuple[int, str, bool, str]


def column_map(
    fields: Mapping[str, ColumnSources | None], whole_table: Iterable[Source | None], locate: Locate
) -> list[ColumnLink]:
    """One link for each source column, target column and kind."""
    influences: dict[str | None, dict[_Influence, bool]] = {
        column: _influences(
            sources.input_fields or sources.inputs or (), locate, masked=sources.transformation_type == "MASKED"
        )
        for column, sources in fields.items()
        if sources
    }
    everywhere = {
        (source, column, False, subtype): masking
        for (source, column, _, subtype), masking in _influences(whole_table, locate, masked=False).items()
    }
    # Listeners before 1.37 repeat each filter and join key under every column.
    repeats = Counter(each for found in influences.values() for each in found if not each[2])
    for influence, count in repeats.items():
        if count == len(fields):
            everywhere[influence] = all([found.pop(influence) for found in influences.values()])  # noqa: C419
    influences[None] = everywhere

    links: dict[tuple[int, str, str | None, bool], ColumnLink] = {}
    for target, found in influences.items():
        # Spark lists a column's sources in no fixed order, and equal maps should be equal bytes.
        for (source, column, direct, subtype), masking in sorted(found.items()):
            subtypes: tuple[str, ...] = (subtype,) if subtype else ()
            if other := links.get((source, column, target, direct)):
                subtypes, masking = other.subtypes + subtypes, other.masking or masking
            links[source, column, target, direct] = ColumnLink(source, column, target, direct, subtypes, masking)
    return list(links.values())


def _influences(sources: Iterable[Source | None], locate: Locate, masked: bool) -> dict[_Influence, bool]:
    found: dict[_Influence, bool] = {}
    for source in sources:
        if not source or not source.field or (address := locate(source)) is None:
            continue
        for how in source.transformations or _UNSTATED:
            how = how or _UNSTATED[0]
            influence = (address, source.field, (how.type or "").upper() != "INDIRECT", (how.subtype or "").upper())
            found[influence] = masked or bool(how.masking) or found.get(influence, False)
    return found
