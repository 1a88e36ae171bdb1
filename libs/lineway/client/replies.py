"""The replies of the API. `python services/web/api_types.py` generates this file: do not edit it."""

from datetime import datetime
from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType, field


class AffectedColumn(Struct, kw_only=True):
    name: str
    effect: Literal["direct", "masked", "indirect", "possible"]


class AffectedJob(Struct, kw_only=True):
    namespace: str
    name: str
    pipeline: str
    certainty: Literal["affected", "may be affected"]
    reads: list[str]
    read_only: bool = field(name="readOnly")
    last_seen: datetime = field(name="lastSeen")
    owners: list[str]


class AuditEntry(Struct, kw_only=True):
    id: int
    at: datetime
    actor: str
    action: str
    detail: dict[str, Any]


class BlindSpot(Struct, kw_only=True):
    """Something that Lineway cannot see, and that could make the change affect more or other things than are listed."""

    kind: str
    text: str
    fix: str
    assets: list[str]
    job: str | None
    pipeline: str | None
    commands: list[list[str]]


class CatalogService(Struct, kw_only=True):
    name: str
    namespaces: list[str]


class CaughtUp(Struct, kw_only=True):
    caught_up: bool = field(name="caughtUp")
    lost: int


class Channel(Struct, kw_only=True):
    name: str
    kind: str
    groups: list[str]
    waiting: int
    given_up: int = field(name="givenUp")
    error: str | None


class Check(Struct, kw_only=True):
    """A data-quality assertion."""

    name: str
    success: bool | None
    column: str | None


class Child(Struct, kw_only=True):
    name: str
    fqn: str
    kind: Literal["service", "database", "schema", "folder", "table", "topic", "path", "dashboard"]
    assets: int | None
    troubled: int | None
    more_assets: bool = field(name="moreAssets")
    owners: list[str]
    tags: list[str]
    state: str | None
    last_write: datetime | None = field(name="lastWrite")


class Children(Struct, kw_only=True):
    children: list[Child]
    next: str | None


class ColumnLineage(Struct, kw_only=True):
    source: str
    target: str | None
    type: Literal["DIRECT", "INDIRECT"]
    subtypes: list[str]
    masking: bool
    current: bool
    broken: bool
    expression: str | UnsetType = UNSET


class Correction(Struct, kw_only=True):
    id: int
    kind: Literal[
        "retire-job",
        "retire-pipeline",
        "delete-pipeline",
        "delete-asset",
        "add-edge",
        "suppress-edge",
        "retract-run",
        "retract-namespace",
        "retract-token",
    ]
    description: str
    reason: str
    made_at: datetime = field(name="madeAt")
    made_by: str = field(name="madeBy")


class DatasetUse(Struct, kw_only=True):
    fqn: str
    rows: int | None
    bytes: int | None
    version: str | None
    assertions: list[Check]


class DatedEdgeChange(Struct, kw_only=True):
    change: Literal["added", "removed", "changed"]
    source: str
    target: str
    pipeline: str
    added_columns: list[ColumnLineage] = field(name="addedColumns")
    removed_columns: list[ColumnLineage] = field(name="removedColumns")
    at: datetime


class EdgeChange(Struct, kw_only=True):
    change: Literal["added", "removed", "changed"]
    source: str
    target: str
    pipeline: str
    added_columns: list[ColumnLineage] = field(name="addedColumns")
    removed_columns: list[ColumnLineage] = field(name="removedColumns")


class EdgeHistory(Struct, kw_only=True):
    """Each time that an edge or column edge appeared or was superseded, newest first."""

    changes: list[DatedEdgeChange]
    next: str | None


class EntryChange(Struct, kw_only=True):
    """Null stands for no entry. A path rule is a key whose value is the empty string."""

    setting: Literal["namespaceToServiceMapping", "tableAliases", "pathRules", "pipelineRules"]
    key: str
    before: str | None
    after: str | None
    position: int | UnsetType | None = UNSET


class FeedChange(Struct, kw_only=True):
    pass


