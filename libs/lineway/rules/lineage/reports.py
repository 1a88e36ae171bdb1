"""Reads what an event says apart from its run id and time. Later events tend to repeat it, so it is remembered."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from msgspec import Raw

from lineway.rules.lineage.caveats import names_in_dynamic_sql, operation_of, unnamed_sources
from lineway.rules.lineage.datasets import (
    MAX_ADDRESSES,
    Habits,
    Mentions,
    ParsedDataset,
    TooManyAddressesError,
    parse_dataset,
)
from lineway.rules.lineage.evidence import Declaration, Label, Report, encode
from lineway.rules.lineage.facts import NOTHING, Content, Query, Sighting
from lineway.rules.lineage.flows import MAX_DATASET_PAIRS
from lineway.rules.lineage.gaps import GapKind
from lineway.rules.lineage.job_names import NO_STABLE_NAMES, JobClues, StableNames, name_job
from lineway.rules.lineage.memo import key_of, memo
from lineway.rules.lineage.names_in_text import names_in
from lineway.rules.lineage.profiles import profile_content, read_profile
from lineway.rules.lineage.run_notes import DatasetVersion, Note, Notes
from lineway.rules.lineage.sql_evidence import job_sql, step_report
from lineway.rules.lineage.temporary import with_drafts_marked
from lineway.rules.naming.ids import content_id, job_id, namespace_id, storable
from lineway.rules.naming.pipelines import PipelineCandidate, Rank, RunRef
from lineway.rules.openlineage import facets as shapes
from lineway.rules.openlineage.events import Dataset, Envelope, InvalidEventError, Job
from lineway.rules.openlineage.facets import Facets, by_name, read
from lineway.rules.producers import flink
from lineway.rules.producers.dbt import STATEMENT_JOB
from lineway.rules.producers.operations import Operation
from lineway.rules.producers.recognition import Producer, recognise

_JOB_PROFILE_FACETS = frozenset({"documentation", "ownership", "tags", "sourceCodeLocation", "dbt_node"})


class RunContext(NamedTuple):
    """Holds what a run's facets add to a report. It has no run id, so later runs share it."""

    parent: RunRef | None = None
    root: RunRef | None = None  # Its run id says only whether the root is the parent's run.
    stable_names: StableNames = NO_STABLE_NAMES
    engine_name: str | None = None
    engine_version: str | None = None
    has_application_details: bool = False
    model_tags: tuple[Label, ...] | None = None  # dbt gives a model's tags on its runs.
    extraction_error: tuple[str, ...] | None = None


@dataclass(slots=True, eq=False)
class ParsedReport:
    """Holds a report's id with all else that is stored for an event that gives this report."""

    namespace: str
    namespace_id: int
    job: int
    report: int
    pipeline: int | None
    pipeline_claim: int | None
    application: bool
    query: Query | None  # Its id is NOTHING if the facet was deleted.
    inputs: list[ParsedDataset | None]  # The datasets keep the event's order.
    outputs: list[ParsedDataset | None]
    mentions: list[Mentions]
    read: list[Sighting]
    written: list[Sighting]  # These include what the job says of itself.
    notes: Notes
    attempt_job: int  # Under one parent, the runs with this job are one attempt.
    streaming: bool = False
    batch: bool = False  # A later run of this job under the same parent is no retry.
    step: int | None = None  # See `sql_evidence.step_report`.


def parse_report(envelope: Envelope, job: Job, context: RunContext) -> ParsedReport:
    inputs, outputs = envelope.inputs or (), envelope.outputs or ()
    datasets = [each and (each.namespace, each.name, each.facets) for each in (*inputs, *outputs)]
    # Input facets differ from run to run, so only this much of them is in a report. It covers both facets' names.
    asserts = any(each and b"ssertions" in bytes(each.input_facets) for each in inputs)
    key = key_of(job, envelope.producer, context, len(inputs), datasets, asserts)
    parsed: ParsedReport | None = memo.get(key)
    if parsed is None:
        memo.trim()
        parsed = _read_report(envelope, job, context, asserts)
        size = parsed.mentions[0].size + 100 * len(datasets) + len(job.facets)
        memo.put(key, parsed, size)
    return parsed


def parse_dataset_event(dataset: Dataset) -> tuple[ParsedDataset | None, ParsedReport | None]:
    """A dataset event states lineage only if it has the `lineage` facet."""
    memo.trim()
    parsed_dataset = parse_dataset(dataset, "")
    if not parsed_dataset or not parsed_dataset.declaration:
        return parsed_dataset, None
    # Every edge needs a pipeline, so this one is named after the dataset that declares it.
    address = parsed_dataset.mentions.addresses[parsed_dataset.as_output.address]
    pipeline = PipelineCandidate(Rank.OWN_JOB, address.namespace, address.name)
    report = Report(
        *pipeline[1:], "", "", False, pipeline, [], [parsed_dataset.as_output], [parsed_dataset.declaration]
    )
    return parsed_dataset, wrap_report(report, Mentions(""), [], [parsed_dataset])


