"""Walks every route of the OpenAPI document as an outsider, and looks for the marker in each reply."""

import json
import re

import pytest

from lineway.integrations.openmetadata.reads import reference
from tests.api.restrictions.secrets_graph import FILES, MARKER, SALARIES, events
from tests.support.events import WAREHOUSE, at, fqn

ASSETS = [*map(fqn, ("orders", "riders", "totals", "report", "cities", "zebra_moved")), SALARIES, FILES]
PIPELINES = [f"openlineage.jobs-{name}" for name in ("payroll", "sum", "export", "load_zebra_salaries", "report")]
RUNS = [
    {"namespace": "jobs", "runId": run}
    for run in sorted({each["run"]["runId"] for each in events() if "run" in each} | {"mentioned"})
]
PAIRS = [
    {"source": source, "target": target}
    for source, target in [
        *((fqn(source), fqn("totals")) for source in ("orders", "riders", "report", "cities")),
        (fqn("riders"), fqn("ranks")),
        (fqn("orders"), SALARIES),
        (FILES, fqn("totals")),
    ]
]
WORDS = ["zebra", "ZEBRA_PAY", "zebra_salaries", "hr", "dw", "warehouse", "vault", "jobs", "id", "a", "hr.id", "hidden"]
COLUMNS = [{"asset": fqn("orders"), "column": "amount"}, {"asset": fqn("totals"), "column": "total"}]
PERIODS = [{"from": at(-1)}, {"from": at(3), "to": at(5)}, {"from": at(5), "asset": fqn("riders")}]
DATASETS = [(WAREHOUSE, "dw.hr.zebra_salaries"), ("s3://lake", "zebra_location"), (WAREHOUSE, "dw.hr.zebra_old")]
DATASETS += [(WAREHOUSE, "dw.public.orders"), ("mysql://zebrahost:3306", "zebradb.zebra_staff")]
CORRECTIONS = [
    {"kind": "delete-asset", "asset": SALARIES},
    {"kind": "suppress-edge", "source": fqn("orders"), "target": SALARIES},
    {"kind": "retire-job", "namespace": "jobs", "job": "load_zebra_salaries"},
    {"kind": "retire-pipeline", "pipeline": "openlineage.jobs-load_zebra_salaries"},
    {"kind": "retract-run", "namespace": "jobs", "runId": "action"},
    {"kind": "retire-job", "namespace": "jobs", "job": "scan"},
]
# These name only what an outsider sees, but would change edges that have a hidden end.
VISIBLE_CORRECTIONS = [
    *({"kind": "delete-asset", "asset": fqn(name)} for name in ("orders", "riders", "totals")),
    {"kind": "retire-pipeline", "pipeline": "openlineage.jobs-sum"},
]


def each(name, values, **more):
    return [{name: value, **more} for value in values]


