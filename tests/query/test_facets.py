import json
from urllib.parse import quote

import pytest

from lineway.rules.lineage.resolve import resolve
from lineway.rules.openlineage.events import parse_event
from tests.cli import commands
from tests.support.events import at, dataset, event, fqn, table

DBT_MODEL = {"jobType": {"integration": "DBT", "jobType": "MODEL"}}


def run(api, run_id):
    return api.get("/run", namespace="jobs", runId=run_id)


def nightly(day):
    """Returns a run whose two events carry different facets, all of which are new each day."""
    waited_for = {"job": {"namespace": "jobs", "name": "extract"}, "run": {"runId": f"e{day}"}}
    at_start = {
        "nominalTime": {"nominalStartTime": at(24 * day), "nominalEndTime": "never"},
        "jobDependencies": {"upstream": [waited_for, None]},
        "tags": {"tags": [{"key": "batch", "value": day}, {"key": "version", "source": "OPENLINEAGE_CLIENT"}]},
        "test": {"tests": [{"name": "unique_id", "status": "skip"}]},
    }
    at_end = {
        "externalQuery": {"externalQueryId": f"q{day}", "source": "bigquery"},
        "test": {"tests": [{"name": "unique_id", "status": "fail", "severity": "warn"}]},
    }
    read, written = table("in", version={"datasetVersion": day}), table("out", version={"datasetVersion": f"v{day}"})
    return [
        event([read], ["out"], "START", job="nightly", run=f"n{day}", hour=day, run_facets=at_start),
        event(["in"], [written], job="nightly", run=f"n{day}", hour=day + 0.5, run_facets=at_end),
    ]


def test_a_run_keeps_the_newest_of_each_facet_in_any_order_and_batching(api):
    api.send(*nightly(0))
    for each in reversed(nightly(1)):
        api.send(each)
    for day in (0, 1):
        found = run(api, f"n{day}")
        assert (found["logicalStart"], found["logicalEnd"]) == (f"2026-03-0{day + 1}T00:00:00Z", None)
        assert (found["externalQueryId"], found["externalQuerySource"]) == (f"q{day}", "bigquery")
        assert found["tests"] == [{"name": "unique_id", "status": "fail", "severity": "warn"}]
        assert found["tags"] == [{"key": "batch", "value": str(day), "column": None}]
        assert [(each["direction"], each["runId"]) for each in found["dependencies"]] == [("upstream", f"e{day}")]
        assert [each["version"] for each in found["inputs"] + found["outputs"]] == [str(day), f"v{day}"]
    assert [each["written"]["version"] for each in api.get("/asset/runs", fqn=fqn("out"))["runs"]] == ["v1", "v0"]
    printed = commands.run(api, "run", "jobs", "n1")
    for text in ("Period:", "q1 in bigquery", "batch: 1", "version v1", "unique_id  fail", "upstream  jobs  extract"):
        assert text in printed


def test_what_is_new_on_each_run_makes_no_new_report():
    def reports(day):
        dated = dataset("s3://in", f"orders_2026-03-0{day + 1}.csv"), dataset("bigquery", f"p.d.t$2026030{day + 1}")
        events = [parse_event(json.dumps(each).encode()) for each in (*nightly(day), event(dated, hour=day))]
        return {report for each in resolve(events).runs for report in each.reports}

    assert reports(0) == reports(1)


@pytest.mark.parametrize(
    ("location", "is_link"),
    [("https://git.example.com/etl/a.py", True), ("javascript:alert(1)//https://x", False), ("git@host:a.git", False)],
)
def test_only_a_web_address_is_a_link(api, location, is_link):
    name = location[:3]
    api.send(event(job=name, run=name, job_facets={"sourceCodeLocation": {"type": "git", "url": location}}))
    pipeline = api.get("/pipeline", fqn=f"openlineage.jobs-{name}")
    for shown in (run(api, name), pipeline, *pipeline["jobs"]):
        assert (shown["sourceCode"], shown["url"]) == (location, location if is_link else None)


def test_a_model_shows_its_type_its_tags_and_its_dashboard(api):
    board = {"name": "takings", "type": "dashboard", "url": "https://bi.example.com/7", "owner": {"name": "finance"}}
    model = table("model", dbt_model={"config": {"materialized": "view"}}, dbt_exposures={"exposures": [board]})
    source = table("source", datasetType={"datasetType": "TABLE"}, storage={"storageLayer": "delta"})
    tags = {"tags": {"tags": [{"key": "daily", "value": "true", "source": "DBT"}]}}
    api.send(event([source], [model], job="model", job_facets=DBT_MODEL, run_facets=tags))
    source, model, board = (api.get("/asset", fqn=name) for name in (fqn("source"), fqn("model"), "jobs.takings"))
    assert (source["type"], source["storage"], source["tags"]) == ("table", "delta", [])
    assert (model["type"], [tag["key"] for tag in model["tags"]]) == ("view", ["daily"])
    assert (board["kind"], board["url"], board["owners"]) == ("dashboard", "https://bi.example.com/7", ["finance"])
    assert [(hit["fqn"], hit["kind"]) for hit in api.get("/search", q="takings")["hits"]] == [
        ("jobs.takings", "dashboard")
    ]
    assert {each["fqn"] for each in api.get("/impact", asset=fqn("source"))["assets"]} == {fqn("model"), "jobs.takings"}
    assert "https://bi.example.com/7" in commands.run(api, "show", "jobs.takings")
    compatible = api.lineway.get(f"/lineage/table/name/{quote(fqn('model'), safe='')}")
    assert {node["type"] for node in compatible["nodes"]} == {"table", "dashboard"}


def test_great_expectations_assertions_are_shown(api):
    checks = {"assertions": [{"expectationType": "expect_not_null", "success": False, "column": "id"}]}
    api.send(event([table("checked") | {"inputFacets": {"greatExpectations_assertions": checks}}], run="suite"))
    assert run(api, "suite")["inputs"][0]["assertions"] == [
        {"name": "expect_not_null", "success": False, "column": "id"}
    ]