class GraphEdge(Struct, kw_only=True):
    source: str
    target: str
    pipeline: str
    current: bool
    first_seen: datetime = field(name="firstSeen")
    last_seen: datetime = field(name="lastSeen")
    superseded_at: datetime | None = field(name="supersededAt")
    coverage: Literal["none", "values", "full"]
    columns: list[ColumnLineage] | None
    basis: Literal["assumed", "parsed", "reported", "declared", "manual"]


class GraphNode(Struct, kw_only=True):
    fqn: str
    kind: Literal["table", "topic", "path", "dashboard"]
    service: str
    depth: int
    more_upstream: bool = field(name="moreUpstream")
    more_downstream: bool = field(name="moreDownstream")
    columns: list[str] | None
    untraced: bool


class Hit(Struct, kw_only=True):
    type: Literal["asset", "column", "pipeline"]
    fqn: str
    kind: Literal["table", "topic", "path", "dashboard"] | None
    column: str | None
    namespace: str | None
    name: str | None
    matched: str | None


class Hits(Struct, kw_only=True):
    hits: list[Hit]
    next: str | None


class Lag(Struct, kw_only=True):
    resolver: int
    writer: int
    binder: int


class Letter(Struct, kw_only=True):
    id: str
    failed_at: datetime = field(name="failedAt")
    stage: str
    reason: str
    origin: str
    bytes: int
    namespace: str | None
    job: str | None
    run_id: str | None = field(name="runId")


class LetterPage(Struct, kw_only=True):
    items: list[Letter]
    total: int
    next: str | None


class LineageSettings(Struct, kw_only=True):
    enabled: bool
    auto_create_entities: bool = field(name="autoCreateEntities")
    default_pipeline_service: str = field(name="defaultPipelineService")
    namespace_to_service_mapping: dict[str, Any] = field(name="namespaceToServiceMapping")
    event_type_filter: list[Literal["START", "RUNNING", "COMPLETE", "ABORT", "FAIL", "OTHER"]] = field(
        name="eventTypeFilter"
    )
    path_rules: list[str] = field(name="pathRules")
    table_aliases: dict[str, Any] = field(name="tableAliases")
    pipeline_rules: dict[str, Any] = field(name="pipelineRules")
    tag_rules: dict[str, Any] = field(name="tagRules")
    ownership_update_mode: Literal["replace", "append"] = field(name="ownershipUpdateMode")


class Loss(Struct, kw_only=True):
    id: int
    noticed_at: datetime = field(name="noticedAt")
    events: int
    exact: bool
    reason: str
    acknowledged_at: datetime | None = field(name="acknowledgedAt")
    acknowledged_by: str | None = field(name="acknowledgedBy")


class Losses(Struct, kw_only=True):
    losses: list[Loss]


class Masking(Struct, kw_only=True):
    source: str
    source_column: str = field(name="sourceColumn")
    target: str
    target_column: str | None = field(name="targetColumn")
    pipeline: str


class Person(Struct, kw_only=True):
    id: int
    name: str
    subject: str
    groups: list[str]
    role: Literal["viewer", "editor", "admin"] | None
    signed_in_at: datetime = field(name="signedInAt")
    confirmed: bool
    sessions: int
    tokens: int


class RawEvents(Struct, kw_only=True):
    events: list[Any]
    next: str | None


class Remedy(Struct, kw_only=True):
    """It has one of `correction`, `undo` and `settings`."""

    label: str
    settings: list[EntryChange]
    correction: dict[str, str] | UnsetType | None = UNSET
    undo: int | UnsetType | None = UNSET
    asks: Literal["service"] | UnsetType | None = UNSET


class Retyped(Struct, kw_only=True):
    name: str
    before: str | None
    after: str | None


class Rights(Struct, kw_only=True):
    name: str
    scopes: list[Literal["ingest", "read", "edit", "admin"]]
    namespaces: list[str] | None
    datasets: list[str] | None
    groups: list[str]
    is_person: bool = field(name="isPerson")
    is_token: bool = field(name="isToken")
    who_may: dict[str, str] = field(name="whoMay")


