"""Reads the facets that describe a dataset or job (its profile), and those that count or test its rows."""

from collections.abc import Iterable, Iterator

from lineway.rules.lineage.evidence import Assertion, Column, Label, Measure, Profile, encode
from lineway.rules.lineage.facts import Content
from lineway.rules.lineage.profile_terms import searchable_words, tag_lines
from lineway.rules.naming.ids import content_id, storable
from lineway.rules.openlineage import facets as shapes
from lineway.rules.openlineage.facets import Facets, read
from lineway.rules.producers import dbt, great_expectations

MAX_FIELD_DEPTH = 32
_INDEXED_NAME_LENGTH = 200  # This keeps an index entry within Postgres's limit.
_BIGINT = 1 << 63
_EMPTY = Profile()
_DBT_TYPES = {"incremental": "table", "seed": "table", "snapshot": "table"}


def read_profile(
    facets: Facets,
    dropped: bool | None = None,
    mapped_columns: list[str] | None = None,
    appended: bool = False,
    model_tags: tuple[Label, ...] | None = None,
) -> Profile:
    """`model_tags` are those that dbt gave on the run, for its job and its output."""
    columns = description = owners = tags = None
    if (schema := read(facets, "schema", shapes.Schema)) and (schema.deleted or schema.fields):
        columns = [] if schema.deleted else list(_flatten(schema.fields, "", MAX_FIELD_DEPTH))
    if documentation := read(facets, "documentation", shapes.Documentation):
        description = "" if documentation.deleted else documentation.description
    if ownership := read(facets, "ownership", shapes.Ownership):
        owners = [] if ownership.deleted else [owner.name for owner in ownership.owners or () if owner and owner.name]
    if tagged := read(facets, "tags", shapes.Tags):
        tags = [] if tagged.deleted else labels(tagged.tags or ())
    if model_tags is not None:
        tags = list(dict.fromkeys([*(tags or ()), *model_tags]))
    typed = any(column.type for column in columns or ())  # Without types it may be only dbt's documented columns.
    return Profile(
        columns,
        description,
        owners,
        tags,
        dropped,
        None if typed else mapped_columns,
        (typed and appended) or None,
        _source_location(facets),
        _dataset_type(facets),
        _storage(facets),
    )


def labels(tags: Iterable[shapes.Tag | None]) -> list[Label]:
    return [Label(tag.key, None if tag.value is None else str(tag.value), tag.field) for tag in tags if tag and tag.key]


def exposure_profile(exposure: dbt.Exposure) -> Profile:
    owners = [exposure.owner] if exposure.owner else None
    return Profile(description=exposure.description, owners=owners, location=exposure.url or "", type=exposure.type)


def profile_content(profile: Profile) -> Content | None:
    if profile == _EMPTY:
        return None
    body = encode(profile)
    names = [column.name for column in profile.columns or ()] + (profile.mapped_columns or [])
    lines = "\n".join([name[:_INDEXED_NAME_LENGTH] for name in names])
    return Content(
        content_id(body), body, storable(lines.lower()) or None, tag_lines(profile), searchable_words(profile)
    )


def read_assertions(facets: Facets) -> list[Assertion]:
    checks = read(facets, "dataQualityAssertions", shapes.Assertions)
    found = checks.assertions or () if checks else great_expectations.checks(facets)
    return [Assertion(check.assertion, check.success, check.column) for check in found if check and check.assertion]


def read_measure(address: int, facets: Facets, assertions: list[Assertion]) -> Measure | None:
    """`facets` are a dataset's input or output facets; dbt puts its `assertions` among the ordinary ones."""
    assertions = read_assertions(facets) or assertions
    for name in ("outputStatistics", "inputStatistics", "dataQualityMetrics"):
        if counts := read(facets, name, shapes.Statistics):
            size = counts.bytes if counts.size is None else counts.size
            return Measure(address, _count(counts.row_count), _count(size), assertions)
    return Measure(address, None, None, assertions) if assertions else None


def _source_location(facets: Facets) -> str | None:
    if code := read(facets, "sourceCodeLocation", shapes.SourceCodeLocation):
        return "" if code.deleted else code.url or code.repo_url
    return dbt.source_file(facets)


def _dataset_type(facets: Facets) -> str | None:
    if stated := read(facets, "datasetType", shapes.DatasetType):
        words = "" if stated.deleted else " ".join(filter(None, (stated.sub_type, stated.dataset_type)))
    elif not (words := dbt.materialization(facets) or ""):
        return None
    return _DBT_TYPES.get(words, words.lower().replace("_", " "))


def _storage(facets: Facets) -> str | None:
    if storage := read(facets, "storage", shapes.Storage):
        return "" if storage.deleted else ", ".join(filter(None, (storage.storage_layer, storage.file_format)))
    return None


def _count(number: int | None) -> int | None:
    """Some producers send -1 for unknown."""
    return number if number is not None and 0 <= number < _BIGINT else None


def _flatten(fields: list[shapes.SchemaField | None] | None, prefix: str, depth: int) -> Iterator[Column]:
    for field in fields or ():
        if field and field.name:
            yield Column(prefix + field.name, field.type, field.description)
            if field.fields and depth > 1:
                yield from _flatten(field.fields, f"{prefix}{field.name}.", depth - 1)
