"""Serves the built web UI. It holds no data, so it needs no token."""

from functools import partial
from pathlib import Path
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse, RedirectResponse
from starlette.middleware.gzip import GZipMiddleware
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from lineway.base.errors import NotFoundError

BUILT = Path(__file__).with_name("ui")
# Listed, with no catch-all: a producer that has the wrong URL must get an error, never a page with a 200.
PAGES = [
    *"/ /lineage /impact /changes /pipelines /runs /health /explain /connect".split(),  # noqa: SIM905
    *"/tokens /people /restrictions /audit".split(),  # noqa: SIM905
    *"/browse /diagnosis /tags /watches /unused /settings /corrections /login".split(),  # noqa: SIM905
]
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
HEADERS = {"Content-Security-Policy": POLICY, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer"}


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        # Each name holds a hash of the content.
        response.headers.update(HEADERS | {"Cache-Control": "public, max-age=31536000, immutable"})
        return response


async def _page() -> Response:
    index = BUILT / "index.html"
    if not index.exists():
        raise NotFoundError("This checkout's web UI is not built. Run `python hatch_build.py` and start Lineway again")
    return FileResponse(index, headers=HEADERS | {"Cache-Control": "no-cache"})


async def _unknown_address(refuse: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """A person in a browser gets a page, and any other client gets the usual error."""
    is_visit = scope.get("method") == "GET" and "text/html" in Request(scope).headers.get("accept", "")
    reply = await _lead_back(Request(scope)) if is_visit and not scope["path"].startswith("/api/") else refuse
    await reply(scope, receive, send)


async def _lead_back(request: Request) -> Response:
    first, *rest = request.scope["path"].removeprefix("/").split("/")
    if rest:  # The page finds its files only from an address of one part. A relative link keeps a proxy's prefix.
        query = request.scope["query_string"].decode("latin-1")
        return RedirectResponse("../" * len(rest) + quote(first) + (query and f"?{query}"))
    page = await _page()
    page.status_code = 404
    return page


def add_web_ui(app: FastAPI) -> None:
    app.router.default = partial(_unknown_address, app.router.not_found)
    for path in PAGES:
        app.add_api_route(path, _page, methods=["GET", "HEAD"], include_in_schema=False)
    if (BUILT / "assets").is_dir():
        app.mount("/assets", GZipMiddleware(_Assets(directory=BUILT / "assets"), compresslevel=4))