class Route(Struct, kw_only=True):
    edges: list[GraphEdge]
    truncated: bool


class RunDeadLetters(Struct, kw_only=True):
    ids: list[str]


class RunDependency(Struct, kw_only=True):
    """A job or run that this run waited for, or that waits for it."""

    direction: Literal["upstream", "downstream"]
    namespace: str
    job: str
    run_id: str | None = field(name="runId")


class RunSummary(Struct, kw_only=True):
    namespace: str
    run_id: str = field(name="runId")
    job: str
    job_type: str | None = field(name="jobType")
    engine: str | None
    pipeline: str | None
    pipeline_namespace: str | None = field(name="pipelineNamespace")
    state: Literal["RUNNING", "COMPLETE", "ABORT", "FAIL"] | None
    child_failed: bool = field(name="childFailed")
    retried: bool
    started_at: datetime = field(name="startedAt")
    ended_at: datetime | None = field(name="endedAt")
    error: str | None
    has_children: bool = field(name="hasChildren")
    try_number: int | None = field(name="tryNumber")
    map_index: int | None = field(name="mapIndex")


class RunTest(Struct, kw_only=True):
    name: str
    status: str | None
    severity: str | None


class Runs(Struct, kw_only=True):
    runs: list[RunSummary]
    next: str | None


class SchemaChange(Struct, kw_only=True):
    fqn: str
    at: datetime
    dropped: bool
    added: list[str]
    removed: list[str]
    no_longer_seen: list[str] = field(name="noLongerSeen")
    retyped: list[Retyped]


class SchemaChanges(Struct, kw_only=True):
    """Columns that were added, removed or retyped, and assets that were dropped."""

    changes: list[SchemaChange]
    next: str | None


class SchemaColumn(Struct, kw_only=True):
    name: str
    type: str | None
    description: str | None
    depth: int


class SchemaVersion(Struct, kw_only=True):
    first_seen: datetime = field(name="firstSeen")
    last_seen: datetime = field(name="lastSeen")
    columns: list[SchemaColumn]
    complete: bool
    added: list[str]
    removed: list[str]
    no_longer_seen: list[str] = field(name="noLongerSeen")
    retyped: list[Retyped]


class SearchHits(Struct, kw_only=True):
    hits: list[Hit]
    next: str | None
    too_short: bool = field(name="tooShort")


class SentRun(Struct, kw_only=True):
    namespace: str
    run_id: str = field(name="runId")


class Services(Struct, kw_only=True):
    services: list[CatalogService]


class SettingsDocument(Struct, kw_only=True):
    config_type: Literal["openLineageSettings"]
    config_value: LineageSettings


class ShortName(Struct, kw_only=True):
    name: str
    service: str


class ShortNames(Struct, kw_only=True):
    """Both are by FQN, and leave out the names that nothing has."""

    assets: dict[str, ShortName]
    pipelines: dict[str, str]


class SignInWays(Struct, kw_only=True):
    single_sign_on: bool = field(name="singleSignOn")


class SparkConfig(Struct, kw_only=True):
    format: str
    text: str
    formats: list[str]


class Spelling(Struct, kw_only=True):
    namespace: str
    name: str


class SqlEdge(Struct, kw_only=True):
    table: str
    source: str
    target: str | None
    type: Literal["DIRECT", "INDIRECT"]
    subtype: str | None
    masking: bool
    expression: str | None


class SqlProblem(Struct, kw_only=True):
    statement: int
    reason: str
    excerpt: str


class SqlRead(Struct, kw_only=True):
    table: str
    columns: list[str]
    complete: bool


class SqlTable(Struct, kw_only=True):
    name: str
    assets: list[str]
    schema_known: Literal["complete", "partial", "none"] = field(name="schemaKnown")


class StaleAsset(Struct, kw_only=True):
    asset: str
    owners: list[str]


class Step(Struct, kw_only=True):
    rule: str
    result: str


