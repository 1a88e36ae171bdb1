"""What the reads of runs and pipelines return."""

from datetime import datetime
from typing import Annotated, Any, Literal

from lineway.query.replies import GraphEdge, Next, Reply, Tag, note

RunState = Literal["RUNNING", "COMPLETE", "ABORT", "FAIL"]
SourceCode = Annotated[str | None, note("Where its source code is, as its producer gave that.")]
SourceUrl = Annotated[str | None, note("The same as `sourceCode`, if that is an http or https link.")]


class RunSummary(Reply):
    namespace: str
    run_id: str
    job: str
    job_type: str | None
    engine: str | None
    pipeline: str | None
    pipeline_namespace: Annotated[str | None, note("It tells apart two pipelines that have one FQN.")]
    state: Annotated[RunState | None, note("Null for a run that only its children have mentioned.")]
    child_failed: Annotated[bool, note("One of its steps has failed, and has not succeeded on a retry.")]
    retried: Annotated[bool, note("It or one of its steps failed, but a later try succeeded.")]
    started_at: datetime
    ended_at: datetime | None
    error: Annotated[str | None, note("The start of the message.")]
    has_children: bool
    try_number: Annotated[int | None, note("Which try of an Airflow task it is, from 1.")]
    map_index: Annotated[int | None, note("Which of a mapped Airflow task's instances it is, from 0.")]


FailedStep = Annotated[RunSummary | None, note("The step that is to blame, if one failed and no retry made up for it.")]


class Runs(Reply):
    runs: list[RunSummary]
    next: Next


class Check(Reply):
    """A data-quality assertion."""

    name: str
    success: bool | None
    column: str | None


class DatasetUse(Reply):
    fqn: str
    rows: int | None
    bytes: int | None
    version: Annotated[str | None, note("The dataset's version, such as an Iceberg snapshot, as the run reported it.")]
    assertions: list[Check]


class AssetRun(Reply):
    run: RunSummary
    read: DatasetUse | None
    written: DatasetUse | None


class AssetRuns(Reply):
    runs: list[AssetRun]
    next: Next


class TreeRun(Reply):
    run: RunSummary
    depth: int
    more_children: Annotated[bool, note("Some are left out: `/run/children` lists all.")]


class RunTest(Reply):
    name: str
    status: str | None
    severity: str | None


class RunDependency(Reply):
    """A job or run that this run waited for, or that waits for it."""

    direction: Literal["upstream", "downstream"]
    namespace: str
    job: str
    run_id: str | None


class RunDetail(RunSummary):
    logical_start: Annotated[datetime | None, note("The start of the period that the run was scheduled for.")]
    logical_end: datetime | None
    external_query_id: Annotated[str | None, note("The id of its query in `externalQuerySource`.")]
    external_query_source: str | None
    tags: list[Tag]
    tests: list[RunTest]
    dependencies: list[RunDependency]
    source_code: SourceCode
    url: SourceUrl
    sql: str | None
    error_message: str | None
    stack_trace: str | None
    failed_step: FailedStep
    inputs: list[DatasetUse]
    outputs: list[DatasetUse]
    ancestors: Annotated[list[RunSummary], note("From the root down to its parent, or to the run that triggered it.")]
    tree: Annotated[list[TreeRun], note("This run at depth 0, then each descendant after its parent.")]


class RunDeadLetters(Reply):
    ids: Annotated[list[str], note("Up to 100 dead letters that hold an event of the run. An admin can read them.")]


class RawEvents(Reply):
    events: list[Any]
    next: Next


class EdgeDetail(GraphEdge):
    job: str
    sql: str | None
    run: Annotated[RunSummary | None, note("The last run that reported the edge, if one is still kept.")]
    untraced_columns: Annotated[
        list[str] | None, note("The target's columns that are not traced, or null if its columns are not all known.")
    ]


class EdgeDetails(Reply):
    edges: Annotated[list[EdgeDetail], note("One for each pipeline, past ones too.")]
    next: Next


class PipelineSummary(Reply):
    fqn: str
    namespace: str
    name: str
    last_seen: datetime
    last_run: RunSummary | None
    usual_gap_seconds: Annotated[
        float | None, note("The median gap between its recent runs; null with fewer than four.")
    ]
    silent: Annotated[bool, note("It has sent no event for much longer than is usual for it.")]
    retired: bool


class Pipelines(Reply):
    pipelines: list[PipelineSummary]
    next: Next


class JobDetail(Reply):
    namespace: str
    name: str
    type: str | None
    engine: str | None
    last_seen: datetime
    description: str | None
    owners: list[str]
    tags: list[Tag]
    source_code: SourceCode
    url: SourceUrl


class PipelineDetail(PipelineSummary):
    description: str | None
    owners: list[str]
    tags: list[Tag]
    source_code: SourceCode
    url: SourceUrl
    jobs: list[JobDetail]
    inputs: list[str]
    outputs: list[str]
    truncated: Annotated[bool, note("It has over 1,000 jobs, inputs or outputs; `/graph` pages through its edges.")]
