"""The correction routes."""

from contextlib import AbstractAsyncContextManager
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request

from lineway.admin import corrections, visible_corrections
from lineway.admin.correction_preview import CorrectionPreview, preview_making, preview_undoing
from lineway.admin.corrections import Correction, CorrectionRequest
from lineway.api.database import CheckedEditorDb, Db, snapshot
from lineway.base.models import Text
from lineway.serving.guard import Editor
from lineway.store.database import Connection

router = APIRouter(prefix="/corrections", tags=["corrections"])
DryRun = Annotated[bool, Query(alias="dryRun", description="Change nothing; say which edges would change.")]


@router.get("")
async def list_corrections(
    db: Db, asset: Annotated[Text | None, Query(description="An FQN. Only corrections of it or its edges.")] = None
) -> list[Correction]:
    return await corrections.list_corrections(db, asset)


@router.post("")
async def make_correction(
    editor: Editor, db: CheckedEditorDb, http: Request, request: CorrectionRequest, dry_run: DryRun = False
) -> Correction | CorrectionPreview:
    """Retiring turns edges into past ones for good. Deleting hides all that was reported until now.

    Retracting takes back all events of a run, job namespace or token that are stored by now, whatever their dates.
    Only admins may retract.
    """
    if denied := await http.app.state.clearance.denied(editor):
        async with _visible(http, denied) as visible:
            await visible_corrections.check_request(visible, request)
    if request.kind.startswith("retract-"):
        editor.require("admin")
    if dry_run:
        async with _visible(http, denied) as visible:
            return await preview_making(db, visible, request)
    return await corrections.make_correction(db, request, editor.name)


@router.delete("/{correction_id}")
async def undo_correction(
    editor: Editor,
    db: CheckedEditorDb,
    http: Request,
    correction_id: Annotated[int, Path(ge=1, lt=2**63)],
    dry_run: DryRun = False,
) -> Correction | CorrectionPreview:
    if denied := await http.app.state.clearance.denied(editor):
        async with _visible(http, denied) as visible:
            await visible_corrections.check_undo(visible, correction_id)
    if await db.fetchval("SELECT starts_with(kind, 'retract-') FROM correction WHERE id = $1", correction_id):
        editor.require("admin")
    if dry_run:
        async with _visible(http, denied) as visible:
            return await preview_undoing(db, visible, correction_id)
    return await corrections.undo_correction(db, correction_id, editor.name)


def _visible(http: Request, denied: list[int]) -> AbstractAsyncContextManager[Connection]:
    return snapshot(http.app.state.masked_pool if denied else http.app.state.read_pool, denied)
