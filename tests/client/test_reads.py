"""The client against a real server that holds the demo."""

import inspect
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import client_types
import httpx2
import msgspec
import pytest

from lineway.client import Lineway, LinewayError, NotFoundError, connection
from lineway.client.connection import Connection
from lineway.local.demo import demo_events, demo_mappings
from tests.support.poison import too_wide
from tests.support.running import running

RIDERS, LAKE_RIDERS = "hire_db.default.hire.riders", "lakehouse.default.lake.riders"
# These serve a browser that signs in, or a client of OpenMetadata.
NOT_FOR_THE_CLIENT = re.compile(r"/api/v1/(sign-in|callback|lineage/)")


class Recorder(httpx2.HTTPTransport):
    """It keeps each request and reply. With `page`, it lowers each request's limit to that."""

    def __init__(self, page=None):
        super().__init__()
        self.page, self.exchanges = page, []

    def handle_request(self, request):
        if self.page:
            limit = min(self.page, int(request.url.params.get("limit", self.page)))
            request.url = request.url.copy_set_param("limit", limit)
        reply = super().handle_request(request)
        self.exchanges.append((request, reply))
        return reply


@pytest.fixture(scope="module")
def demo(new_database):
    with new_database() as url, running(url) as server:
        server.configure(namespaceToServiceMapping=demo_mappings())
        server.send(*demo_events())
        yield server


@pytest.fixture(scope="module")
def client(demo):
    with Lineway(demo.url, demo.token) as client:
        yield client


def test_every_read_has_a_method_that_decodes_its_reply(demo, client, tmp_path):
    """A new method is called too, if the names of its required arguments are among these."""
    demo.send(too_wide())
    pipeline = client.find("nightly_lake").fqn
    run = client.pipeline_runs(pipeline).runs[0]
    arguments = {
        **{"asset": RIDERS, "source": RIDERS, "target": LAKE_RIDERS, "column": "email", "pipeline": pipeline},
        **{"namespace": run.namespace, "run_id": run.run_id, "name": "riders", "tag": "pii", "words": "riders"},
        **{"ending": "hire.riders", "since": datetime(2000, 1, 1), "sql": "SELECT email FROM hire.riders"},
        "files": [{"path": "drop.sql", "sql": "ALTER TABLE hire.riders DROP email"}],
        "folder": tmp_path,
        "letter_id": client.dead_letters().items[0].id,
        "token": client.tokens()[0].id,
    }
    recorded = Lineway(demo.url, demo.token, transport=(recorder := Recorder()))
    for name, method in inspect.getmembers(recorded, inspect.ismethod):
        if name.startswith("_") or hasattr(Connection, name):
            continue
        parameters = [each for each in inspect.signature(method).parameters.values() if each.kind != each.VAR_KEYWORD]
        required = {each.name: arguments[each.name] for each in parameters if each.default is each.empty}
        reply = method(**required | ({"asset": RIDERS} if name == "graph" else {}))
        assert not isinstance(reply, Iterator) or list(reply), name

    paths = demo.http.get("/openapi.json").json()["paths"]
    asked = {request.url.path.replace(arguments["letter_id"], "{id}") for request, _ in recorder.exchanges}
    reads = {path for path in paths if "get" in paths[path] and path.startswith("/api/")}
    assert {path for path in reads - asked if not NOT_FOR_THE_CLIENT.match(path)} == set()
    for request, _ in recorder.exchanges:
        known = paths.get(request.url.path, {}).get("get", {}).get("parameters", ())
        assert set(request.url.params) <= {each["name"] for each in known}, request.url
    demo.call("DELETE", f"/dead-letters/{arguments['letter_id']}")


def test_a_reply_is_typed_and_holds_all_that_the_server_sent(demo, client):
    impact = client.impact(RIDERS, "email")
    assert {each.fqn.split(".")[-1] for each in impact.assets} >= {"mailing_list", "lapsed_riders"}
    assert datetime.now(UTC) - impact.jobs[0].last_seen < timedelta(days=3)
    graph = client.graph(RIDERS, columns=True)
    assert json.loads(msgspec.json.encode(graph)) == demo.get("/graph", asset=RIDERS, columns=True)


def unordered(value):
    if isinstance(value, dict):
        return {name: unordered(each) for name, each in value.items()}
    return sorted(map(unordered, value), key=str) if isinstance(value, list) else value


@pytest.mark.parametrize(
    "read",
    [
        lambda client: client.impact("hire_db.default.hire.trips"),
        lambda client: client.impact("hire_db.default.hire.trips", "rider_id"),
        lambda client: client.graph("warehouse.analytics.marts.paid_trips", upstream=9, columns=True),
        lambda client: client.graph("hire_db.default.hire.trips", "started_at", downstream=9, indirect=True).edges,
        lambda client: client.search("riders"),
        lambda client: client.tagged("pii"),
        lambda client: client.asset_runs(RIDERS),
        lambda client: client.changes("2000-01-01"),
        lambda client: client.unused_columns(),
    ],
)
def test_small_pages_join_to_the_same_reply_as_one_large_page(demo, client, read):
    paged = read(Lineway(demo.url, demo.token, transport=(recorder := Recorder(page=2))))
    assert len(recorder.exchanges) > 1
    assert unordered(msgspec.to_builtins(paged)) == unordered(msgspec.to_builtins(read(client)))


def test_a_limit_spans_pages_and_says_that_there_is_more(client, monkeypatch):
    everything = client.asset_runs(RIDERS)
    monkeypatch.setattr(connection, "_PAGE_SIZE", 2)
    some = client.asset_runs(RIDERS, limit=5)
    assert (some.runs, bool(some.next), everything.next) == (everything.runs[:5], True, None)
    assert all(newer.run.started_at >= older.run.started_at for newer, older in pairwise(some.runs))


def test_refusals_have_their_kind(client):
    with pytest.raises(NotFoundError, match="nowhere"):
        client.asset("nowhere")
    with pytest.raises(LinewayError, match=f"(?s)Several names end in 'riders'.*{LAKE_RIDERS}"):
        client.find("riders")


def test_importing_it_loads_none_of_the_servers_libraries():
    code = "import sys, lineway.client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"pydantic", "fastapi", "asyncpg", "sqlglot", "pyarrow"}.isdisjoint(loaded)


@pytest.mark.slow
def test_the_reply_types_are_of_this_servers_openapi(demo):
    current = client_types.client_types(demo.http.get("/openapi.json").json()) == client_types.TYPES.read_text()
    assert current, "The API has changed. Run `python services/web/api_types.py`."
