"""Turns a batch of events into facts. This needs no database, and no setting but the event type filter."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from operator import attrgetter

from msgspec import Raw, Struct

from lineway.rules.lineage import archive
from lineway.rules.lineage.caveats import extraction_error
from lineway.rules.lineage.datasets import Mentions, ParsedDataset
from lineway.rules.lineage.evidence import Failure, Measure, stamp
from lineway.rules.lineage.facts import (
    NEVER_RETRIED,
    NOTHING,
    Facts,
    FactSet,
    Observer,
    Role,
    RunFact,
    State,
    trusted_until,
)
from lineway.rules.lineage.job_names import read_stable_names
from lineway.rules.lineage.memo import key_of
from lineway.rules.lineage.profiles import labels, read_measure
from lineway.rules.lineage.reports import ParsedReport, RunContext, parse_dataset_event, parse_report
from lineway.rules.lineage.run_notes import Notes, read_notes, run_tags, stamped
from lineway.rules.naming.ids import run_key, storable
from lineway.rules.naming.pipelines import RunRef, as_childs_claim, is_own_dag
from lineway.rules.openlineage import facets as shapes
from lineway.rules.openlineage.events import NO_FACETS, Dataset, Event, Job, Run
from lineway.rules.openlineage.facets import by_name, read
from lineway.rules.producers import dbt
from lineway.rules.producers.airflow_runs import AirflowRun, read_airflow_run

_MAX_FAILURE_LENGTH = 16_384
_STATES = {"COMPLETE": State.COMPLETE.value, "ABORT": State.ABORT.value, "FAIL": State.FAIL.value}
_RUNNING, _ABORT, _FAIL = State.RUNNING.value, State.ABORT.value, State.FAIL.value
_READER, _WRITER = Role.READER.value, Role.WRITER.value
_EMPTY_FACETS = len(NO_FACETS)  # Facets this short are `null` or `{}`.
_input_facets, _output_facets = attrgetter("input_facets"), attrgetter("output_facets")
_Sent = tuple[ParsedReport, int, bool]  # This is a report, the token that sent it, and whether it is dated ahead.


def resolve(events: Sequence[Event], event_types: Collection[str] = (), archived: bool = False) -> Facts:
    """`event_types`, unless empty, are the run events that count. `archived` events are not archived again."""
    batch, uncounted = FactBuilder(), set()
    for event in events:
        if not event_types or event.type in event_types or event.envelope.run is None:
            batch.add(event)
        else:
            uncounted.add(run_key_of(event))
    facts = batch.facts()
    if events and not archived:
        facts.chunks.append(archive.pack(events, filter(None, batch.run_keys | uncounted)))
    return facts


def run_key_of(event: Event) -> bytes | None:
    run, job = event.envelope.run, event.envelope.job
    return _identify_run(job.namespace, run.run_id)[1] if run and job else None


@lru_cache(maxsize=2048)
def _identify_run(namespace: str, run_id: str | int) -> tuple[str, bytes]:
    text = storable(str(run_id))
    return text, run_key(storable(namespace), text)


@dataclass(slots=True, eq=False)
class RunFacets:
    context: RunContext
    parent: RunRef | None
    parent_key: bytes | None
    failure: Failure | None
    notes: Notes
    airflow: AirflowRun | None


class _Span(Struct, gc=False):
    """Sums up those events of one run that differ only in time, type and statistics."""

    first: datetime
    last: datetime
    state: int
    read: bytes = b""
    written: bytes = b""
    failed_at: datetime | None = None
    streaming_at: datetime | None = None
    ended_as: int | None = None


class FactBuilder:
    def __init__(self) -> None:
        self._facts = FactSet()
        self._run_facets: dict[bytes, RunFacets] = {}
        self._spans: dict[tuple[_Sent, str | int, RunFacets], _Span] = {}
        self._seen: dict[_Sent, tuple[datetime, datetime]] = {}
        self._trusted_until = trusted_until()
        self.run_keys: set[bytes] = set()  # `facts` fills this with the keys of the runs that sent events.

    def add(self, event: Event) -> None:
        envelope = event.envelope
        if envelope.job and envelope.run:
            self._add_run_event(event, envelope.job, envelope.run)
        elif envelope.job:
            self.declare(parse_report(envelope, envelope.job, RunContext()), event.time, event.token)
        elif envelope.dataset:
            parsed_dataset, parsed = parse_dataset_event(envelope.dataset)
            if parsed:
                self.declare(parsed, event.time, event.token)
            elif parsed_dataset:
                self._include(parsed_dataset.mentions)
                sender = Observer(_WRITER, token=event.token, ahead=event.time > self._trusted_until)
                self._facts.observe(parsed_dataset.sightings, sender, event.time, event.time)

    def declare(self, parsed: ParsedReport, time: datetime, token: int = NOTHING) -> None:
        """Lineage stated outside any run counts as a run that never completes, so it supersedes nothing."""
        sent = (parsed, token, time > self._trusted_until)
        self._facts.add_run(self._run(sent, run_key("\0declared", str(parsed.report)), None, time, time))

    def facts(self) -> Facts:
        for (sent, run_id, facets), span in self._spans.items():
            self._add_span(sent, run_id, facets, span)
        for mentions in {mentions for parsed, _, _ in self._seen for mentions in parsed.mentions}:
            self._include(mentions)
        for (parsed, token, ahead), (first, last) in self._seen.items():
            for role, sightings in ((_READER, parsed.read), (_WRITER, parsed.written)):
                if sightings:
                    self._facts.observe(
                        sightings, Observer(role, parsed.namespace_id, parsed.job, token, ahead), first, last
                    )
            if parsed.query and parsed.query.id != NOTHING:
                self._facts.queries[parsed.query.id] = parsed.query
        return self._facts.facts()

    def _add_run_event(self, event: Event, job: Job, run: Run) -> None:
        _, envelope, time, event_type, token = event
        mark = key_of(run.facets)
        if (facets := self._run_facets.get(mark)) is None:
            facets = self._run_facets[mark] = read_run_facets(run.facets)
        parsed, state = parse_report(envelope, job, facets.context), _STATES.get(event_type, _RUNNING)
        key = ((parsed, token, time > self._trusted_until), run.run_id, facets)
        if (span := self._spans.get(key)) is None:
            span = self._spans[key] = _Span(time, time, state)
        elif time > span.last:
            span.last = time
        elif time < span.first:
            span.first = time
        if state > span.state:
            span.state = state
        if state == _FAIL:
            span.failed_at = max(time, span.failed_at or time)
        elif state != _RUNNING:
            span.ended_as = _ABORT if span.ended_as == _ABORT else state
        elif parsed.streaming and event_type == "RUNNING" and time <= self._trusted_until:
            span.streaming_at = max(time, span.streaming_at or time)
        if envelope.inputs and (measured := _measures(envelope.inputs, parsed.inputs, _input_facets)):
            span.read = max(span.read, stamp(time, measured))
        if envelope.outputs and (measured := _measures(envelope.outputs, parsed.outputs, _output_facets)):
            span.written = max(span.written, stamp(time, measured))

    def _add_span(self, sent: _Sent, given_id: str | int, facets: RunFacets, span: _Span) -> None:
        parsed = sent[0]
        run_id, key = _identify_run(parsed.namespace, given_id)
        self.run_keys.add(key)
        run = self._run(sent, key, run_id, span.first, span.last)
        run.state, run.read, run.written = span.state, span.read or None, span.written or None
        if facets.notes or parsed.notes:
            run.notes = stamped(facets.notes + parsed.notes, span.last)
        if facets.failure:
            run.failure = stamp(span.last, facets.failure)
        run.failed_at, run.streaming_at, run.ended_as = span.failed_at, span.streaming_at, span.ended_as
        if airflow := facets.airflow:
            run.try_number, run.map_index = airflow.try_number, airflow.map_index
            run.child_failed = airflow.task_failed or None
        if parsed.batch:
            run.try_number = NEVER_RETRIED
        if (parent := facets.parent) and facets.parent_key and facets.parent_key != key:
            mention = RunFact(facets.parent_key, parent.namespace, parent.run_id, [], span.first, None, run.tokens)
            mention.mentioned_as = parent.job_name
            if is_own_dag(claim := parsed.pipeline_claim):
                run.triggered_by = mention.key
            elif claim is not None:
                # A Spark application's own events name neither its pipeline nor a failed action, so its actions do.
                run.parent, mention.child_failed = mention.key, span.state == _FAIL or None
                mention.pipeline_claim, mention.children_pipeline = as_childs_claim(claim), parsed.pipeline
                if parsed.step:
                    run.reports, mention.reports = sorted((parsed.report, parsed.step)), [parsed.step]
            self._facts.add_run(mention)
        self._facts.add_run(run)

    def _run(self, sent: _Sent, key: bytes, run_id: str | None, first: datetime, last: datetime) -> RunFact:
        parsed, token, _ = sent
        seen = self._seen.get(sent)
        self._seen[sent] = (min(first, seen[0]), max(last, seen[1])) if seen else (first, last)
        return RunFact(
            key,
            parsed.namespace,
            run_id,
            [parsed.report],
            listed_at=first,
            first_time=first,
            tokens=(token,),
            last_time=last,
            job=parsed.attempt_job,
            pipeline_claim=parsed.pipeline_claim,
            application=parsed.application or None,
            query=stamp(last, parsed.query.id) if parsed.query else None,
        )

    def _include(self, mentions: Mentions) -> None:
        self._facts.addresses.update(mentions.addresses)
        for content in mentions.contents:
            self._facts.contents[content.id] = content


def read_run_facets(raw: Raw) -> RunFacets:
    facets = by_name(raw)
    parent, root = shapes.ancestors(facets)
    engine = read(facets, "processing_engine", shapes.Engine) or shapes.Engine()
    tagged = read(facets, "tags", shapes.Tags)
    given = [tag for tag in tagged.tags or () if tag] if tagged else []
    tags = run_tags(given) if given else []
    model_tags = labels(tag for tag in given if dbt.is_node_tag(tag)) if tags else []
    context = RunContext(
        parent and RunRef(parent.namespace, parent.job_name, "parent"),
        root and RunRef(*root[:2], "parent" if parent and root.run_id in (None, parent.run_id) else "another"),
        read_stable_names(facets),
        engine.name,
        engine.version,
        "spark_applicationDetails" in facets,
        tuple(model_tags) if model_tags or "dbt_run" in facets else None,
        extraction_error(facets),
    )
    failure = None
    # Spark's listener gives the same fields under a name of its own.
    error = read(facets, "errorMessage", shapes.ErrorMessage) or read(facets, "spark.exception", shapes.ErrorMessage)
    if error and (error.message or error.stack_trace):
        trace = error.stack_trace and error.stack_trace[:_MAX_FAILURE_LENGTH]
        failure = Failure((error.message or "")[:_MAX_FAILURE_LENGTH], trace)
    parent_key = _identify_run(parent.namespace, parent.run_id)[1] if parent and parent.run_id else None
    return RunFacets(context, parent, parent_key, failure, read_notes(facets, tags), read_airflow_run(facets))


def _measures(
    datasets: Sequence[Dataset | None], parsed_datasets: list[ParsedDataset | None], facets_of: Callable[[Dataset], Raw]
) -> list[Measure]:
    return [
        measure
        for dataset, parsed_dataset in zip(datasets, parsed_datasets)  # noqa: B905
        if dataset and parsed_dataset and not parsed_dataset.only_read
        if (len(raw := facets_of(dataset)) > _EMPTY_FACETS or parsed_dataset.assertions)
        if (measure := read_measure(parsed_dataset.as_input.table, by_name(raw), parsed_dataset.assertions))
    ]
