"""`lineway import marquez`, from a real Marquez that holds the demo and a real Spark job's events."""

import json
from urllib.parse import quote

import pytest

from lineway.cli import importing
from lineway.client import Lineway
from lineway.local.demo import demo_events
from tests.bench.rig import Rig
from tests.bench.system import Counts
from tests.bench.system_marquez import Marquez
from tests.cli.commands import run
from tests.producers.graph import CAPTURES, read_capture
from tests.support.running import running

pytestmark = pytest.mark.slow

WAREHOUSE = quote("postgres://warehouse.example.com:5432", safe="")
FLEET = f"/api/v1/namespaces/{WAREHOUSE}/datasets/analytics.landing.fleet"


@pytest.fixture(scope="module")
def marquez():
    with Rig(scale=1) as rig, Marquez(rig, Counts()) as system:
        yield system.api


def post(marquez, events):
    for event in events:
        marquez.http.post("/api/v1/lineage", json=event).raise_for_status()


def annotate(marquez):
    """Does what a person can, in Marquez's UI or through its API."""
    fleet = marquez.http.get(FLEET).json()
    fields = [
        each | {"description": "The maker's name" if each["name"] == "model" else None} for each in fleet["fields"]
    ]
    described = {name: fleet[name] for name in ("type", "physicalName", "sourceName")}
    marquez.http.put(FLEET, json=described | {"fields": fields, "description": "Every bicycle"}).raise_for_status()
    job = "/api/v1/namespaces/airflow/jobs/nightly_lake"
    for route in (f"{FLEET}/tags/GOLD", f"{FLEET}/fields/repair_cost/tags/SENSITIVE", f"{job}/tags/CRITICAL"):
        marquez.http.put(f"/api/v1/tags/{route.rpartition('/')[2]}", json={}).raise_for_status()
        marquez.http.post(route).raise_for_status()


def outline(server):
    """Marquez drops the kind of each column edge, so only its ends are compared."""
    export = server.export()
    for edge in (each for each in export if each["record"] == "edge"):
        edge["columns"] = sorted({(each["source"], each["target"] or "") for each in edge["columns"]})
    return sorted(json.dumps(each) for each in export)


def test_an_interrupted_import_goes_on_and_gives_the_graph_that_the_events_give(
    marquez, lineway, new_database, tmp_path, monkeypatch
):
    spark = read_capture(CAPTURES / "spark-3.5-listener-1.37.0" / "join_aggregate.jsonl.gz")
    events = [*sorted(demo_events(), key=lambda event: event["eventTime"])[-110:], *spark]
    late, static = events[:6], {name: events[0][name] for name in ("eventTime", "producer", "job")}
    post(marquez, [*events[6:], static | {"schemaURL": events[0]["schemaURL"].replace("RunEvent", "JobEvent")}])
    annotate(marquez)
    monkeypatch.setenv("LINEWAY_CACHE_DIR", str(tmp_path))
    command = ["import", "marquez", f"{marquez.url}/api/v1/", "--page-size", 20]
    store, sent = importing._Sender.store, []

    def store_three_pages(sender, page, period):
        if len(sent) == 3:
            raise KeyboardInterrupt
        sent.append(len(page))
        return store(sender, page, period)

    with monkeypatch.context() as patch:
        patch.setattr(importing._Sender, "store", store_three_pages)
        output = run(lineway, *command, status=1)
    assert f"Stopped after {sum(sent)} events" in output
    output = run(lineway, *command)
    assert f"Sent {len(events) - len(late) - sum(sent)} events" in output
    assert "Added 3 tags and 2 descriptions." in output
    post(marquez, late)
    assert "Added 0 tags and 0 descriptions." in run(lineway, *command)
    assert "Sent 0 events" in run(lineway, *command)

    client = Lineway(lineway.url, lineway.token)
    fleet = client.asset(client.find("landing.fleet").fqn)
    assert fleet.description == "Every bicycle"
    assert [(each.name, each.type, each.description) for each in fleet.columns] == [
        ("bike_id", "int", None),
        ("model", "string", "The maker's name"),
        ("repair_cost", "decimal", None),
    ]
    assert [each.column for each in client.tagged("gold").columns if not each.inherited] == [None]
    assert [each.column for each in client.tagged("sensitive").columns][:2] == ["repair_cost", "margin"]
    assert [each.key for each in client.pipeline(client.find("nightly_lake").fqn).tags] == ["CRITICAL"]
    with new_database() as url, running(url) as direct:
        direct.send(*events)
        assert outline(lineway) == outline(direct)
        assert client.schema_changes("2000-01-01") == Lineway(direct.url, direct.token).schema_changes("2000-01-01")

    assert "job and dataset events (1)" in run(lineway, *command, "--restart")
    assert "answered 404" in run(lineway, "import", "marquez", f"{marquez.url}/elsewhere", status=1)
