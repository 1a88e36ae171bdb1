"""Defines the facets that Lineway reads. Any field may be null, and what has the wrong shape reads as absent."""

import json
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct, field, inspect

from lineway.rules.naming.ids import storable
from lineway.rules.naming.pipelines import RunRef
from lineway.rules.openlineage.events import Name

T = TypeVar("T")
Facets = dict[str, Raw]


class Shape(Struct, rename="camel", gc=False):
    pass


class Facet(Shape):
    deleted: bool | None = field(default=None, name="_deleted")


class Named(Shape):
    namespace: Name | None = None
    name: Name | None = None
    type: str | None = None


class RunId(Shape):
    run_id: Name | int | None = None


class Ancestor(Shape):
    run: RunId | None = None
    job: Named | None = None


class Parent(Ancestor):
    root: Ancestor | None = None


class Engine(Shape):
    name: str | None = None
    version: str | None = None


class ErrorMessage(Shape):
    message: str | None = None
    stack_trace: str | None = None


class FailedTask(Shape):
    task: str | None = None


class ExtractionError(Shape):
    failed_tasks: float | None = None
    errors: list[FailedTask | None] | None = None


class Environment(Shape):
    properties: dict[str, Any] | None = field(default=None, name="environment-properties")


class NominalTime(Shape):
    nominal_start_time: str | None = None
    nominal_end_time: str | None = None


class ExternalQuery(Shape):
    external_query_id: Name | None = None
    source: Name | None = None


class JobDependencies(Shape):
    upstream: list[Ancestor | None] | None = None
    downstream: list[Ancestor | None] | None = None


class TestExecution(Shape):
    name: Name | None = None
    status: Name | None = None
    severity: Name | None = None


class Tests(Shape):
    tests: list[TestExecution | None] | None = None


class JobType(Facet):
    integration: str | None = None
    job_type: str | None = None
    processing_type: str | None = None


class Sql(Facet):
    query: str | None = None
    dialect: Any = None  # One of another type must not cost the query.


class Documentation(Facet):
    description: str | None = None


class Ownership(Facet):
    owners: list[Named | None] | None = None


class Tag(Shape):
    key: str | None = None
    value: str | int | float | bool | None = None
    field: str | None = None
    source: str | None = None


class Tags(Facet):
    tags: list[Tag | None] | None = None


class SchemaField(Shape):
    name: str | None = None
    type: str | None = None
    description: str | None = None
    fields: "list[SchemaField | None] | None" = None


class Schema(Facet):
    fields: list[SchemaField | None] | None = None


class Symlinks(Facet):
    identifiers: list[Named | None] | None = None


class DataSource(Facet):
    uri: Name | None = None


class Catalog(Facet):
    type: str | None = None
    warehouse_uri: Name | None = None


class DatasetType(Facet):
    dataset_type: str | None = None
    sub_type: str | None = None


class Version(Shape):
    dataset_version: Name | int | None = None


class Storage(Facet):
    storage_layer: str | None = None
    file_format: str | None = None


class SourceCodeLocation(Facet):
    url: str | None = None
    repo_url: str | None = None


class Lifecycle(Facet):
    lifecycle_state_change: str | None = None
    previous_identifier: Named | None = None


class Transformation(Shape):
    type: str | None = None
    subtype: str | None = None
    masking: bool | None = None


class Source(Named):
    field: str | None = None
    transformations: list[Transformation | None] | None = None


class ColumnSources(Shape):
    input_fields: list[Source | None] | None = None
    inputs: list[Source | None] | None = None  # The `lineage` facet uses this name instead.
    transformation_type: str | None = None


class ColumnLineage(Facet):
    fields: dict[str, ColumnSources | None] | None = None
    dataset: list[Source | None] | None = None


class LineageEntry(Named):
    inputs: list[Source | None] | None = None
    fields: dict[str, ColumnSources | None] | None = None


class Lineage(Facet):
    """On a job this facet has `entries`; on a dataset, `inputs` and `fields`."""

    entries: list[LineageEntry | None] | None = None
    inputs: list[Source | None] | None = None
    fields: dict[str, ColumnSources | None] | None = None


class Statistics(Shape):
    row_count: int | None = None
    size: int | None = None
    bytes: int | None = None


class Check(Shape):
    assertion: str | None = None
    success: bool | None = None
    column: str | None = None


class Assertions(Shape):
    assertions: list[Check | None] | None = None


_decode_facets = msgspec.json.Decoder(Facets | None).decode
_decoder: Callable[[Any], msgspec.json.Decoder[Any]] = cache(partial(msgspec.json.Decoder, strict=False))
_layout: Callable[[Any], inspect.Type] = cache(inspect.type_info)


def by_name(facets: Raw) -> Facets:
    try:
        return _decode_facets(facets) or {}
    except msgspec.ValidationError:
        return {}


def read(facets: Facets, name: str, shape: type[T], salvage: bool = False) -> T | None:
    """`salvage` keeps the sound parts of a facet without which every input would seem to feed every output."""
    if (raw := facets.get(name)) is None:
        return None
    try:
        facet: T | None = _decoder(shape).decode(raw)
    except msgspec.ValidationError:
        facet = _sound_part(json.loads(bytes(raw), parse_int=float), _layout(shape)) if salvage else None
    return facet


def _sound_part(value: Any, layout: inspect.Type) -> Any:
    match layout, value:
        case inspect.UnionType(types=options), _:
            return next((part for option in options if (part := _sound_part(value, option)) is not None), None)
        case inspect.StructType(cls=cls, fields=fields), dict():
            return cls(*[_sound_part(value.get(each.encode_name), each.type) for each in fields])
        case inspect.ListType(item_type=item), list():
            return [_sound_part(each, item) for each in value]
        case inspect.DictType(value_type=item), dict():
            return {key: _sound_part(each, item) for key, each in value.items()}
        case inspect.StrType(max_length=longest), str():
            return value if len(value) <= (longest or len(value)) else None
        case (inspect.BoolType(), bool()) | (inspect.FloatType(), float()):
            return value
    return None


def ancestors(run_facets: Facets) -> tuple[RunRef | None, RunRef | None]:
    """Returns the parent run and the root run."""
    parent = read(run_facets, "parent", Parent) or read(run_facets, "parentRun", Parent)
    return (reference(parent), reference(parent.root)) if parent else (None, None)


def reference(ancestor: Ancestor | None) -> RunRef | None:
    if not ancestor or not ancestor.job or ancestor.job.namespace is None or not ancestor.job.name:
        return None
    run_id = ancestor.run.run_id if ancestor.run else None
    return RunRef(
        storable(ancestor.job.namespace), storable(ancestor.job.name), storable(str(run_id)) if run_id else None
    )
