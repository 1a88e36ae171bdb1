"""From a batch of events to facts. Pure: no setting but the event type filter, and no database."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime

from lineway.lineage import archive
from lineway.lineage.datasets import Described, Mentions, describe
from lineway.lineage.evidence import Declaration, Failure, Measure, Report, encode, stamp
from lineway.lineage.facts import NOTHING, Content, Facts, FactSet, Query, RunFact, State
from lineway.lineage.profiles import profile_content, read_measure, read_profile
from lineway.naming.ids import content_id, job_id, run_key, storable
from lineway.naming.pipelines import PipelineClaim, Rank, RunRef, claim_pipeline
from lineway.openlineage import facets as shapes
from lineway.openlineage.events import NO_FACETS, Dataset, Event, InvalidEventError, Job
from lineway.openlineage.facets import Facets, by_name, read

MAX_DATASET_PAIRS = 250_000
_MAX_FAILURE_LENGTH = 16_384
_STATES = {"COMPLETE": State.COMPLETE.value, "ABORT": State.ABORT.value, "FAIL": State.FAIL.value}
_JOB_PROFILE_FACETS = frozenset({"documentation", "ownership", "tags"})


def resolve(events: Sequence[Event], event_types: Collection[str] = (), archived: bool = False) -> Facts:
    """`event_types`, unless empty, are the run events that count. `archived` events are not archived again."""
    batch = _Batch()
    for event in events:
        if not event_types or event.type in event_types or event.envelope.run is None:
            batch.add(event)
    if events and not archived:
        chunk = archive.pack(events, filter(None, map(run_key_of, events)))
        batch.facts.chunks[chunk.id] = chunk
    return batch.facts.facts()


def run_key_of(event: Event) -> bytes | None:
    run, job = event.envelope.run, event.envelope.job
    return run_key(storable(job.namespace), storable(str(run.run_id))) if run and job else None


def report_content(report: Report) -> Content:
    body = encode(report)
    return Content(content_id(body), body)


def declared_run(report: Report, report_id: int, time: datetime) -> RunFact:
    """Lineage stated outside any run counts as a run that never completes, so it supersedes nothing."""
    return RunFact(
        run_key("\0declared", str(report_id)),
        report.namespace,
        None,
        [report_id],
        time,
        time,
        time,
        job_id(report.namespace, report.job_name),
        pipeline_claim=report.pipeline.strength if report.pipeline else None,
    )


class _Batch:
    def __init__(self) -> None:
        self.facts = FactSet()
        self._included: set[Mentions] = set()

    def add(self, event: Event) -> None:
        envelope = event.envelope
        if envelope.job:
            self._add_job_event(event, envelope.job)
        elif envelope.dataset:
            self._add_dataset_event(event, envelope.dataset)

    def _add_dataset_event(self, event: Event, dataset: Dataset) -> None:
        for _, described in self._datasets([dataset], "", event.time):
            if described.declaration:
                # Every edge has a pipeline: this one is named after the dataset that declares it.
                address = described.mentions.addresses[described.as_output.address]
                names = (address.namespace, address.name)
                pipeline = PipelineClaim(Rank.OWN_JOB, *names)
                report = Report(*names, "", "", False, pipeline, [], [described.as_output], [described.declaration])
                self.facts.add_run(declared_run(report, self._store(report_content(report)), event.time))

    def _add_job_event(self, event: Event, job: Job) -> None:
        envelope, time = event.envelope, event.time
        run_facets, job_facets = by_name(envelope.run.facets) if envelope.run else {}, by_name(job.facets)
        inputs = self._datasets(envelope.inputs, job.namespace, time)
        outputs = self._datasets(envelope.outputs, job.namespace, time)
        if len(inputs) * len(outputs) > MAX_DATASET_PAIRS:
            raise InvalidEventError(
                f"{len(inputs)} inputs and {len(outputs)} outputs make over {MAX_DATASET_PAIRS} pairs"
            )

        run_id = storable(str(envelope.run.run_id)) if envelope.run else None
        own = RunRef(storable(job.namespace), storable(job.name), run_id)
        parent, root = shapes.ancestors(run_facets)
        job_type, engine, spark = _runtime(event, run_facets, job_facets)
        application = spark and job_type == "APPLICATION"
        declarations = self._declarations(job, read(job_facets, "lineage", shapes.Lineage))
        pipeline = None
        if not application or parent or root or inputs or outputs or declarations:
            environment = read(run_facets, "environment-properties", shapes.Environment)
            pipeline = claim_pipeline(own, parent, root, (environment and environment.properties) or {})
        report = Report(
            own.namespace,
            own.job_name,
            job_type,
            engine,
            spark,
            pipeline,
            sorted({described.as_input for _, described in inputs}),
            [described.as_output for _, described in outputs],
            declarations,
        )
        report_id = self._store(report_content(report))
        own_job = job_id(own.namespace, own.job_name)
        if not _JOB_PROFILE_FACETS.isdisjoint(job_facets) and (profile := profile_content(read_profile(job_facets))):
            self.facts.observe((own_job, NOTHING, self._store(profile)), time, time)
        query = self._query(job_facets, time)
        if run_id is None:
            self.facts.add_run(declared_run(report, report_id, time)._replace(query=query))
            return

        key, state = run_key(own.namespace, run_id), _STATES.get(event.type, State.RUNNING.value)
        parent_key = run_key(parent.namespace, parent.run_id) if parent and parent.run_id else None
        if parent and parent_key and parent_key != key:
            # Tells a Spark application, whose own events know neither, its pipeline and that an action failed.
            self.facts.add_run(
                RunFact(
                    parent_key,
                    parent.namespace,
                    parent.run_id,
                    [],
                    time,
                    None,
                    pipeline_claim=pipeline.id if pipeline else None,
                    child_failed=state == State.FAIL or None,
                    mentioned_as=parent.job_name,
                )
            )
        self.facts.add_run(
            RunFact(
                key,
                own.namespace,
                run_id,
                [report_id],
                time,
                time,
                time,
                own_job,
                parent_key if parent_key != key else None,
                pipeline.strength if pipeline else None,
                state,
                application or None,
                None,
                None,
                query,
                _failure(run_facets, time),
                _measures(inputs, "input_facets", time),
                _measures(outputs, "output_facets", time),
            )
        )

    def _datasets(
        self, datasets: Iterable[Dataset | None] | None, job_namespace: str, time: datetime
    ) -> list[tuple[Dataset, Described]]:
        found = []
        for dataset in datasets or ():
            if dataset and (described := describe(dataset, job_namespace)):
                self._include(described.mentions)
                for observation in described.observations:
                    self.facts.observe(observation, time, time)
                found.append((dataset, described))
        return found

    def _declarations(self, job: Job, lineage: shapes.Lineage | None) -> list[Declaration] | None:
        if lineage is None or lineage.deleted or lineage.entries is None:
            return None

        def is_this_job(named: shapes.Named | None) -> bool:
            return named is not None and named.type == "JOB" and named.name in (None, job.name)

        mentions = Mentions(job.namespace)
        entries = [entry for entry in lineage.entries if entry]
        read_by_job = [source for entry in entries if is_this_job(entry) for source in entry.inputs or ()]
        declarations = []
        for entry in entries:
            if (target := mentions.locate(entry)) is not None:
                if entry.inputs and any(map(is_this_job, entry.inputs)):
                    entry.inputs += read_by_job
                declarations.append(mentions.declaration(target, entry))
        self._include(mentions)
        return declarations

    def _query(self, job_facets: Facets, time: datetime) -> bytes | None:
        sql = read(job_facets, "sql", shapes.Sql)
        if sql and sql.deleted:
            return stamp(time, NOTHING)
        if not sql or not sql.query:
            return None
        query_id = content_id(sql.query.encode())
        if query_id not in self.facts.queries:
            self.facts.queries[query_id] = Query(query_id, storable(sql.query))
        return stamp(time, query_id)

    def _include(self, mentions: Mentions) -> None:
        if mentions not in self._included:
            self._included.add(mentions)
            self.facts.addresses.update(mentions.addresses)
            for content in mentions.contents:
                self._store(content)

    def _store(self, content: Content) -> int:
        self.facts.contents[content.id] = content
        return content.id


def _runtime(event: Event, run_facets: Facets, job_facets: Facets) -> tuple[str, str, bool]:
    """The job's type, its engine, and whether Spark's listener sent the event."""
    declared = read(job_facets, "jobType", shapes.JobType) or shapes.JobType()
    engine = read(run_facets, "processing_engine", shapes.Engine) or shapes.Engine()
    name = declared.integration or engine.name or ""
    spark = name.upper() == "SPARK" or (not name and b"integration/spark" in bytes(event.envelope.producer))
    job_type = declared.job_type or ("APPLICATION" if "spark_applicationDetails" in run_facets else "")
    label = " ".join(filter(None, (engine.name or name.lower(), engine.version)))
    return storable(job_type.upper()), storable(label), spark


def _failure(run_facets: Facets, time: datetime) -> bytes | None:
    error = read(run_facets, "errorMessage", shapes.ErrorMessage)
    if not error or not (error.message or error.stack_trace):
        return None
    trace = error.stack_trace and error.stack_trace[:_MAX_FAILURE_LENGTH]
    return stamp(time, Failure((error.message or "")[:_MAX_FAILURE_LENGTH], trace))


def _measures(datasets: list[tuple[Dataset, Described]], side: str, time: datetime) -> bytes | None:
    measures: list[Measure] = []
    for dataset, described in datasets:
        raw = getattr(dataset, side)
        if (raw is not NO_FACETS or described.assertions) and (
            measure := read_measure(described.as_input.table, by_name(raw), described.assertions)
        ):
            measures.append(measure)
    return stamp(time, measures) if measures else None
