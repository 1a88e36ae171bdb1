from tests.support.events import event, fqn, schema, table


def test_an_asset_shows_the_newest_of_what_was_said(api):
    nested = {"fields": [{"name": "home", "type": "struct", "fields": [{"name": "city"}]}, {"name": "a.b"}]}
    facets = {
        "schema": nested,
        "documentation": {"description": "One row a rider"},
        "ownership": {"owners": [{"name": "team:maps"}]},
        "tags": {"tags": [{"key": "pii", "value": "true", "field": "home"}]},
    }
    api.send(event([], [table("riders", **facets)], hour=1))
    asset = api.get("/asset", fqn=fqn("riders"))
    assert [(each["name"], each["depth"]) for each in asset["columns"]] == [("home", 0), ("home.city", 1), ("a.b", 0)]
    assert (asset["description"], asset["owners"]) == ("One row a rider", ["team:maps"])
    assert asset["tags"] == [{"key": "pii", "value": "true", "column": "home"}]

    api.send(event([], [table("riders", ownership={"_deleted": True})], hour=2))
    asset = api.get("/asset", fqn=fqn("riders"))
    assert (asset["description"], asset["owners"], asset["inCatalog"]) == ("One row a rider", [], False)
    assert (asset["firstSeen"], asset["lastSeen"]) == ("2026-03-01T01:00:00Z", "2026-03-01T02:00:00Z")


def test_schema_history_names_each_change_and_ends_with_today_s(api):
    retyped = {"fields": [{"name": "a", "type": "int"}, {"name": "c", "type": "text"}]}
    said = [
        {"schema": schema("a", "b")},
        {"schema": schema("a", "b"), "documentation": {"description": "Only the words changed"}},
        {"schema": retyped},
        {"schema": schema("a", "b")},
    ]
    api.send(*(event([], [table("drift", **facets)], job="drift", hour=hour) for hour, facets in enumerate(said)))
    versions = api.every("/asset/schemas", "versions", fqn=fqn("drift"), limit=2)
    assert [(each["firstSeen"][11:13], each["added"], each["removed"]) for each in versions] == [
        ("03", ["b"], ["c"]),
        ("02", ["c"], ["b"]),
        ("00", [], []),
    ]
    assert versions[1]["retyped"] == [{"name": "a", "before": "text", "after": "int"}]


def test_an_asset_s_runs_carry_counts_and_assertions(api):
    def written(rows):
        return table("counted") | {"outputFacets": {"outputStatistics": {"rowCount": rows, "size": rows * 10}}}

    checks = {"dataQualityAssertions": {"assertions": [{"assertion": "unique", "success": False, "column": "id"}]}}
    api.send(
        *(event([f"from{hour % 2}"], [written(hour)], job="count", hour=hour) for hour in range(1, 6)),
        event([table("counted") | {"inputFacets": checks}], job="check", hour=5),
    )
    writes = api.every("/asset/runs", "runs", fqn=fqn("counted"), role="write", limit=2)
    assert [(each["written"]["rows"], each["written"]["bytes"]) for each in writes] == [
        (n, n * 10) for n in (5, 4, 3, 2, 1)
    ]
    (check,) = api.get("/asset/runs", fqn=fqn("counted"), role="read")["runs"]
    assert check["read"]["assertions"] == [{"name": "unique", "success": False, "column": "id"}]
    assert len(api.every("/asset/runs", "runs", fqn=fqn("counted"), limit=1)) == 6


def test_an_edge_shows_the_sql_of_each_pipeline_s_last_run(api):
    api.send(
        event(["x"], ["y"], job="one", hour=1, job_facets={"sql": {"query": "SELECT 1"}}),
        event(["x"], ["y"], job="one", hour=3, job_facets={"sql": {"query": "SELECT 3"}}),
        event(["x"], ["y"], job="two", hour=2),
    )
    edges = api.every("/edge", "edges", source=fqn("x"), target=fqn("y"), limit=1)
    assert [(each["job"], each["sql"], each["run"]["runId"]) for each in edges] == [
        ("one", "SELECT 3", "one-3"),
        ("two", None, "two-2"),
    ]


def test_what_an_admin_has_deleted_is_gone_from_every_read(api):
    api.send(event(["kept"], [table("erased", schema=schema("erased_column"))], job="erased_job"))
    api.lineway.call("POST", "/corrections", {"kind": "delete-asset", "asset": fqn("erased")})
    api.lineway.call("POST", "/corrections", {"kind": "delete-pipeline", "pipeline": "openlineage.jobs-erased_job"})
    api.lineway.settle()
    assert api.get("/search", q="erased")["hits"] == api.graph("kept")["edges"] == []
    assert api.get("/impact", asset=fqn("kept"))["jobs"] == api.get("/asset/runs", fqn=fqn("kept"))["runs"] == []
    assert api.refusal("/asset", fqn=fqn("erased"))[0] == 404
    assert api.refusal("/run", namespace="jobs", runId="erased_job-0")[0] == 404


def test_the_spark_settings_point_at_this_server(api):
    assert api.lineway.url in api.get("/spark-config", format="properties")["text"]
    assert api.refusal("/spark-config", format="cobol")[0] == 400
