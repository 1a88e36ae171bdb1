"""Carries a session in a cookie, which scripts cannot read and other sites cannot use."""

from datetime import timedelta
from typing import Literal

from fastapi import Request, Response

from lineway.api.database import borrow
from lineway.auth.callers import Caller
from lineway.auth.sessions import caller_of_session, end_session
from lineway.base.errors import ForbiddenError
from lineway.store.database import Connection

# No page of another origin can add a header, since Lineway answers no CORS preflight. SameSite alone would let in
# the other hosts of a domain.
OWN_PAGE_HEADER = "X-Requested-With"


def session_cookie(request: Request) -> str:
    """Return the cookie's name. Browsers share cookies between ports, so two Lineways on a host need two names."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"lineway-session-{port}" if port.isascii() and port.isdigit() else "lineway-session"


def page_key(request: Request) -> str:
    return request.headers.get(OWN_PAGE_HEADER, "")


def set_cookie(
    request: Request, reply: Response, name: str, value: str, lasts: timedelta, same_site: Literal["strict", "lax"]
) -> None:
    """A cookie with no path gets that of its route's folder, which is `/api/v1` under whatever prefix a proxy adds."""
    urls = (request.app.state.config.public_url or "", request.headers.get("origin", ""))
    secure = any(url.startswith("https://") for url in urls)
    seconds = int(lasts.total_seconds())
    reply.set_cookie(name, value, seconds, path=None, secure=secure, httponly=True, samesite=same_site)
    reply.headers["Cache-Control"] = "no-store"


async def replace_session(db: Connection, request: Request, reply: Response, secret: str, lasts: timedelta) -> None:
    """End the browser's session, if it has one, and give it this one."""
    name = session_cookie(request)
    if former := request.cookies.get(name):
        await end_session(db, former, page_key(request))
    set_cookie(request, reply, name, secret, lasts, "strict")


def require_own_page(request: Request) -> None:
    if OWN_PAGE_HEADER not in request.headers:
        raise ForbiddenError(f"A request that changes something by a session needs the header {OWN_PAGE_HEADER}")


async def caller_by_cookie(request: Request) -> Caller | None:
    if not (secret := request.cookies.get(session_cookie(request))):
        return None
    if request.method not in ("GET", "HEAD"):
        require_own_page(request)
    # A route may ask again while it holds a connection, and must not wait for a second one.
    if not hasattr(request.state, "session_caller"):
        async with borrow(request.app.state.pool) as db:
            request.state.session_caller = await caller_of_session(
                db, request.app.state.keyring, secret, page_key(request)
            )
    caller: Caller = request.state.session_caller
    return caller