class StoppedEdge(Struct, kw_only=True):
    source: str
    target: str
    pipeline: str
    last_seen: datetime = field(name="lastSeen")
    job_namespace: str = field(name="jobNamespace")
    job: str
    job_stopped: bool = field(name="jobStopped")


class StoppedEdges(Struct, kw_only=True):
    """Edges that are still current, although their pipeline has since completed a run without them."""

    changes: list[StoppedEdge]
    same_tables: dict[str, list[str]] = field(name="sameTables")
    next: str | None


class StoredRestriction(Struct, kw_only=True):
    assets: str
    groups: list[str]
    matched: int


class StoredRestrictions(Struct, kw_only=True):
    restrictions: list[StoredRestriction]


class TableChange(Struct, kw_only=True):
    kind: Literal["added", "dropped", "renamed", "retyped", "recomputed", "rows", "unknown"]
    column: str | None
    to: str | None


class Tag(Struct, kw_only=True):
    key: str
    value: str | None
    column: str | None


class TagNames(Struct, kw_only=True):
    tags: list[str]


class TagStop(Struct, kw_only=True):
    tag: str
    column: str | None


class TokenInfo(Struct, kw_only=True):
    id: str
    name: str
    scopes: list[Literal["ingest", "read", "edit", "admin"]]
    namespaces: list[str] | None
    datasets: list[str] | None
    groups: list[str]
    person: str | None
    created_at: datetime = field(name="createdAt")
    expires_at: datetime | None = field(name="expiresAt")
    revoked_at: datetime | None = field(name="revokedAt")


class TracedLink(Struct, kw_only=True):
    source: str
    target: str
    column: ColumnLineage


class TreeRun(Struct, kw_only=True):
    run: RunSummary
    depth: int
    more_children: bool = field(name="moreChildren")


class UnmappedNamespace(Struct, kw_only=True):
    namespace: str
    assets: int
    edges: int
    fix: str
    remedies: list[Remedy]
    same_tables_as: list[str] = field(name="sameTablesAs")


class Unpublished(Struct, kw_only=True):
    source: str
    target: str
    reason: Literal["notInCatalog", "notFound", "foreignEdge", "unknownColumns", "noPipeline", "refused"]
    message: str


class UnreadAsset(Struct, kw_only=True):
    fqn: str
    kind: Literal["table", "topic", "path", "dashboard"]
    last_written: datetime = field(name="lastWritten")
    last_read: datetime | None = field(name="lastRead")
    owners: list[str]
    blind_spots: list[BlindSpot] = field(name="blindSpots")


class UnreadAssets(Struct, kw_only=True):
    """Only reads that producers report are seen. An asset that was first written after `since` is not judged."""

    since: datetime
    assets: list[UnreadAsset]
    undecided: list[UnreadAsset]
    next: str | None


class UnreadSql(Struct, kw_only=True):
    pipeline: str
    job: str
    last_seen: datetime = field(name="lastSeen")
    reason: str


class UnreadSqlList(Struct, kw_only=True):
    """The jobs whose latest SQL Lineway could not wholly follow."""

    unread: list[UnreadSql]
    next: str | None


class UnresolvedDataset(Struct, kw_only=True):
    fqn: str
    namespace: str
    name: str
    reason: str
    fix: str
    remedies: list[Remedy]
    edges: int


class UntracedOutput(Struct, kw_only=True):
    column: str | None
    reason: str
    candidates: list[str]


class Upgrade(Struct, kw_only=True):
    stage: Literal["events", "addresses", "observations", "declarations", "corrections", "names"]
    percent: int
    failed: int


class UpstreamRun(Struct, kw_only=True):
    asset: str
    run: RunSummary | None


class UpstreamRuns(Struct, kw_only=True):
    inputs: list[UpstreamRun]


class Via(Struct, kw_only=True):
    asset: str
    column: str | None
    pipeline: str


class Watch(Struct, kw_only=True):
    id: int
    channel: str
    kind: str
    name: str
    made_by: str = field(name="madeBy")


