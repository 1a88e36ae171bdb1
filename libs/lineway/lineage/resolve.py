"""From a batch of events to facts. Pure: no setting but the event type filter, and no database."""

from collections.abc import Collection, Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from msgspec import Raw

from lineway.lineage import archive
from lineway.lineage.datasets import Described, Mentions
from lineway.lineage.evidence import Failure, stamp
from lineway.lineage.facts import NOTHING, Facts, FactSet, RunFact, State
from lineway.lineage.memo import fingerprint
from lineway.lineage.profiles import read_measure
from lineway.lineage.statements import Setting, Statement, dataset_statement, statement_of
from lineway.naming.ids import run_key, storable
from lineway.naming.pipelines import RunRef, databricks_name
from lineway.openlineage import facets as shapes
from lineway.openlineage.events import NO_FACETS, Dataset, Event, Job, Run
from lineway.openlineage.facets import by_name, read

_MAX_FAILURE_LENGTH = 16_384
_STATES = {"COMPLETE": State.COMPLETE.value, "ABORT": State.ABORT.value, "FAIL": State.FAIL.value}
_RUNNING, _FAIL = State.RUNNING.value, State.FAIL.value


def resolve(events: Sequence[Event], event_types: Collection[str] = (), archived: bool = False) -> Facts:
    """`event_types`, unless empty, are the run events that count. `archived` events are not archived again."""
    batch = Batch()
    for event in events:
        if not event_types or event.type in event_types or event.envelope.run is None:
            batch.add(event)
    facts = batch.facts()
    if events and not archived:
        facts.chunks.append(archive.pack(events, filter(None, map(run_key_of, events))))
    return facts


def run_key_of(event: Event) -> bytes | None:
    run, job = event.envelope.run, event.envelope.job
    return _identify_run(job.namespace, run.run_id)[1] if run and job else None


@lru_cache(maxsize=2048)
def _identify_run(namespace: str, run_id: str | int) -> tuple[str, bytes]:
    text = storable(str(run_id))
    return text, run_key(storable(namespace), text)


class _RunFacets(NamedTuple):
    setting: Setting
    parent: RunRef | None
    parent_key: bytes | None
    failure: Failure | None


