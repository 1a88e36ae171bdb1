"""Says what making or undoing a correction would do.

The correction is made in a transaction that is rolled back, and the edges around it are derived with and without it,
by the binder's rules. Names are read through `visible`, a connection that hides what the caller may not see.
"""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from asyncpg import Record
from pydantic import Field

from lineway.admin.corrections import (
    CorrectionRequest,
    Kind,
    Subject,
    delete_correction,
    find_subject,
    manual_columns,
)
from lineway.admin.retraction import progress as retractions
from lineway.base.models import Model
from lineway.query.lookup import load_assets
from lineway.rules.documents.text import counted
from lineway.rules.lineage.edges import CLOCK_TOLERANCE
from lineway.rules.lineage.evidence import Report
from lineway.store.contents import load_contents
from lineway.store.corrections import Corrections
from lineway.store.database import Connection, load_queries
from lineway.store.history import Unit, edges_at

_SQL = load_queries(__file__)
_UNITS_DERIVED, _EDGES_LISTED, _RUNS_COUNTED = 500, 200, 10_000
State = Literal["current", "past", "absent"]

_RETIRE = "Its edges become past edges, whatever it reports later. Its history stays."
_DELETE = "All that was reported of it until now is hidden. It comes back if a job reports it again."
_RETRACT = "All that their stored events said is taken back: edges, schemas and descriptions. Later events count."
_CONFIRM = "Impact no longer warns that it may read tables which no edge shows, however it changes later."
_MAKING: dict[Kind, str] = {
    "retire-job": _RETIRE,
    "retire-pipeline": _RETIRE,
    "delete-pipeline": _DELETE,
    "delete-asset": _DELETE,
    "add-edge": "The edge is added, and no run supersedes it.",
    "suppress-edge": "The edge is hidden, however often it is reported.",
    "confirm-job": _CONFIRM,
    "confirm-pipeline": _CONFIRM,
}
_UNDOING = {
    "retire": "What it has reported counts again.",
    "delete": "What was reported of it shows again.",
    "add": "The added edge is removed. One that a job reports stays.",
    "suppress": "The edge shows again, if a job reports it.",
    "retract": "What the retracted events said counts again.",
    "confirm": "Impact warns again that it may read tables which no edge shows.",
}
_NO_REDO = " This cannot be redone exactly: making the correction again would also cover what has arrived since."


class ChangedEdge(Model):
    source: str
    target: str
    pipeline: str | None = Field(description="Null for an added edge.")
    before: State
    after: State


class CorrectionPreview(Model):
    kind: Kind
    description: str
    effect: str
    edges: list[ChangedEdge] = Field([], description=f"The first {_EDGES_LISTED} edges that would change.")
    total: int | None = Field(None, description="How many would change. Null for a retraction, which counts runs.")
    complete: bool = Field(True, description=f"False if only the first {_UNITS_DERIVED} targets were examined.")
    redo: CorrectionRequest | None = Field(None, description="For an undo: what would make the correction again.")


class _Edge(NamedTuple):
    target: int
    source: int
    pipeline: int | None


_States = dict[_Edge, State]


async def preview_making(connection: Connection, visible: Connection, request: CorrectionRequest) -> CorrectionPreview:
    async with _rolled_back(connection):
        subject = await find_subject(connection, request)
        effect = await _retracting(connection, subject.retracted) if subject.retracted else _MAKING[request.kind]
        preview = CorrectionPreview(kind=request.kind, description=subject.description, effect=effect)
        if subject.retracted:
            return preview
        if request.kind == "add-edge":
            return await _adding(connection, visible, preview, subject)
        units = await _units(connection, request.kind, subject.id)
        before = await _states(connection, units)
        await connection.execute(_SQL["pretend"], request.kind, subject.id, subject.source, subject.pipeline)
        return await _with_edges(visible, preview, before, await _states(connection, units), units)


async def preview_undoing(connection: Connection, visible: Connection, correction_id: int) -> CorrectionPreview:
    async with _rolled_back(connection):
        async with _rolled_back(connection):
            row = await delete_correction(connection, correction_id)
            kind, units = row["kind"], await _units(connection, row["kind"], row["subject"])
            after = await _states(connection, units)
        redo = await _request_of(connection, row)
        effect = _UNDOING[kind.partition("-")[0]] + ("" if redo else _NO_REDO)
        preview = CorrectionPreview(kind=kind, description=row["description"], effect=effect, redo=redo)
        if kind.startswith("retract-"):
            return preview
        before = await _states(connection, units)
        if kind == "add-edge":
            others = await connection.fetchval(_SQL["same_manual_edge"], row["source"], row["subject"], correction_id)
            source = await connection.fetchval(_SQL["asset"], row["source"])
            after = {edge: state for edge, state in after.items() if others or edge.source != source}
        return await _with_edges(visible, preview, before, after, units)