class WholeLetter(Struct, kw_only=True):
    id: str
    failed_at: datetime = field(name="failedAt")
    stage: str
    reason: str
    origin: str
    bytes: int
    namespace: str | None
    job: str | None
    run_id: str | None = field(name="runId")
    event: str


class AffectedAsset(Struct, kw_only=True):
    fqn: str
    kind: Literal["table", "topic", "path", "dashboard"]
    depth: int
    certainty: Literal["affected", "may be affected"]
    via: str
    pipeline: str
    columns: list[AffectedColumn]
    other_columns: Literal["affected", "may be affected"] | None = field(name="otherColumns")
    owners: list[str]


class AssetColumns(Struct, kw_only=True):
    fqn: str
    columns: list[str]
    owners: list[str]
    blind_spots: list[BlindSpot] = field(name="blindSpots")


class AssetDetail(Struct, kw_only=True):
    fqn: str
    kind: Literal["table", "topic", "path", "dashboard"]
    service: str
    description: str | None
    owners: list[str]
    tags: list[Tag]
    type: str | None
    storage: str | None
    url: str | None
    columns: list[SchemaColumn]
    dropped: bool
    in_catalog: bool = field(name="inCatalog")
    first_seen: datetime | None = field(name="firstSeen")
    last_seen: datetime | None = field(name="lastSeen")
    addresses: list[Spelling]


class AssetRun(Struct, kw_only=True):
    run: RunSummary
    read: DatasetUse | None
    written: DatasetUse | None


class AssetRuns(Struct, kw_only=True):
    runs: list[AssetRun]
    next: str | None


class Cause(Struct, kw_only=True):
    asset: str
    state: str
    reason: str
    since: datetime
    job: str | None
    run: RunSummary | None
    path: list[str]


class ChangedTable(Struct, kw_only=True):
    name: str
    asset: str | None
    files: list[str]
    changes: list[TableChange]
    assets: list[AffectedAsset]
    jobs: list[AffectedJob]
    mended: list[str]


class Changes(Struct, kw_only=True):
    """Edges and column edges that appeared or were superseded."""

    changes: list[EdgeChange]
    next: str | None


class CurrentTrouble(Struct, kw_only=True):
    cause: Cause
    other_assets: int = field(name="otherAssets")


class CurrentTroubles(Struct, kw_only=True):
    troubles: list[CurrentTrouble]
    count: int
    complete: bool


class Diagnosis(Struct, kw_only=True):
    asset: str
    state: str
    last_write: datetime | None = field(name="lastWrite")
    period_seconds: float | None = field(name="periodSeconds")
    late_at: datetime | None = field(name="lateAt")
    causes: list[Cause]
    complete: bool


class EdgeDetail(Struct, kw_only=True):
    source: str
    target: str
    pipeline: str
    current: bool
    first_seen: datetime = field(name="firstSeen")
    last_seen: datetime = field(name="lastSeen")
    superseded_at: datetime | None = field(name="supersededAt")
    coverage: Literal["none", "values", "full"]
    columns: list[ColumnLineage] | None
    basis: Literal["assumed", "parsed", "reported", "declared", "manual"]
    job: str
    sql: str | None
    run: RunSummary | None
    untraced_columns: list[str] | None = field(name="untracedColumns")


class EdgeDetails(Struct, kw_only=True):
    edges: list[EdgeDetail]
    next: str | None


class Explanation(Struct, kw_only=True):
    steps: list[Step]
    asset: str | None
    seen: bool
    problem: str | None
    fix: str | None
    remedies: list[Remedy]


class FailedRun(Struct, kw_only=True):
    at: datetime
    run: RunSummary
    failed_step: RunSummary | None = field(name="failedStep")
    succeeded_since: bool = field(name="succeededSince")


class FailedRuns(Struct, kw_only=True):
    """Runs that failed, were aborted or ended with a failed step, newest first. A step of a listed run is left out."""

    changes: list[FailedRun]
    next: str | None


class Feed(Struct, kw_only=True):
    changes: list[FeedChange]
    position: int
    latest: int