def wrap_report(
    report: Report,
    mentions: Mentions,
    inputs: list[ParsedDataset | None],
    outputs: list[ParsedDataset | None],
    query: Query | None = None,
) -> ParsedReport:
    body = encode(report)
    mentions.contents.append(Content(content_id(body), body))
    datasets = [each for each in (*inputs, *outputs) if each]
    used_up = {output.table for output in report.outputs if output.temporary}
    return ParsedReport(
        report.namespace,
        namespace_id(report.namespace),
        job := job_id(report.namespace, report.job_name),
        mentions.contents[-1].id,
        report.pipeline.id if report.pipeline else None,
        report.pipeline.strength if report.pipeline else None,
        report.spark and report.job_type == "APPLICATION",
        query,
        inputs,
        outputs,
        [mentions, *(each.mentions for each in datasets)],
        _sightings(inputs, used_up),
        _sightings(outputs, used_up),
        _versions(Note.VERSIONS_READ, inputs) + _versions(Note.VERSIONS_WRITTEN, outputs),
        job,
    )


def _versions(kind: Note, datasets: list[ParsedDataset | None]) -> Notes:
    versions = [DatasetVersion(each.as_input.table, each.version) for each in datasets if each and each.version]
    return ((kind, versions),) if versions else ()


def _sightings(datasets: list[ParsedDataset | None], used_up: set[int]) -> list[Sighting]:
    """A table that the run passes through is not listed, so it is no asset unless another run uses it."""
    return [
        sighting
        for each in datasets
        if each
        for sighting in each.sightings
        if sighting.location != NOTHING or sighting.subject not in used_up
    ]


def _read_report(envelope: Envelope, job: Job, context: RunContext, asserts: bool) -> ParsedReport:
    facets = by_name(job.facets)
    declared = read(facets, "jobType", shapes.JobType) or shapes.JobType()
    job_type, engine, producer = _runtime(envelope.producer, context, declared)
    mentions, spark, dbt = (
        Mentions(job.namespace, producer=producer),
        producer is Producer.SPARK,
        producer is Producer.DBT,
    )
    named: set[int] = set()
    inputs = _parse_datasets(envelope.inputs, job, named, Habits(producer=producer))
    written = None if dbt and job_type == "TEST" else envelope.outputs  # A test only reads.
    query = _query(facets)
    sql = query.text if query else ""
    operation = operation_of(producer, job.name, sql, bool(envelope.inputs)) if written else Operation.UNSTATED
    appends = spark or operation in (Operation.APPEND, Operation.CHANGE)
    outputs = _parse_datasets(written, job, named, Habits(dbt, appends, producer, context.model_tags))
    if len(inputs) * len(outputs) > MAX_DATASET_PAIRS:
        raise InvalidEventError(f"{len(inputs)} inputs and {len(outputs)} outputs make over {MAX_DATASET_PAIRS} pairs")
    own = RunRef(storable(job.namespace), storable(job.name), None)
    declarations = _declarations(job, read(facets, "lineage", shapes.Lineage, salvage=True), mentions, envelope)
    _count_addresses(named, mentions)
    bare_application = spark and job_type == "APPLICATION" and not any((*context[:2], inputs, outputs, declarations))
    target = min((each.mentions.addresses[each.as_output.address].name for each in outputs if each), default=None)
    job_name, pipeline = name_job(
        JobClues(own, job_type, producer, context.parent, context.root, context.stable_names, target, any(inputs))
    )
    given, normal = job_sql(query, facets, mentions, inputs, outputs) if query and sql else (None, "")
    report = Report(
        own.namespace,
        job_name,
        job_type,
        engine,
        spark,
        None if bare_application else pipeline,
        sorted({each.as_input for each in inputs if each}),
        with_drafts_marked([each.as_output for each in outputs if each]),
        declarations,
        producer,
        tuple(sorted({consumer for each in (*inputs, *outputs) if each for consumer in each.consumers})),
        operation,
        tuple(sorted({(each.as_input.table, each.columns_read) for each in inputs if each and each.columns_read})),
        unnamed_sources(envelope.inputs or ()),
        None if context.extraction_error is None else tuple(sorted({*context.extraction_error, *names_in(sql)})),
        None if dbt and job_type == STATEMENT_JOB else given,
        names_in_dynamic_sql(sql, normal),
        tuple(sorted({(each.as_input.table, each.fetched) for each in inputs if each and each.fetched is not None})),
        _omission(producer, envelope, inputs, outputs),
        asserts or any(each.assertions for each in inputs if each),
    )
    parsed = wrap_report(report, mentions, inputs, outputs, query)
    if given and dbt and job_type == STATEMENT_JOB:
        parsed.step = step_report(given, normal, job.name, mentions)
    parsed.streaming = (declared.processing_type or "").upper() in ("STREAMING", "SERVICE")
    parsed.batch = parsed.streaming or (spark and job_type != "APPLICATION")
    if spark and job_name != own.job_name:  # Only some of a run's events name its notebook, but all name its session.
        parsed.attempt_job = job_id(own.namespace, own.job_name)
    parsed.written += [sighting for each in (*inputs, *outputs) if each for sighting in each.dashboards]
    described = context.model_tags is not None or not _JOB_PROFILE_FACETS.isdisjoint(facets)
    if described and (profile := profile_content(read_profile(facets, model_tags=context.model_tags))):
        mentions.contents.append(profile)
        parsed.written.append(Sighting(parsed.job, NOTHING, profile.id))
    return parsed


