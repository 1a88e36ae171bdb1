"""The correction routes."""

from typing import Annotated

from fastapi import APIRouter, Path, Request

from lineway.admin import corrections, visible_corrections
from lineway.admin.corrections import Correction, CorrectionRequest
from lineway.api.database import CheckedEditorDb, Db, snapshot
from lineway.serving.guard import Editor

router = APIRouter(prefix="/corrections", tags=["corrections"])


@router.get("")
async def list_corrections(db: Db) -> list[Correction]:
    return await corrections.list_corrections(db)


@router.post("")
async def make_correction(editor: Editor, db: CheckedEditorDb, http: Request, request: CorrectionRequest) -> Correction:
    """Retiring turns edges into past ones for good. Deleting hides all that was reported until now.

    Retracting takes back all events of a run, job namespace or token that are stored by now, whatever their dates.
    Only admins may retract.
    """
    if denied := await http.app.state.clearance.denied(editor):
        async with snapshot(http.app.state.masked_pool, denied) as visible:
            await visible_corrections.check_request(visible, request)
    if request.kind.startswith("retract-"):
        editor.require("admin")
    return await corrections.make_correction(db, request, editor.name)


@router.delete("/{correction_id}")
async def undo_correction(
    editor: Editor, db: CheckedEditorDb, http: Request, correction_id: Annotated[int, Path(ge=1, lt=2**63)]
) -> Correction:
    if denied := await http.app.state.clearance.denied(editor):
        async with snapshot(http.app.state.masked_pool, denied) as visible:
            await visible_corrections.check_undo(visible, correction_id)
    if await db.fetchval("SELECT starts_with(kind, 'retract-') FROM correction WHERE id = $1", correction_id):
        editor.require("admin")
    return await corrections.undo_correction(db, correction_id, editor.name)
