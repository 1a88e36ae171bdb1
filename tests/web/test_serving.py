import re

import httpx
import pytest

from lineway.api import web
from tests.support.events import event
from tests.support.running import running


@pytest.fixture(scope="module")
def server(built_ui, new_database):
    with new_database() as url, running(url) as server:
        yield server


@pytest.fixture
def anonymous(server):
    with httpx.Client(base_url=server.url, timeout=120) as http:
        yield http


def test_every_view_is_served_under_a_strict_policy(anonymous, pytestconfig):
    app = (pytestconfig.rootpath / "services/web/src/shell/pages.tsx").read_text()
    views = re.findall(r'path: "([^"]+)"', app)
    assert sorted(views) == sorted(web.PAGES)
    for view in views:
        reply = anonymous.get(view, params={"asset": "a/b?c#d"})
        assert (reply.status_code, reply.headers["cache-control"]) == (200, "no-cache")
        assert "default-src 'none'" in reply.headers["content-security-policy"]
        assert "unsafe" not in reply.headers["content-security-policy"]


def test_what_the_page_loads_is_served_packed_and_cached(anonymous):
    files = re.findall(r'(?:src|href)="([^"]+)"', anonymous.get("/").text)
    assert {name.rpartition(".")[2] for name in files} == {"js", "css", "svg"}
    for name in files:
        reply = anonymous.get(name.removeprefix("."))
        assert name.startswith("./assets/") and "immutable" in reply.headers["cache-control"]
        assert name.endswith(".svg") or reply.headers["content-encoding"] == "gzip"


@pytest.mark.parametrize(
    "path",
    [
        *("/lineage/", "/api/v1/lineage/", "/api/v2/lineage", "/api", "/v1/lineage", "/api/v1/openlineage"),
        *("/assets", "/assets/", "/assets/missing.js", "/assets/%2e%2e/index.html", "/healthz/"),
    ],
)
def test_a_mistaken_address_gets_an_error_and_never_a_page(server, anonymous, path):
    for reply in (anonymous.get(path), server.http.post(path, json=event())):
        assert reply.status_code in (404, 405)
        assert reply.json()["status"] == "failure"


def test_a_browser_is_led_from_a_mistaken_address_to_a_page_on_the_same_host(anonymous):
    def visit(path):
        reply = anonymous.get(f"{anonymous.base_url}{path}", headers={"Accept": "text/html"}, follow_redirects=True)
        return (
            reply.status_code,
            str(reply.url).removeprefix(str(anonymous.base_url)),
            "html" in reply.headers["content-type"],
        )

    assert visit("/pipelines/?q=a%25b") == (200, "/pipelines?q=a%25b", True)
    assert visit("/no/such/page") == (404, "/no", True)
    assert visit("//localhost/x") == (200, "/", True)
    assert visit("/api/v2/graph") == (404, "/api/v2/graph", False)


def test_a_page_takes_no_event_and_hides_no_route(server, anonymous):
    assert {server.http.post(path, json=event()).status_code for path in web.PAGES} == {405}
    assert anonymous.get("/api/v1/lineage").status_code == 405
    assert anonymous.get("/api/v1/status").status_code == 401
    for path in ("/healthz", "/readyz", "/metrics", "/openapi.json"):
        reply = anonymous.get(path)
        assert reply.status_code == 200 and "html" not in reply.headers["content-type"]


def test_without_a_build_the_api_runs_and_the_page_says_what_to_do(migrated_url, monkeypatch, tmp_path):
    monkeypatch.setattr(web, "BUILT", tmp_path)
    with running(migrated_url) as server:
        assert "hatch_build.py" in server.http.get("/").json()["message"]
        assert server.http.get("/assets/index.js").status_code == 404