def _omission(
    producer: Producer, envelope: Envelope, inputs: list[ParsedDataset | None], outputs: list[ParsedDataset | None]
) -> GapKind | None:
    if producer is Producer.FLINK and flink.may_look_up([*(envelope.inputs or ()), *(envelope.outputs or ())]):
        return GapKind.LOOKUP_JOIN
    reads_database = any(each and each.fetched for each in inputs)
    if reads_database and any(each and each.drops_reads for each in (*inputs, *outputs)):
        return GapKind.DROPPED_READ
    return None


def _parse_datasets(
    datasets: Iterable[Dataset | None] | None, job: Job, named: set[int], habits: Habits
) -> list[ParsedDataset | None]:
    found = []
    for given in datasets or ():
        dataset = flink.within_job(given, job) if given and habits.producer is Producer.FLINK else given
        found.append(parsed := parse_dataset(dataset, job.namespace, habits) if dataset else None)
        if parsed:
            _count_addresses(named, parsed.mentions)
    return found


def _count_addresses(named: set[int], mentions: Mentions) -> None:
    """Adds to `named`, which holds the addresses that the event has named so far."""
    named.update(mentions.addresses)
    if len(named) > MAX_ADDRESSES:
        raise TooManyAddressesError


def _runtime(url: Raw, context: RunContext, declared: shapes.JobType) -> tuple[str, str, Producer]:
    """Returns the job's type, its engine, and the producer that sent the event."""
    name = declared.integration or context.engine_name or ""
    producer = recognise(bytes(url).decode(), declared.integration, context.engine_name)
    job_type = declared.job_type or ("APPLICATION" if context.has_application_details else "")
    label = " ".join(filter(None, (context.engine_name or name.lower(), context.engine_version)))
    return storable(job_type.upper()), storable(label), producer


def _query(job_facets: Facets) -> Query | None:
    sql = read(job_facets, "sql", shapes.Sql)
    if sql and sql.deleted:
        return Query(NOTHING, "")
    return Query(content_id(sql.query.encode()), storable(sql.query)) if sql and sql.query else None


def _declarations(
    job: Job, lineage: shapes.Lineage | None, mentions: Mentions, envelope: Envelope
) -> list[Declaration] | None:
    if lineage is None or lineage.deleted or lineage.entries is None:
        return None

    def is_this_job(named: shapes.Named | None) -> bool:
        if named is None or named.type != "JOB":
            return False
        return named.namespace in (None, job.namespace) and named.name in (None, job.name)

    entries = [entry for entry in lineage.entries if entry]
    read_by_job = [source for entry in entries if is_this_job(entry) for source in entry.inputs or ()]
    schemas = {
        (each.namespace, each.name): read_profile(by_name(each.facets)).columns
        for each in envelope.outputs or ()
        if each
    }
    declarations, pairs = [], 0
    for entry in entries:
        if (target := mentions.locate(entry)) is not None:
            if entry.inputs and any(map(is_this_job, entry.inputs)):
                entry.inputs += read_by_job
            if (pairs := pairs + len(entry.inputs or ())) > MAX_DATASET_PAIRS:
                raise InvalidEventError(f"The lineage facet makes over {MAX_DATASET_PAIRS} pairs of datasets")
            declarations.append(
                mentions.declaration(target, entry, schemas.get((entry.namespace or "", entry.name or "")))
            )
    return declarations