@asynccontextmanager
async def _rolled_back(connection: Connection) -> AsyncIterator[None]:
    await (transaction := connection.transaction(isolation="repeatable_read")).start()
    try:
        yield
    finally:
        await transaction.rollback()


async def _retracting(connection: Connection, retracted: retractions.Subject) -> str:
    runs = await connection.fetchval(_SQL["runs"], retracted.run, retracted.namespace, retracted.token, _RUNS_COUNTED)
    return f"This covers {counted(runs, 'run')}{' or more' if runs == _RUNS_COUNTED else ''}. {_RETRACT}"


async def _adding(
    connection: Connection, visible: Connection, preview: CorrectionPreview, subject: Subject
) -> CorrectionPreview:
    source, target = [await connection.fetchval(_SQL["asset"], each) for each in (subject.source, subject.id)]
    if (source, target, None) in (await Corrections.load(connection)).suppressed:
        preview.effect += " It will not show, because a correction hides this edge. Undo that one instead."
        return await _with_edges(visible, preview, {}, {})
    if await connection.fetchval(_SQL["is_current"], source, target):
        preview.effect += " These two already have an edge, which stays beside it."
    return await _with_edges(visible, preview, {}, {_Edge(target, source, None): "current"})


async def _units(connection: Connection, kind: Kind, subject: int) -> list[Unit]:
    """Gives the targets, each with a pipeline, whose edges the correction may bear on."""
    rows = await connection.fetch(_SQL["units"], kind, subject, _UNITS_DERIVED + 1)
    return [Unit(row["asset"], row["pipeline"]) for row in rows]


async def _states(connection: Connection, units: list[Unit]) -> _States:
    if not units:
        return {}
    corrections, horizon = await Corrections.load(connection), datetime.now(UTC) + CLOCK_TOLERANCE
    return {
        _Edge(unit.target, edge.source, unit.pipeline): "past"
        if edge.superseded_at and edge.superseded_at <= horizon
        else "current"
        for unit, edges in (await edges_at(connection, units[:_UNITS_DERIVED], None)).items()
        for edge in edges
        if not edge.waiting and not corrections.suppresses(edge.source, *unit)
    }


async def _with_edges(
    visible: Connection, preview: CorrectionPreview, before: _States, after: _States, units: Collection[Unit] = ()
) -> CorrectionPreview:
    changed = [edge for edge in before | after if before.get(edge) != after.get(edge)]
    listed = sorted(changed, key=lambda edge: "current" not in (before.get(edge), after.get(edge)))[:_EDGES_LISTED]
    assets = await load_assets(visible, {end for edge in listed for end in (edge.source, edge.target)})
    rows = await visible.fetch(_SQL["pipelines"], {edge.pipeline for edge in listed})
    pipelines = {row["id"]: row["fqn"] for row in rows}
    edges = [
        ChangedEdge(
            source=assets[edge.source].fqn,
            target=assets[edge.target].fqn,
            pipeline=pipelines.get(edge.pipeline),
            before=before.get(edge, "absent"),
            after=after.get(edge, "absent"),
        )
        for edge in listed
    ]
    edges.sort(key=lambda edge: (edge.target, edge.source, edge.pipeline or ""))
    return preview.model_copy(update={"edges": edges, "total": len(changed), "complete": len(units) <= _UNITS_DERIVED})


async def _request_of(connection: Connection, row: Record) -> CorrectionRequest | None:
    """Deletions and retractions have none, because they cover whatever is stored at the time when they are made."""
    kind, subject, columns = row["kind"], row["subject"], []
    if kind.startswith(("delete-", "retract-")):
        return None
    if kind == "add-edge":
        manual = (await load_contents(connection, {subject}, Report))[subject]
        subject, columns = manual.outputs[0].address, await manual_columns(connection, manual)
    (names,) = await connection.fetch(_SQL["names"], kind, subject, row["source"], row["pipeline"])
    return CorrectionRequest(**names, kind=kind, columns=columns, reason=row["reason"])
