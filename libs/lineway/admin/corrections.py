"""Makes and undoes corrections: what an admin says about the graph, which no later event overrides.

Retiring a job or pipeline ends its edges and keeps them as history. Deleting a pipeline or asset hides what has been
reported of it so far. Suppressing hides one edge for good, and a retraction takes back whole events.
Confirming a job or pipeline says that it has no sources besides those in the graph.
"""

from datetime import UTC, datetime
from typing import Literal, NamedTuple

from asyncpg import Record
from pydantic import Field
from pydantic.alias_generators import to_camel

from lineway.admin.retraction import progress as retractions
from lineway.base.errors import LinewayError, NotFoundError
from lineway.base.models import Model, Text
from lineway.query.hidden import HIDDEN_JOB
from lineway.query.lookup import find_asset, find_pipeline
from lineway.rules.lineage.datasets import Mentions
from lineway.rules.lineage.evidence import ColumnLink, Input, Output, Report, encode
from lineway.rules.lineage.facts import NOTHING, Content
from lineway.rules.lineage.reports import wrap_report
from lineway.rules.lineage.resolve import FactBuilder
from lineway.rules.naming.ids import content_id, fqn_key, job_id
from lineway.rules.naming.pipelines import MANUAL
from lineway.store import audit
from lineway.store.contents import load_contents
from lineway.store.database import Connection, load_queries
from lineway.store.evidence import write_facts
from lineway.store.work import Work, enqueue

_SQL = load_queries(__file__)
Kind = Literal[
    "retire-job",
    "retire-pipeline",
    "delete-pipeline",
    "delete-asset",
    "add-edge",
    "suppress-edge",
    "retract-run",
    "retract-namespace",
    "retract-token",
    "confirm-job",
    "confirm-pipeline",
]


class ColumnPair(Model):
    source: Text
    target: Text


class CorrectionRequest(Model):
    kind: Kind
    namespace: Text | None = Field(None, description="A job's; or a pipeline's, where two have one FQN.")
    job: Text | None = None
    pipeline: Text | None = Field(None, description="An FQN. For suppress-edge, the default is every pipeline.")
    run_id: Text | None = None
    token: Text | None = Field(None, description="A token's id, or the `sub` of an outside issuer's token.")
    asset: Text | None = None
    source: Text | None = None
    target: Text | None = None
    columns: list[ColumnPair] = Field([], max_length=10_000, description="For add-edge.")
    reason: Text = ""

    def need(self, field: str) -> str:
        value: str | None = getattr(self, field)
        if value is None:
            raise LinewayError(f"{self.kind} needs `{to_camel(field)}`")
        return value


class Correction(Model):
    id: int
    kind: Kind
    description: str
    reason: str
    made_at: datetime
    made_by: str


class Subject(NamedTuple):
    """What a request names. `id` is a job, a pipeline or an address; for an edge, the address of its target."""

    description: str
    id: int
    source: int | None = None
    pipeline: int | None = None
    retracted: retractions.Subject | None = None


async def find_subject(connection: Connection, request: CorrectionRequest) -> Subject:
    if request.kind.endswith("-job"):
        namespace, job = request.need("namespace"), request.need("job")
        return Subject(f"{namespace} {job}", await find_job(connection, namespace, job))
    if request.kind.endswith("-pipeline"):
        fqn = request.need("pipeline")
        return Subject(fqn, await find_pipeline(connection, fqn, request.namespace))
    if request.kind.startswith("retract-"):
        description, retracted = await _find_sender(connection, request)
        return Subject(description, NOTHING, retracted=retracted)
    if request.kind == "delete-asset":
        return Subject(request.need("asset"), await find_address(connection, request.need("asset")))
    description = f"{request.need('source')} -> {request.need('target')}"
    source, target = [await find_address(connection, request.need(end)) for end in ("source", "target")]
    if source == target:
        raise LinewayError("`source` and `target` are the same asset")
    if request.kind == "add-edge" or not request.pipeline:
        return Subject(description, target, source)
    pipeline = await find_pipeline(connection, request.pipeline, request.namespace)
    return Subject(f"{description} in {request.pipeline}", target, source, pipeline)