class Finding(Struct, kw_only=True):
    reason: Literal[
        "exists",
        "stopped",
        "superseded",
        "suppressed",
        "indirect",
        "unconnected",
        "backwards",
        "namesake",
        "same pipeline",
        "failed",
        "never written",
        "never read",
        "other sources",
    ]
    text: str
    assets: list[str]
    run: RunSummary | None
    fix: list[list[str]]
    remedy: Remedy | None


class FirstEvent(Struct, kw_only=True):
    run: SentRun | None
    dead_letter: str | None = field(name="deadLetter")


class Graph(Struct, kw_only=True):
    nodes: list[GraphNode]
    edges: list[GraphEdge]
    trace: list[TracedLink]
    truncated: bool
    next: str | None


class HeldTag(Struct, kw_only=True):
    asset: str
    column: str | None
    inherited: bool
    sources: list[Literal["facet", "catalog", "rule", "person"]]
    depth: int
    via: Via | None
    tag: str


class Impact(Struct, kw_only=True):
    """A later page may repeat an asset or job that it reaches by another edge."""

    asset: str
    column: str | None
    assets: list[AffectedAsset]
    jobs: list[AffectedJob]
    masking: list[Masking]
    namesakes: list[str]
    truncated: bool
    next: str | None
    complete: bool
    blind_spots: list[BlindSpot] = field(name="blindSpots")
    removed_at: datetime | None = field(name="removedAt")


class JobDetail(Struct, kw_only=True):
    namespace: str
    name: str
    type: str | None
    engine: str | None
    last_seen: datetime = field(name="lastSeen")
    description: str | None
    owners: list[str]
    tags: list[Tag]
    source_code: str | None = field(name="sourceCode")
    url: str | None


class MeasuredRun(Struct, kw_only=True):
    run: RunSummary
    failed_step: RunSummary | None = field(name="failedStep")
    rows_written: int | None = field(name="rowsWritten")


class PipelineDetail(Struct, kw_only=True):
    fqn: str
    namespace: str
    name: str
    last_seen: datetime = field(name="lastSeen")
    last_run: RunSummary | None = field(name="lastRun")
    usual_gap_seconds: float | None = field(name="usualGapSeconds")
    silent: bool
    retired: bool
    description: str | None
    owners: list[str]
    tags: list[Tag]
    source_code: str | None = field(name="sourceCode")
    url: str | None
    jobs: list[JobDetail]
    inputs: list[str]
    outputs: list[str]
    truncated: bool


class PipelineSummary(Struct, kw_only=True):
    fqn: str
    namespace: str
    name: str
    last_seen: datetime = field(name="lastSeen")
    last_run: RunSummary | None = field(name="lastRun")
    usual_gap_seconds: float | None = field(name="usualGapSeconds")
    silent: bool
    retired: bool


class Pipelines(Struct, kw_only=True):
    pipelines: list[PipelineSummary]
    next: str | None


class Publishing(Struct, kw_only=True):
    configured: bool
    running: bool
    graph_position: int = field(name="graphPosition")
    pending: int
    published: int
    problem_counts: dict[str, int] = field(name="problemCounts")
    problems: list[Unpublished]
    url: str | UnsetType | None = UNSET
    position: int | UnsetType | None = UNSET
    finished_at: datetime | UnsetType | None = field(name="finishedAt", default=UNSET)
    outage: str | UnsetType | None = UNSET