# Each request is a dictionary of path and query parameters; `json` is its body. A request that holds the marker must
# get the same reply as one that holds an unknown word in its place. Any other reply must not hold the marker.
REQUESTS = {
    "GET /search": each("q", WORDS, limit=1000),
    "GET /names": each("ending", [*WORDS, "zebra_salaries.zebra_pay", "jobs-load_zebra_salaries", SALARIES]),
    "GET /asset": [*each("fqn", ASSETS), *each("fqn", ASSETS, at=at(3))],
    "GET /browse": [
        *each("under", ["", WAREHOUSE, *(f"{WAREHOUSE}.{name}" for name in ("dw", "dw.hr", "dw.public"))]),
        *each("under", ["s3://lake/", "mysql://zebrahost:3306", SALARIES, FILES]),
    ],
    "GET /troubles": [{}],
    "POST /names/short": each("json", [*each("assets", [[name] for name in ASSETS]), {"pipelines": PIPELINES}]),
    "GET /asset/schemas": each("fqn", ASSETS),
    "GET /asset/runs": each("fqn", ASSETS),
    "GET /graph": [
        *each("asset", ASSETS, columns=True, past=True, upstream=9, downstream=9),
        *each("at", [at(3), at(5)], asset=fqn("orders"), columns=True, past=True),
        *each("pipeline", PIPELINES, columns=True),
        *(column | {"indirect": True} for column in COLUMNS),
        {"asset": fqn("totals"), "column": "zebra_pay"},
    ],
    "GET /impact": [*each("asset", ASSETS), *COLUMNS, *each("format", ["csv", "markdown"], asset=fqn("orders"))],
    "GET /tags": [{}],
    "GET /tagged": each("tag", ["pay", "zebra"]),
    "GET /asset/tags": each("fqn", ASSETS),
    "PUT /tags": each("json", each("asset", [SALARIES, fqn("orders")], tag="spare")),
    "DELETE /tags": each("asset", [SALARIES, fqn("cities")], tag="pay"),
    "GET /unused": [{"days": 1}],
    "GET /unused/columns": [{}, *each("asset", ASSETS)],
    "GET /path": PAIRS,
    "GET /edge": [*PAIRS, *(pair | {"at": at(hour)} for pair in PAIRS for hour in (3, 99))],
    "POST /mermaid": [{"json": {"names": [fqn("orders")], "arrows": []}}],
    "GET /why": PAIRS,
    "GET /changes": PERIODS,
    "GET /changes/all": [*PERIODS, *each("format", ["csv", "markdown"], **PERIODS[0])],
    "GET /changes/edges": PERIODS,
    "GET /changes/failed": PERIODS,
    "GET /changes/schemas": PERIODS,
    "GET /changes/stopped": PERIODS,
    "GET /pipelines": [{}, {"q": "zebra"}, {"state": "FAIL"}, {"silent": True}],
    "GET /pipeline": each("fqn", PIPELINES),
    "GET /pipeline/runs": each("fqn", PIPELINES),
    "GET /pipeline/trend": each("fqn", PIPELINES),
    "GET /run": RUNS,
    "GET /run/dead-letters": RUNS,
    "GET /run/children": RUNS,
    "GET /run/stale": RUNS,
    "GET /run/upstream": RUNS,
    "GET /diagnosis": each("asset", ASSETS),
    "POST /diagnosis/states": [{"json": {"assets": [asset]}} for asset in ASSETS],
    "GET /feed": [{}],
    "GET /channels": [{}],
    "POST /watches": each("json", [*each("asset", ASSETS, channel="ops"), *each("pipeline", PIPELINES, channel="ops")]),
    "GET /watches": [{}],
    "DELETE /watches/{watch_id}": each("watch_id", [1, 2]),
    "PUT /deadlines": each("json", each("asset", ASSETS, by=None)),
    "GET /sql/unread": [{}],
    "POST /sql/lineage": each("json", each("sql", [f"SELECT * FROM {name}" for name in ("zebra_salaries", "totals")])),
    "POST /sql/check": each(
        "json",
        [
            {"files": [{"path": "change.sql", "sql": sql.format(name)}]}
            for name in ("zebra_salaries", "orders", "totals", "report")
            for sql in (
                "DROP TABLE {}",
                "CREATE OR REPLACE VIEW {} AS SELECT * FROM totals",
                "ALTER TABLE {} DROP amount",
            )
        ],
    ),
    "GET /export": [{}, {"details": True}],
    "POST /mcp": each(
        "json",
        [
            {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": {"name": name}}}
            for tool in ("show", "lineage", "impact", "diagnose", "changes")
            for name in ("orders", "totals", "zebra_salaries")
        ],
    ),
    "GET /explain": [{"namespace": namespace, "name": name} for namespace, name in DATASETS],
    "GET /unresolved": [{}],
    "GET /lineage/{entity_type}/name/{fqn}": [
        *each("fqn", ASSETS, entity_type="table", upstreamDepth=3, downstreamDepth=3),
        *each("fqn", PIPELINES, entity_type="pipeline", upstreamDepth=3, downstreamDepth=3),
    ],
    "GET /lineage/{entity_type}/{entity_id}": each(
        "entity_id", [reference("table", name).id for name in ASSETS], entity_type="table"
    ),
    "GET /corrections": [{}, *each("asset", ASSETS)],
    "POST /corrections": [
        *each("json", [*CORRECTIONS, *VISIBLE_CORRECTIONS], dryRun=True),
        *each("json", CORRECTIONS),
    ],
    "DELETE /corrections/{correction_id}": [
        *each("correction_id", [1, 2], dryRun=True),
        *each("correction_id", [1, 2]),
    ],
    "GET /system/settings/openLineageSettings": [{}],
    "GET /catalog/services": [{}],
    "GET /publishing": [{}],
    "GET /losses": [{}],
    "GET /status": [{}],
    "GET /status/wait": [{}],
    "GET /spark-config": [{}],
    "GET /tokens/self": [{}],
    "GET /healthz": [{}],
    "GET /readyz": [{}],
    "GET /metrics": [{}],
}
# These take no name and read no lineage.
SIGN_IN = {
    *("GET /sign-in", "GET /sign-in/ways", "GET /callback", "POST /sign-in/device", "POST /sign-in/device/token"),
    *("POST /session", "POST /sign-out"),
    *("GET /personal-tokens", "POST /personal-tokens", "DELETE /personal-tokens/{token_id}"),
}
UNCOVERED = """
An editor is not refused at {routes}, and this test does not know what to ask there.
Add each to REQUESTS in {file}, with requests that reach the hidden parts of secrets_graph.py.
If a route shows a new kind of data, put some with the marker into secrets_graph.py, and list its table in
libs/lineway/query/masks.py.
"""


def ask(caller, route, request):
    method, path = route.split()
    in_path = re.findall(r"\{(.*?)\}", path)
    params = {name: value for name, value in request.items() if name not in (*in_path, "json")}
    prefix = "" if path in ("/healthz", "/readyz", "/metrics") else "/api/v1"
    return caller.http.request(method, prefix + path.format(**request), params=params, json=request.get("json"))


def test_every_route_is_walked_or_is_for_admins_and_producers(outsider):
    paths = outsider.http.get("/openapi.json").json()["paths"]
    routes = {f"{method.upper()} {path.removeprefix('/api/v1')}" for path in paths for method in paths[path]}
    admitted = []
    for route in sorted(routes - REQUESTS.keys()):
        reply = ask(outsider, route, dict.fromkeys(re.findall(r"\{(.*?)\}", route), 1))
        assert MARKER not in reply.text.lower(), route
        if route in SIGN_IN:
            continue
        if reply.status_code != 403 or not re.search("`(admin|ingest)`", reply.text):
            admitted.append(route)
    assert not admitted, UNCOVERED.format(routes=", ".join(admitted), file=__file__)
    assert REQUESTS.keys() <= routes


@pytest.mark.parametrize("route", REQUESTS)
def test_an_outsider_finds_the_marker_nowhere(outsider, route):
    statuses = set()
    for request in REQUESTS[route]:
        reply, asked = ask(outsider, route, request), json.dumps(request)
        statuses.add(reply.status_code)
        assert reply.status_code < 500, (request, reply.text)
        if MARKER in asked.lower():
            other = ask(outsider, route, json.loads(asked.replace(MARKER, "okapi").replace(MARKER.upper(), "OKAPI")))
            assert (reply.status_code, reply.text) == (other.status_code, other.text.replace("okapi", MARKER)), request
        else:
            assert MARKER not in reply.text.lower(), request
    assert min(statuses) < 400, f"No request was answered. Is a new table missing from masks.py? {reply.text}"


def test_the_same_requests_show_an_admin_the_marker(admin):
    """Otherwise the walk would prove nothing."""
    reads = {route: requests for route, requests in REQUESTS.items() if route.startswith("GET")}
    telling = {
        route.split()[1]
        for route, requests in reads.items()
        if any(MARKER in ask(admin, route, each).text.lower() for each in requests if MARKER not in str(each).lower())
    }
    assert telling >= {
        *("/search", "/names", "/asset/runs", "/graph", "/impact", "/path", "/edge", "/why", "/changes"),
        *("/changes/schemas", "/pipelines", "/pipeline", "/pipeline/runs", "/run", "/run/children", "/export"),
        *("/feed", "/watches", "/run/upstream", "/changes/all", "/changes/edges", "/changes/failed", "/pipeline/trend"),
        "/browse",
        *("/corrections", "/system/settings/openLineageSettings", "/lineage/{entity_type}/name/{fqn}"),
    }
