"""The correction routes."""

from typing import Annotated

from fastapi import APIRouter, Path

from lineway.admin import corrections
from lineway.admin.corrections import Correction, CorrectionRequest
from lineway.api.database import Db, EditorDb
from lineway.serving.guard import Editor

router = APIRouter(prefix="/corrections", tags=["corrections"])


@router.get("")
async def list_corrections(db: Db) -> list[Correction]:
    return await corrections.list_corrections(db)


@router.post("")
async def make_correction(editor: Editor, db: EditorDb, request: CorrectionRequest) -> Correction:
    """Retiring turns edges into past ones for good. Deleting hides all that was reported until now.

    Retracting takes back all events of a run, job namespace or token that are stored by now, whatever their dates.
    """
    return await corrections.make_correction(db, request, editor.name)


@router.delete("/{correction_id}")
async def undo_correction(
    editor: Editor, db: EditorDb, correction_id: Annotated[int, Path(ge=1, lt=2**63)]
) -> Correction:
    return await corrections.undo_correction(db, correction_id, editor.name)
