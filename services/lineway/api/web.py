"""Serves the built web UI. It holds no data, so it needs no token."""

from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from starlette.middleware.gzip import GZipMiddleware
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from lineway.base.errors import NotFoundError

BUILT = Path(__file__).with_name("ui")
# Listed, with no catch-all: a producer that has the wrong URL must get an error, never a page with a 200.
PAGES = [
    *"/ /lineage /impact /changes /pipelines /runs /health /explain /connect".split(),  # noqa: SIM905
    *"/tokens /people /restrictions /audit".split(),  # noqa: SIM905
    *"/browse /diagnosis /tags /watches /unused /settings /corrections".split(),  # noqa: SIM905
]
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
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


def add_web_ui(app: FastAPI) -> None:
    for path in PAGES:
        app.add_api_route(path, _page, methods=["GET", "HEAD"], include_in_schema=False)
    if (BUILT / "assets").is_dir():
        app.mount("/assets", GZipMiddleware(_Assets(directory=BUILT / "assets"), compresslevel=4))
