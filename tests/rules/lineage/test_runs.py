"""Runs, pipelines and what events say about assets."""

import pytest

from lineway.query.profiles import asset_profiles
from lineway.rules.lineage.evidence import Column, Label
from tests.support.events import SPARK_ACTION, SPARK_APPLICATION, event, schema, table, under


async def states(graph):
    return {(run["namespace"], run["runId"]): run["state"] for run in await graph.export("run")}


@pytest.mark.parametrize(
    ("kinds", "state"),
    [
        ("OTHER START", "RUNNING"),
        ("COMPLETE RUNNING", "COMPLETE"),
        ("ABORT COMPLETE", "ABORT"),
        ("FAIL complete", "FAIL"),
    ],
)
async def test_the_worst_ending_is_the_state(graph, kinds, state):
    for hour, kind in enumerate(kinds.split()):
        await graph.send(event(kind=kind, hour=hour, run="1"), event(kind="START", run="1", namespace="other"))
    assert await states(graph) == {("jobs", "1"): state, ("other", "1"): "RUNNING"}


async def test_an_application_joins_its_actions_and_shows_their_failure(graph):
    await graph.send(event(run="app", job="app", job_facets=SPARK_APPLICATION))
    assert await graph.names("pipeline") == []
    await graph.send(
        event(
            "a",
            "x",
            "FAIL",
            run="action",
            job="app.save",
            run_facets=under("app", "app", "nightly", "r"),
            job_facets=SPARK_ACTION,
        )
    )
    assert await graph.names("pipeline") == ["openlineage.jobs-nightly"]
    assert await states(graph) == {("jobs", "app"): "FAIL", ("jobs", "action"): "FAIL"}
    assert await graph.connection.fetchval("SELECT count(DISTINCT pipeline) = 1 AND count(pipeline) = 2 FROM run")


async def test_a_better_informed_event_moves_the_run_and_leaves_no_empty_pipeline(graph):
    shell = under("databricks_shell", "cluster")
    await graph.send(event("a", "x", "START", run="1", run_facets=shell))
    assert await graph.names("pipeline") == ["openlineage.jobs-databricks_shell"]
    environment = {"environment-properties": {"environment-properties": {"spark.databricks.job.id": "42"}}}
    await graph.send(event("a", "x", "RUNNING", run="1", run_facets=shell | environment))
    await graph.configure(defaultPipelineService="jobs.prod")
    assert await graph.names("pipeline") == ['"jobs.prod".jobs-job_42']
    assert [edge["pipeline"] for edge in await graph.export("edge")] == ['"jobs.prod".jobs-job_42']


async def test_a_real_name_beats_the_placeholder_of_a_first_event(graph):
    await graph.send(event("a", "x", "START", run="1", job="unknown"), event("a", "x", run="1", job="app", hour=1))
    assert await graph.names("pipeline") == ["openlineage.jobs-app"]


async def test_pipelines_that_join_to_one_name_stay_two(graph):
    await graph.send(event("a", "x", namespace="a-b", job="c"), event("a", "x", namespace="a", job="b-c"))
    assert await graph.edges() == ["a>x", "a>x"]


async def test_each_facet_is_the_newest_said_and_can_be_deleted(graph):
    nested = {"fields": [{"name": "address", "type": "struct", "fields": [{"name": "city"}]}]}
    described = {"documentation": {"description": "Old"}, "ownership": {"owners": [{"name": "team:sales"}]}}
    await graph.send(
        event([], [table("x", schema=nested, documentation={"_deleted": True})], hour=2),
        event(
            [], [table("x", schema=schema("id"), tags={"tags": [{"key": "pii", "value": True}]}, **described)], hour=1
        ),
    )
    await graph.drain()
    (profile,) = (
        await asset_profiles(graph.connection, [await graph.connection.fetchval("SELECT id FROM asset")])
    ).values()
    assert profile.columns == [Column("address", "struct"), Column("address.city")]
    assert (profile.description, profile.owners, profile.tags) == ("", ["team:sales"], [Label("pii", "True")])


@pytest.mark.parametrize(
    "junk", [None, 3, "text", [], [None], {"fields": 3}, {"fields": [None, {"name": None}]}, {"run": {}, "job": None}]
)
async def test_facets_of_any_shape_cost_nothing_else(graph, junk):
    names = "schema columnLineage symlinks lifecycleStateChange lineage parent sql jobType tags outputStatistics"
    for hour, facets in enumerate((junk, dict.fromkeys(names.split(), junk))):
        odd = event(
            [table("a") | {"facets": facets}, None],
            [table("x") | {"facets": facets, "outputFacets": facets}],
            hour=hour,
        )
        odd["run"]["facets"] = odd["job"]["facets"] = facets
        await graph.send(odd)
    assert await graph.edges() == ["a>x"]


async def test_text_that_postgres_cannot_index_or_hold_is_kept(graph):
    long = "".join(chr(0x4E00 + n * 7919 % 20_000) for n in range(5000))
    odd = table(f"{long}\0", schema=schema(long, "\0"))
    await graph.send(event([odd], "x", job=f"{long}\0", run=f"{long}\0", job_facets={"sql": {"query": "\0"}}))
    assert await graph.edges() == [f"{long}\N{SYMBOL FOR NULL}>x"]
