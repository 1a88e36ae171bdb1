"""Tells whoever has just connected a job whether its events arrive."""

from fastapi import APIRouter
from pydantic import Field

from lineway.api.database import QueryDb
from lineway.base.errors import NotFoundError
from lineway.base.models import Model, Text
from lineway.rules.naming.ids import token_number
from lineway.serving.guard import ADMIN
from lineway.store.database import load_queries

router = APIRouter(dependencies=[ADMIN])
_SQL = load_queries(__file__)
# No index finds a token's runs, since one would slow down ingest.
_RUNS_SEARCHED = 10_000


class SentRun(Model):
    namespace: str
    run_id: str


class FirstEvent(Model):
    run: SentRun | None = Field(description=f"One of the token's runs among the {_RUNS_SEARCHED:,} that arrived last.")
    dead_letter: str | None = Field(description="The id of a dead letter that the token sent, if no run was found.")


@router.get("/first-event")
async def get_first_event(db: QueryDb, token: Text) -> FirstEvent:
    """Whether the token with this id has lately sent an event. It is meant to be polled while a job is set up."""
    made_at = await db.fetchval(_SQL["made_at"], token)
    if made_at is None:
        raise NotFoundError(f"No token has the id {token!r}")
    if run := await db.fetchrow(_SQL["run"], token_number(token), made_at, _RUNS_SEARCHED):
        return FirstEvent(run=SentRun(**run), dead_letter=None)
    return FirstEvent(run=None, dead_letter=await db.fetchval(_SQL["dead_letter"], token_number(token)))