class Batch:
    def __init__(self) -> None:
        self._facts = FactSet()
        self._seen: dict[Statement, list[datetime]] = {}
        self._run_facets: dict[bytes, _RunFacets] = {}
        self._mentioned: dict[tuple[bytes, str, int | None, bool], datetime] = {}

    def add(self, event: Event) -> None:
        envelope = event.envelope
        if envelope.job and envelope.run:
            self._add_run_event(event, envelope.job, envelope.run)
        elif envelope.job:
            self.declare(statement_of(envelope, envelope.job, Setting()), event.time)
        elif envelope.dataset:
            described, statement = dataset_statement(envelope.dataset)
            if statement:
                self.declare(statement, event.time)
            elif described:
                self._include(described.mentions)
                for observation in described.observations:
                    self._facts.observe(observation, event.time, event.time)

    def declare(self, statement: Statement, time: datetime) -> None:
        """Lineage stated outside any run counts as a run that never completes, so it supersedes nothing."""
        self._add_run(statement, time, run_key("\0declared", str(statement.report)), None)

    def facts(self) -> Facts:
        for mentions in {mentions for statement in self._seen for mentions in statement.mentions}:
            self._include(mentions)
        for statement, times in self._seen.items():
            first, last = min(times), max(times)
            for observation in statement.observations:
                self._facts.observe(observation, first, last)
            if statement.query and statement.query.id != NOTHING:
                self._facts.queries[statement.query.id] = statement.query
        return self._facts.facts()

    def _add_run_event(self, event: Event, job: Job, run: Run) -> None:
        envelope, time = event.envelope, event.time
        mark = fingerprint(run.facets)
        if (facets := self._run_facets.get(mark)) is None:
            facets = self._run_facets[mark] = _read_run_facets(run.facets)
        setting, parent, parent_key, failure = facets
        statement = statement_of(envelope, job, setting)
        run_id, key = _identify_run(job.namespace, run.run_id)
        state = _STATES.get(event.type, _RUNNING)
        if parent_key == key:
            parent_key = None
        elif parent and parent_key:
            self._mention(parent, parent_key, statement.pipeline, state == _FAIL, time)
        self._add_run(
            statement,
            time,
            key,
            run_id,
            parent_key,
            state,
            stamp(time, failure) if failure else None,
            _measures(envelope.inputs, statement.inputs, "input_facets", time),
            _measures(envelope.outputs, statement.outputs, "output_facets", time),
        )

    def _add_run(
        self,
        statement: Statement,
        time: datetime,
        key: bytes,
        run_id: str | None,
        parent: bytes | None = None,
        state: int | None = None,
        failure: bytes | None = None,
        inputs_measured: bytes | None = None,
        outputs_measured: bytes | None = None,
    ) -> None:
        self._seen.setdefault(statement, []).append(time)
        run = RunFact(
            key,
            statement.namespace,
            run_id,
            [statement.report],
            listed_at=time,
            first_time=time,
            last_time=time,
            job=statement.job,
            parent=parent,
            pipeline_claim=statement.pipeline_claim,
            state=state,
            application=statement.application or None,
            query=stamp(time, statement.query.id) if statement.query else None,
            failure=failure,
            read=inputs_measured,
            written=outputs_measured,
        )
        self._facts.add_run(run)

    def _mention(self, parent: RunRef, key: bytes, pipeline: int | None, failed: bool, time: datetime) -> None:
        """Tells a Spark application, whose own events know neither, its pipeline and that an action failed."""
        mention = (key, parent.job_name, pipeline, failed)
        if mention not in self._mentioned or time < self._mentioned[mention]:
            self._mentioned[mention] = time
            run = RunFact(key, parent.namespace, parent.run_id, [], time, None)
            run.pipeline_claim, run.child_failed, run.mentioned_as = pipeline, failed or None, parent.job_name
            self._facts.add_run(run)

    def _include(self, mentions: Mentions) -> None:
        self._facts.addresses.update(mentions.addresses)
        for content in mentions.contents:
            self._facts.contents[content.id] = content


def _read_run_facets(raw: Raw) -> _RunFacets:
    facets = by_name(raw)
    parent, root = shapes.ancestors(facets)
    engine = read(facets, "processing_engine", shapes.Engine) or shapes.Engine()
    environment = read(facets, "environment-properties", shapes.Environment)
    setting = Setting(
        parent and RunRef(parent.namespace, parent.job_name, "parent"),
        root and RunRef(*root[:2], "parent" if parent and root.run_id in (None, parent.run_id) else "another"),
        databricks_name(environment.properties) if environment and environment.properties else None,
        engine.name,
        engine.version,
        "spark_applicationDetails" in facets,
    )
    failure = None
    if (error := read(facets, "errorMessage", shapes.ErrorMessage)) and (error.message or error.stack_trace):
        trace = error.stack_trace and error.stack_trace[:_MAX_FAILURE_LENGTH]
        failure = Failure((error.message or "")[:_MAX_FAILURE_LENGTH], trace)
    parent_key = _identify_run(parent.namespace, parent.run_id)[1] if parent and parent.run_id else None
    return _RunFacets(setting, parent, parent_key, failure)


def _measures(
    datasets: list[Dataset | None] | None, descriptions: list[Described | None], side: str, time: datetime
) -> bytes | None:
    measures = []
    for dataset, described in zip(datasets or (), descriptions, strict=True):
        if described and ((raw := getattr(dataset, side)) is not NO_FACETS or described.assertions):  # noqa: SIM102
            if measure := read_measure(described.as_input.table, by_name(raw), described.assertions):
                measures.append(measure)
    return stamp(time, measures) if measures else None
