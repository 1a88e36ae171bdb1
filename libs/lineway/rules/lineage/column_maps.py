"""Reads the `columnLineage` and `lineage` facets into a column map: the list of links into one table's columns."""

from collections.abc import Callable, Iterable, Mapping

from lineway.rules.lineage.evidence import ColumnLink
from lineway.rules.openlineage.facets import ColumnSources, Named, Source, Transformation

Locate = Callable[[Named], int | None]
_UNSTATED = (Transformation(),)
# An influence is a source address, a source column, whether the link is direct, and its subtype.
_Influence = tuple[int, str, bool, str]


def column_map(
    fields: Mapping[str, ColumnSources | None], whole_table: Iterable[Source | None], locate: Locate
) -> list[ColumnLink]:
    """Returns one link for each source column, target column and kind (direct or indirect)."""
    located = _Located(locate)
    influences: dict[str | None, dict[_Influence, bool]] = {
        column: _influences(sources.input_fields or sources.inputs or (), located, sources.transformation_type)
        for column, sources in fields.items()
        if sources
    }
    everywhere = {
        (source, column, False, subtype): masking
        for (source, column, _, subtype), masking in _influences(whole_table, located).items()
    }
    # Listeners before 1.37 repeat each filter and join key under every column.
    if len(influences) == len(fields):
        for influence in [each for each in next(iter(influences.values()), ()) if not each[2]]:
            if all(influence in found for found in influences.values()):
                everywhere[influence] = all([found.pop(influence) for found in influences.values()])  # noqa: C419
    influences[None] = everywhere

    links: dict[tuple[int, str, str | None, bool], ColumnLink] = {}
    for target, found in influences.items():
        # Spark lists a column's sources in no fixed order, and equal maps should be equal bytes.
        for (source, column, direct, subtype), masking in sorted(found.items()):
            key, subtypes = (source, column, target, direct), (subtype,) if subtype else ()
            if other := links.get(key):
                links[key] = ColumnLink(*key, other.subtypes + subtypes, other.masking or masking)
            else:
                links[key] = ColumnLink(*key, subtypes, masking)
    return list(links.values())


class _Located(dict[tuple[str | None, str | None, str | None], int | None]):
    """Remembers the address of each table name, because hundreds of columns cite the same few tables."""

    def __init__(self, locate: Locate) -> None:
        self._locate = locate

    def __missing__(self, named: tuple[str | None, str | None, str | None]) -> int | None:
        address = self[named] = self._locate(Named(*named))
        return address


def _influences(sources: Iterable[Source | None], located: _Located, kind: str | None = None) -> dict[_Influence, bool]:
    found: dict[_Influence, bool] = {}
    for source in sources:
        if not source or not source.field or (address := located[source.namespace, source.name, source.type]) is None:
            continue
        for how in source.transformations or _UNSTATED:
            how = how or _UNSTATED[0]
            influence = (address, source.field, (how.type or "").upper() != "INDIRECT", (how.subtype or "").upper())
            found[influence] = bool(how.masking) or kind == "MASKED" or found.get(influence, False)
    return found
