"""Keeps a restricted editor's corrections to what that editor sees. Each check needs the editor's masked connection.

A hidden name gets the very error that `make_correction` gives for an unknown one.
"""

from lineway.admin.corrections import CorrectionRequest, find_address, find_job
from lineway.base.errors import ForbiddenError
from lineway.query.hidden import HIDDEN_TEXT
from lineway.query.lookup import find_pipeline
from lineway.store.database import Connection


async def check_request(visible: Connection, request: CorrectionRequest) -> None:
    if request.kind.endswith("-job"):
        await find_job(visible, request.need("namespace"), request.need("job"))
    elif request.kind == "delete-asset":
        await find_address(visible, request.need("asset"))
    elif request.kind in ("add-edge", "suppress-edge"):
        for name in (request.need("source"), request.need("target")):
            await find_address(visible, name)
    if request.pipeline and request.kind.endswith(("-pipeline", "suppress-edge")):
        await find_pipeline(visible, request.pipeline, request.namespace)


async def check_undo(visible: Connection, correction_id: int) -> None:
    if await visible.fetchval("SELECT description FROM correction WHERE id = $1", correction_id) == HIDDEN_TEXT:
        raise ForbiddenError("This correction is about something that restrictions hide from you; ask an admin")
