"""Reads the facets that describe a dataset or job (its profile), and those that count or test its rows."""

from collections.abc import Iterator

from lineway.rules.lineage.evidence import Assertion, Column, Label, Measure, Profile, encode
from lineway.rules.lineage.facts import Content
from lineway.rules.naming.ids import content_id, storable
from lineway.rules.openlineage import facets as shapes
from lineway.rules.openlineage.facets import Facets, read

MAX_FIELD_DEPTH = 32
_INDEXED_NAME_LENGTH = 200  # This keeps an index entry within Postgres's limit.
_BIGINT = 1 << 63
_EMPTY = Profile()


def read_profile(
    facets: Facets, dropped: bool | None = None, mapped_columns: list[str] | None = None, appended: bool = False
) -> Profile:
    columns = description = owners = tags = None
    if (schema := read(facets, "schema", shapes.Schema)) and (schema.deleted or schema.fields):
        columns = [] if schema.deleted else list(_flatten(schema.fields, "", MAX_FIELD_DEPTH))
    if documentation := read(facets, "documentation", shapes.Documentation):
        description = "" if documentation.deleted else documentation.description
    if ownership := read(facets, "ownership", shapes.Ownership):
        owners = [] if ownership.deleted else [owner.name for owner in ownership.owners or () if owner and owner.name]
    if tagged := read(facets, "tags", shapes.Tags):
        tags = [
            Label(tag.key, None if tag.value is None else str(tag.value), tag.field)
            for tag in tagged.tags or ()
            if tag and tag.key and not tagged.deleted
        ]
    typed = any(column.type for column in columns or ())  # Without types it may be only dbt's documented columns.
    return Profile(
        columns, description, owners, tags, dropped, None if typed else mapped_columns, (typed and appended) or None
    )


def profile_content(profile: Profile) -> Content | None:
    if profile == _EMPTY:
        return None
    body = encode(profile)
    names = [column.name for column in profile.columns or ()] + (profile.mapped_columns or [])
    lines = "\n".join([name[:_INDEXED_NAME_LENGTH] for name in names])
    return Content(content_id(body), body, storable(lines.lower()) or None)


def read_assertions(facets: Facets) -> list[Assertion]:
    checks = read(facets, "dataQualityAssertions", shapes.Assertions)
    found = checks.assertions or () if checks else ()
    return [Assertion(check.assertion, check.success, check.column) for check in found if check and check.assertion]


def read_measure(address: int, facets: Facets, assertions: list[Assertion]) -> Measure | None:
    """`facets` are a dataset's input or output facets; dbt puts its `assertions` among the ordinary ones."""
    assertions = read_assertions(facets) or assertions
    for name in ("outputStatistics", "inputStatistics", "dataQualityMetrics"):
        if counts := read(facets, name, shapes.Statistics):
            size = counts.bytes if counts.size is None else counts.size
            return Measure(address, _count(counts.row_count), _count(size), assertions)
    return Measure(address, None, None, assertions) if assertions else None


def _count(number: int | None) -> int | None:
    """Some producers send -1 for unknown."""
    return number if number is not None and 0 <= number < _BIGINT else None


def _flatten(fields: list[shapes.SchemaField | None] | None, prefix: str, depth: int) -> Iterator[Column]:
    for field in fields or ():
        if field and field.name:
            yield Column(prefix + field.name, field.type, field.description)
            if field.fields and depth > 1:
                yield from _flatten(field.fields, f"{prefix}{field.name}.", depth - 1)
