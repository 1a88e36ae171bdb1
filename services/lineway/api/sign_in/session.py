"""The routes that turn a token into a browser's session, and end a session."""

from datetime import timedelta

import jwt
from fastapi import APIRouter, Request, Response

from lineway.api.database import borrow
from lineway.api.sign_in.cookies import page_key, replace_session, require_own_page
from lineway.auth.sessions import start_session
from lineway.base.errors import ForbiddenError, LinewayError
from lineway.serving.guard import AnyCaller

router = APIRouter(tags=["sign-in"])
TOKEN_SESSION_LASTS = timedelta(days=30)


@router.post("/session", status_code=204)
async def start_session_by_token(caller: AnyCaller, request: Request, reply: Response) -> None:
    """Sets a cookie that stands for the request's token, so that the browser need not keep the token.

    The cookie works only together with the value that `X-Requested-With` has in this request.
    """
    if not (authorization := request.headers.get("authorization")):
        raise LinewayError("Send the token in the header `Authorization: Bearer TOKEN`")
    if not caller.may("read"):
        raise ForbiddenError("That token can only send events. This needs the scope read, edit or admin")
    token_id = jwt.get_unverified_header(authorization.split()[-1])["kid"]  # The guard has verified it.
    async with borrow(request.app.state.pool) as db:
        secret = await start_session(db, TOKEN_SESSION_LASTS, token=token_id, page_key=page_key(request))
        await replace_session(db, request, reply, secret, TOKEN_SESSION_LASTS)


@router.post("/sign-out", status_code=204)
async def sign_out(request: Request, reply: Response) -> None:
    """Ends the browser's session, if it has one."""
    require_own_page(request)
    async with borrow(request.app.state.pool) as db:
        await replace_session(db, request, reply, "", timedelta())
