"""Stores the definitions of views as evidence. Each view is a job, and each listing of it a run that completed."""

from collections.abc import Collection, Mapping
from datetime import datetime

from lineway.rules.catalog_entries import ViewDefinition
from lineway.rules.lineage.evidence import JobSql, Output, Report, encode, stamp
from lineway.rules.lineage.facts import Content, FactSet, Query, RunFact, State
from lineway.rules.naming.addresses import Address
from lineway.rules.naming.ids import content_id, job_id, run_key, storable
from lineway.rules.naming.pipelines import PipelineCandidate, Rank
from lineway.rules.openlineage.secret_text import scrub_text
from lineway.rules.reading.scripts import VIEW_JOB
from lineway.rules.sql.dialects import dialect_of
from lineway.rules.sql.normalise import normalise
from lineway.store.database import Connection, load_queries
from lineway.store.work import Work, enqueue

_SQL = load_queries(__file__)


def view_facts(views: Mapping[Address, ViewDefinition], now: datetime) -> FactSet:
    facts = FactSet()
    for address, view in views.items():
        text = storable(scrub_text(view.sql.encode()).decode(errors="replace"))
        query, dialect = Query(content_id(text.encode()), text), dialect_of(view.dialect)
        pipeline = PipelineCandidate(Rank.OWN_JOB, address.namespace, "views")
        sql = JobSql(_added(facts, normalise(text, dialect)), dialect)
        output = Output(address.id, address.id)
        report = Report(address.namespace, address.name, VIEW_JOB, "", False, pipeline, [], [output], None, sql=sql)
        report_id = _added(facts, report)
        run = RunFact(
            run_key("\0view", f"{report_id} {now}"), address.namespace, None, [report_id], now, now, (0,), now
        )
        run.job, run.pipeline_claim, run.state = _job(address), pipeline.strength, State.COMPLETE
        run.query = stamp(now, query.id)
        facts.queries[query.id] = query
        facts.add_run(run)
    return facts


async def forget_views(connection: Connection, addresses: Collection[Address]) -> None:
    if variants := await connection.fetchval(_SQL["forget"], list(map(_job, addresses)), VIEW_JOB):
        await enqueue(connection, Work(variants=set(variants)))


def _job(view: Address) -> int:
    return job_id(view.namespace, view.name)


def _added(facts: FactSet, value: object) -> int:
    body = encode(value)
    content = facts.contents.setdefault(content_id(body), Content(content_id(body), body))
    return content.id
