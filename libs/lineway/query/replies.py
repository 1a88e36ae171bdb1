"""What reads return. msgspec encodes these for speed; pydantic describes them in OpenAPI."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Annotated, Any, Literal, Self, get_args

import msgspec
from msgspec import Meta


class Reply(msgspec.Struct, rename="camel", gc=False):
    @classmethod
    def of(cls, row: Any, **others: Any) -> Self:
        """Takes each field that `others` lacks from the row's column of the same name."""
        return cls(**{name: row[name] for name in cls.__struct_fields__ if name not in others}, **others)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        return handler.generate_schema(_model(cls))


@cache
def _model(reply: type[Reply]) -> type:
    from pydantic import Field, create_model  # the CLI decodes replies, and starts faster without pydantic

    fields: dict[str, Any] = {}
    for field in msgspec.structs.fields(reply):
        notes = (each.description for each in get_args(field.type) if isinstance(each, Meta))
        omitted = reply.__struct_config__.omit_defaults and not field.required
        optional: dict[str, Any] = {"default_factory": type(field.default)} if omitted else {}
        fields[field.encode_name] = (field.type, Field(description=next(notes, None), **optional))
    return create_model(reply.__name__, __doc__=reply.__doc__, **fields)


def note(description: str) -> Meta:
    return Meta(description=description)


AssetKind = Literal["table", "topic", "path", "dashboard"]
BasisName = Literal["assumed", "parsed", "reported", "declared", "manual"]
BASIS_NAMES: tuple[BasisName, ...] = get_args(BasisName)  # These are in the order of `tracing.Basis`.
Certainty = Literal["affected", "may be affected"]
Next = Annotated[str | None, note("Null unless the reply was cut at its limit. Pass it as `cursor` for the rest.")]


class ColumnLineage(Reply, omit_defaults=True):
    source: str
    target: Annotated[str | None, note("Null if it bears on the whole table, as a join or filter does.")]
    type: Literal["DIRECT", "INDIRECT"]
    subtypes: tuple[str, ...]
    masking: bool
    current: bool
    broken: Annotated[bool, note("The source no longer has this column.")]
    expression: Annotated[str, note("The SQL that uses the source. Left out for a plain copy, or if not known.")] = ""


class GraphEdge(Reply):
    source: str
    target: str
    pipeline: str
    current: Annotated[bool, note("Whether the edge holds now, or held at `at` if that was given.")]
    first_seen: datetime
    last_seen: datetime
    superseded_at: datetime | None
    coverage: Annotated[
        Literal["none", "values", "full"], note("How complete its column lineage is. `values` lacks joins and filters.")
    ]
    columns: Annotated[list[ColumnLineage] | None, note("With `columns`, all; with `column`, those on its path.")]
    basis: Annotated[BasisName, note("What the edge rests on. The values are listed from weakest to strongest.")]


class GraphNode(Reply):
    fqn: str
    kind: AssetKind
    service: str
    depth: Annotated[int, note("Edges from the start; negative upstream.")]
    more_upstream: Annotated[bool, note("It has edges in that neither this page nor an earlier one shows.")]
    more_downstream: bool
    columns: Annotated[list[str] | None, note("With `column`, those on its path.")]
    untraced: Annotated[bool, note("With `column`: the path may go on through an edge without column lineage.")]


class TracedLink(Reply):
    source: str
    target: str
    column: Annotated[ColumnLineage, note("`masking` is true only if every pipeline passes the values on masked.")]


class Graph(Reply):
    nodes: list[GraphNode]
    edges: list[GraphEdge]
    trace: Annotated[list[TracedLink], note("With `column`: each column edge on its path, once for all pipelines.")]
    truncated: bool
    next: Next


class Route(Reply):
    edges: Annotated[list[GraphEdge], note("A shortest path, from source to target; empty if none was found.")]
    truncated: Annotated[bool, note("The search gave up, so a path may exist all the same.")]


class EdgeChange(Reply):
    change: Literal["added", "removed", "changed"]
    source: str
    target: str
    pipeline: str
    added_columns: list[ColumnLineage]
    removed_columns: list[ColumnLineage]


class Changes(Reply):
    """Edges and column edges that appeared or were superseded."""

    changes: list[EdgeChange]
    next: Next


class StoppedEdge(Reply):
    source: str
    target: str
    pipeline: str
    last_seen: datetime
    job_namespace: str
    job: str
    job_stopped: Annotated[bool, note("False if the job still runs, but with other datasets.")]


class StoppedEdges(Reply):
    """Edges that are still current, although their pipeline has since completed a run without them."""

    changes: list[StoppedEdge]
    same_tables: Annotated[
        dict[str, list[str]], note("For a service of their targets, those with the same tables: it may have moved.")
    ]
    next: Next