class RunDetail(Struct, kw_only=True):
    namespace: str
    run_id: str = field(name="runId")
    job: str
    job_type: str | None = field(name="jobType")
    engine: str | None
    pipeline: str | None
    pipeline_namespace: str | None = field(name="pipelineNamespace")
    state: Literal["RUNNING", "COMPLETE", "ABORT", "FAIL"] | None
    child_failed: bool = field(name="childFailed")
    retried: bool
    started_at: datetime = field(name="startedAt")
    ended_at: datetime | None = field(name="endedAt")
    error: str | None
    has_children: bool = field(name="hasChildren")
    try_number: int | None = field(name="tryNumber")
    map_index: int | None = field(name="mapIndex")
    logical_start: datetime | None = field(name="logicalStart")
    logical_end: datetime | None = field(name="logicalEnd")
    external_query_id: str | None = field(name="externalQueryId")
    external_query_source: str | None = field(name="externalQuerySource")
    tags: list[Tag]
    tests: list[RunTest]
    dependencies: list[RunDependency]
    source_code: str | None = field(name="sourceCode")
    url: str | None
    sql: str | None
    error_message: str | None = field(name="errorMessage")
    stack_trace: str | None = field(name="stackTrace")
    failed_step: RunSummary | None = field(name="failedStep")
    inputs: list[DatasetUse]
    outputs: list[DatasetUse]
    ancestors: list[RunSummary]
    tree: list[TreeRun]


class SchemaHistory(Struct, kw_only=True):
    versions: list[SchemaVersion]
    next: str | None


class SqlCheck(Struct, kw_only=True):
    verdict: Literal["clear", "affected", "incomplete"]
    dialect: Literal[
        "athena",
        "bigquery",
        "databricks",
        "duckdb",
        "hive",
        "mysql",
        "oracle",
        "postgres",
        "redshift",
        "snowflake",
        "spark",
        "trino",
        "tsql",
        "generic",
    ]
    tables: list[ChangedTable]
    truncated: bool
    complete: bool
    blind_spots: list[BlindSpot] = field(name="blindSpots")


class SqlWrite(Struct, kw_only=True):
    table: str | None
    mode: Literal["replace", "append", "update", "rename", "drop"]
    sources: list[str]
    columns: list[str | None]
    edges: list[SqlEdge]
    untraced: list[UntracedOutput]


class Stale(Struct, kw_only=True):
    assets: list[StaleAsset]
    count: int


class Status(Struct, kw_only=True):
    pending: int
    oldest_pending_seconds: float = field(name="oldestPendingSeconds")
    lost: int
    problems: list[str]
    dead_letters: int = field(name="deadLetters")
    lag: Lag
    unresolved: int
    kafka: bool
    upgrade: Upgrade | None


class TaggedColumn(Struct, kw_only=True):
    asset: str
    column: str | None
    inherited: bool
    sources: list[Literal["facet", "catalog", "rule", "person"]]
    depth: int
    via: Via | None


class Trend(Struct, kw_only=True):
    runs: list[MeasuredRun]
    next: str | None


class Unresolved(Struct, kw_only=True):
    datasets: list[UnresolvedDataset]
    namespaces: list[UnmappedNamespace]
    truncated: bool


class UnusedColumns(Struct, kw_only=True):
    assets: list[AssetColumns]
    undecided: list[AssetColumns]
    next: str | None


class Why(Struct, kw_only=True):
    source: str
    target: str
    findings: list[Finding]
    edges: list[EdgeDetail]
    path: list[GraphEdge]


class AllChanges(Struct, kw_only=True):
    failed: list[FailedRun]
    schemas: list[SchemaChange]
    edges: list[DatedEdgeChange]
    stopped: list[StoppedEdge]


class AssetTags(Struct, kw_only=True):
    tags: list[HeldTag]
    stops: list[TagStop]


class SqlLineage(Struct, kw_only=True):
    dialect: Literal[
        "athena",
        "bigquery",
        "databricks",
        "duckdb",
        "hive",
        "mysql",
        "oracle",
        "postgres",
        "redshift",
        "snowflake",
        "spark",
        "trino",
        "tsql",
        "generic",
    ]
    tables: list[SqlTable]
    writes: list[SqlWrite]
    reads: list[SqlRead]
    problems: list[SqlProblem]


class Tagged(Struct, kw_only=True):
    """All but `columns` and `next` holds for this page and those before it."""

    tag: str
    columns: list[TaggedColumn]
    masked: list[TaggedColumn]
    stopped: list[TaggedColumn]
    untraced: list[TaggedColumn]
    complete: bool
    blind_spots: list[BlindSpot] = field(name="blindSpots")
    next: str | None