async def make_correction(connection: Connection, request: CorrectionRequest, actor: str) -> Correction:
    async with connection.transaction():
        subject = await find_subject(connection, request)
        if request.kind == "add-edge" and subject.source is not None:
            subject = subject._replace(
                id=await store_manual_edge(connection, subject.source, subject.id, request.columns)
            )
        ids = subject.id, subject.source, subject.pipeline
        (row,) = await connection.fetch(_SQL["add"], request.kind, *ids, actor, subject.description, request.reason)
        if subject.retracted:
            await retractions.begin(connection, row["id"], subject.retracted)
        else:
            await enqueue(connection, Work(corrected={subject.id}))
        await audit.record(connection, actor, f"correction.{request.kind}", id=row["id"], what=subject.description)
    return Correction(**row)


async def list_corrections(connection: Connection, asset: str | None = None) -> list[Correction]:
    """With `asset`, it lists only the corrections of that asset's edges."""
    if asset is None:
        return [Correction(**row) for row in await connection.fetch("SELECT * FROM correction ORDER BY id")]
    rows = await connection.fetch(_SQL["of_asset"], (await find_asset(connection, asset)).id)
    return [Correction(**row) for row in rows]


async def delete_correction(connection: Connection, correction_id: int) -> Record:
    row = await connection.fetchrow("DELETE FROM correction WHERE id = $1 RETURNING *", correction_id)
    if row is None:
        raise NotFoundError(f"No correction has the id {correction_id}")
    return row


async def undo_correction(connection: Connection, correction_id: int, actor: str) -> Correction:
    async with connection.transaction():
        row = await delete_correction(connection, correction_id)
        work = Work(corrected={row["subject"]})
        if row["kind"] == "add-edge":
            await connection.execute(_SQL["remove_declared"], row["subject"])
            work.variants.add(row["subject"])
        if row["kind"].startswith("retract-"):
            await retractions.undo(connection, correction_id)
        else:
            await enqueue(connection, work)
        await audit.record(
            connection, actor, "correction.undo", id=correction_id, kind=row["kind"], what=row["description"]
        )
    return Correction(**row)


async def store_manual_edge(connection: Connection, source: int, target: int, columns: list[ColumnPair]) -> int:
    """Stores the edge as evidence of a pipeline of its own, which no run can supersede. Returns its variant."""
    links = encode([ColumnLink(source, pair.source, pair.target, True, (), False) for pair in columns])
    column_map = Content(content_id(links), links)
    output = Output(target, target, column_map=column_map.id)
    report = Report(MANUAL.namespace, MANUAL.name, "", "", False, MANUAL, [Input(source, source)], [output], None)
    parsed, batch = wrap_report(report, Mentions("", contents=[column_map]), [], []), FactBuilder()
    batch.declare(parsed, datetime.now(UTC))
    await write_facts(connection, batch.facts(), Work())
    return parsed.report


async def manual_columns(connection: Connection, manual: Report) -> list[ColumnPair]:
    maps = await load_contents(connection, set(filter(None, [manual.outputs[0].column_map])), list[ColumnLink])
    return [
        ColumnPair(source=link.source_column, target=link.target_column) for links in maps.values() for link in links
    ]


async def _find_sender(connection: Connection, request: CorrectionRequest) -> tuple[str, retractions.Subject]:
    if request.kind == "retract-token":
        return request.need("token"), await retractions.find_token(connection, request.need("token"))
    namespace = request.need("namespace")
    if request.kind == "retract-namespace":
        return namespace, await retractions.find_namespace(connection, namespace)
    run_id = request.need("run_id")
    return f"{namespace} {run_id}", await retractions.find_run(connection, namespace, run_id)


async def find_job(connection: Connection, namespace: str, name: str) -> int:
    job = job_id(namespace, name)
    if not await connection.fetchval(_SQL["job"], job, HIDDEN_JOB):
        raise NotFoundError(f"No job is named {name!r} in the namespace {namespace!r}")
    return job


async def find_address(connection: Connection, fqn: str) -> int:
    """Returns one address that stands for the asset, through any later change of its name."""
    address: int | None = await connection.fetchval(_SQL["address"], fqn_key(fqn), fqn)
    if address is None:
        raise NotFoundError(f"No asset is named {fqn!r}; give its whole name, or add it to the catalog first")
    return address
