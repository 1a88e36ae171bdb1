"""What is stale, and why."""

from fastapi import APIRouter, Request, Response
from pydantic import Field

from lineway.api.database import PostedQueryDb, QueryDb
from lineway.api.reads.common import Limit, answer, known_until
from lineway.api.reads.runs import RunId
from lineway.base.models import Model, Text
from lineway.query import diagnosis, troubles
from lineway.query.lookup import assets_named, find_asset
from lineway.query.runs import find_run

router = APIRouter(tags=["diagnosis"])


@router.get("/troubles", response_model=troubles.CurrentTroubles)
async def list_troubles(db: QueryDb, request: Request, limit: Limit = 20) -> Response:
    """The assets that have trouble of their own, once for each cause."""
    return answer(await troubles.current_troubles(db, limit, known_until(request)))


@router.get("/diagnosis", response_model=diagnosis.Diagnosis)
async def get_diagnosis(db: QueryDb, request: Request, asset: Text) -> Response:
    """An asset's state, and the first causes of all that is wrong with it or upstream of it."""
    found = await find_asset(db, asset)
    return answer(await diagnosis.diagnose(db, found, known_until(request), request.app.state.lag))


class AssetNames(Model):
    assets: list[Text] = Field(max_length=5000, description="FQNs as replies spell them. Unknown ones are passed over.")


@router.post("/diagnosis/states", response_model=diagnosis.TroubledAssets)
async def list_states(db: PostedQueryDb, request: Request, names: AssetNames) -> Response:
    """Which of these assets have trouble of their own. It stores nothing, and needs only the scope `read`."""
    return answer(await diagnosis.troubled_among(db, await assets_named(db, names.assets), known_until(request)))


@router.get("/run/stale", response_model=diagnosis.Stale)
async def list_stale(db: QueryDb, request: Request, namespace: Text, run_id: RunId, limit: Limit = 200) -> Response:
    """What a failed run, or a failed step of it, leaves stale."""
    return answer(await diagnosis.left_stale(db, await find_run(db, namespace, run_id), limit, known_until(request)))


@router.get("/run/upstream", response_model=diagnosis.UpstreamRuns)
async def list_upstream_runs(db: QueryDb, namespace: Text, run_id: RunId) -> Response:
    """For each asset that a run or its steps read, the run that had last written it."""
    return answer(await diagnosis.upstream_runs(db, await find_run(db, namespace, run_id)))
