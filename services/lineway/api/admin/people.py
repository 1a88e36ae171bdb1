"""The routes by which admins see who has signed in, and sign them out."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request

from lineway.api.database import Db
from lineway.auth import people
from lineway.auth.people import Person
from lineway.serving.guard import ADMIN, Admin

router = APIRouter(prefix="/people", tags=["people"])


@router.get("", dependencies=[ADMIN])
async def list_people(db: Db, request: Request) -> list[Person]:
    return await people.list_people(db, request.app.state.config.oidc)


@router.post("/{person_id}/sign-out")
async def sign_person_out(
    admin: Admin,
    db: Db,
    request: Request,
    person_id: Annotated[int, Path(ge=1, lt=2**63)],
    revoke_tokens: Annotated[bool, Query(alias="revokeTokens")] = False,
) -> Person:
    """Ends all of the person's sessions. They can sign in again for as long as the provider lets them."""
    return await people.sign_out(db, request.app.state.config.oidc, person_id, revoke_tokens, admin.name)