class AffectedColumn(Reply):
    name: str
    effect: Annotated[
        Literal["direct", "masked", "indirect", "possible"],
        note(
            "Takes its values; takes them only after masking; depends on it through a join, filter or sort; "
            "or may depend on it, through a column that is not traced."
        ),
    ]


class AffectedAsset(Reply):
    fqn: str
    kind: AssetKind
    depth: int
    certainty: Certainty
    via: Annotated[str, note("The asset through which the change arrives.")]
    pipeline: str
    columns: list[AffectedColumn]
    other_columns: Annotated[Certainty | None, note("What holds for the columns that are not listed.")]
    owners: list[str]


class AffectedJob(Reply):
    namespace: str
    name: str
    pipeline: str
    certainty: Certainty
    reads: list[str]
    read_only: bool
    last_seen: datetime
    owners: list[str]


class Masking(Reply):
    source: str
    source_column: str
    target: str
    target_column: str | None
    pipeline: str


class BlindSpot(Reply):
    """Something that Lineway cannot see, and that could make the change affect more or other things than are listed."""

    kind: Annotated[str, note("Such as `untraced`, `no source`, `namesake` or `dead letter`. More may be added.")]
    text: Annotated[str, note("What is not known.")]
    fix: Annotated[str, note("What would close it.")]
    assets: Annotated[Sequence[str], note("The assets that the text points to.")] = ()
    job: str | None = None
    pipeline: str | None = None
    commands: Annotated[Sequence[Sequence[str]], note("Commands that help, each as a list of its words.")] = ()


class Impact(Reply):
    """A later page may repeat an asset or job that it reaches by another edge."""

    asset: str
    column: str | None
    assets: list[AffectedAsset]
    jobs: list[AffectedJob]
    masking: list[Masking]
    namesakes: Annotated[
        list[str], note("Tables that jobs read, are not listed, and may be a listed one under another name.")
    ]
    truncated: bool
    next: Next
    complete: Annotated[bool, note("True only if there is no blind spot, so that nothing else can be affected.")]
    blind_spots: Annotated[list[BlindSpot], note("The first 50 of each kind, for this page and those before it.")]
    removed_at: Annotated[datetime | None, note("When the asset lost `column`, if it has.")]


class Hit(Reply):
    type: Literal["asset", "column", "pipeline"]
    fqn: Annotated[str, note("The name of the asset or pipeline.")]
    kind: AssetKind | None
    column: str | None
    namespace: Annotated[str | None, note("Only a pipeline has one.")]
    name: Annotated[str | None, note("A pipeline's name within its namespace.")]
    matched: Annotated[str | None, note("The tag, owner or description that matched, if its name did not.")] = None


class Hits(Reply):
    hits: list[Hit]
    next: Next


class Tag(Reply):
    key: str
    value: str | None
    column: str | None


class SchemaColumn(Reply):
    name: Annotated[str, note("A nested field is `parent.child`, and follows its parent.")]
    type: str | None
    description: str | None
    depth: Annotated[int, note("0 unless it is nested.")]


class Spelling(Reply):
    namespace: str
    name: str


class AssetDetail(Reply):
    fqn: str
    kind: AssetKind
    service: str
    description: str | None
    owners: list[str]
    tags: list[Tag]
    type: Annotated[str | None, note("What its producer calls it, such as `view` or `notebook`.")]
    storage: Annotated[str | None, note("Its table format and file format.")]
    url: Annotated[str | None, note("A dashboard's address, if that is http or https.")]
    columns: list[SchemaColumn]
    dropped: bool
    in_catalog: bool
    first_seen: datetime | None
    last_seen: datetime | None
    addresses: Annotated[list[Spelling], note("What events call it; at most 100.")]


class Retyped(Reply):
    name: str
    before: str | None
    after: str | None


NoLongerSeen = Annotated[list[str], note("Only partial schemas listed these, and none does now. They may still exist.")]


class SchemaVersion(Reply):
    first_seen: datetime
    last_seen: datetime
    columns: list[SchemaColumn]
    complete: Annotated[bool, note("A writer or the catalog listed the columns, so there are no others.")]
    added: list[str]
    removed: list[str]
    no_longer_seen: NoLongerSeen
    retyped: list[Retyped]


class SchemaHistory(Reply):
    versions: Annotated[list[SchemaVersion], note("Newest first, each compared with the one before it.")]
    next: Next


class SchemaChange(Reply):
    fqn: str
    at: datetime
    dropped: Annotated[bool, note("The whole asset was dropped.")]
    added: list[str]
    removed: list[str]
    no_longer_seen: NoLongerSeen
    retyped: list[Retyped]


class SchemaChanges(Reply):
    """Columns that were added, removed or retyped, and assets that were dropped."""

    changes: list[SchemaChange]
    next: Next


class SparkConfig(Reply):
    format: str
    text: str
    formats: list[str]
