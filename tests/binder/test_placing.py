"""The binder places runs in pipelines by their ancestors and by `pipelineRules`."""

import asyncio
import json
import random
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, note
from hypothesis import strategies as st

from lineway.admin.run_expiry import expire_runs
from lineway.query.lookup import find_pipeline
from lineway.query.runs import find_run, pipeline_runs, run_detail
from tests.binder.histories import one_of, rounds
from tests.support.events import SPARK_ACTION, SPARK_APPLICATION, event, fqn, under
from tests.support.graph import open_graph

DAG = {"jobType": {"integration": "AIRFLOW", "jobType": "DAG"}}
TASK = {"jobType": {"integration": "AIRFLOW", "jobType": "TASK"}}
TRINO = {"jobType": {"integration": "TRINO", "jobType": "QUERY"}}
SESSIONS = ["tidy_0a1b2c3d_1111_4222_8333_444455556666", "tidy_9f8e7d6c_1111_4222_8333_444455556666"]


async def pipelines(graph):
    return [
        name.removeprefix("openlineage.").strip('"').removeprefix("jobs-") for name in await graph.names("pipeline")
    ]


async def send_slowly(graph, events):
    for each in events:
        await graph.send(each)
        await graph.drain()


async def top_runs(graph, name):
    await graph.drain()
    pipeline = await find_pipeline(graph.connection, f"openlineage.jobs-{name}")
    return sorted(run.run_id for run in (await pipeline_runs(graph.connection, pipeline, 100, None)).runs)


async def jobs(graph):
    await graph.drain()
    return [
        row[0] for row in await graph.connection.fetch('SELECT DISTINCT job_name COLLATE "C" FROM variant ORDER BY 1')
    ]


@pytest.mark.parametrize("order", [list, reversed])
async def test_one_job_follows_each_of_its_runs_to_its_own_dag(graph, order):
    events = []
    for dag in ("daily", "weekly"):
        task, app = f"{dag}.submit", f"app-{dag}"
        events += [
            event(job=dag, run=dag, job_facets=DAG),
            event(job=task, run=task, run_facets=under(dag, dag), job_facets=TASK),
            event(job="app", run=app, run_facets=under(task, task), job_facets=SPARK_APPLICATION),
            event([dag], ["out"], job="app.save", run=f"{app}.save", run_facets=under("app", app, task, task)),
        ]
    await send_slowly(graph, order(events))
    edges = await graph.export("edge")
    assert {(each["source"], each["pipeline"]) for each in edges} == {
        (fqn(dag), f"openlineage.jobs-{dag}") for dag in ("daily", "weekly")
    }
    assert await pipelines(graph) == ["daily", "weekly"]


async def test_a_root_stands_where_no_dag_is_on_the_way(graph):
    await graph.send(
        event(job="top", run="t"),
        event(job="middle", run="m", run_facets=under("top", "t")),
        event(["a"], ["b"], run_facets=under("middle", "m", "named_root", "r")),
    )
    assert [each["pipeline"] for each in await graph.export("edge")] == ["openlineage.jobs-named_root"]


async def test_a_triggered_dag_is_a_run_of_its_own_pipeline_and_names_its_trigger(graph):
    await graph.send(
        event(job="first", run="f", job_facets=DAG),
        event(job="first.go", run="go", run_facets=under("first", "f", "first"), job_facets=TASK),
        event(kind="FAIL", job="second", run="s", run_facets=under("first.go", "go", "first", "f"), job_facets=DAG),
        event(["a"], ["b"], job="second.load", run_facets=under("second", "s", "first", "f"), job_facets=TASK),
    )
    assert (await top_runs(graph, "first"), await top_runs(graph, "second")) == (["f"], ["s"])
    detail = await run_detail(graph.connection, await find_run(graph.connection, "jobs", "s"))
    assert [(each.run_id, each.child_failed) for each in detail.ancestors] == [("f", False), ("go", False)]


async def test_a_deep_chain_and_a_cycle_each_get_one_pipeline(graph):
    chain = [event(job=f"step{n}", run=f"r{n}", run_facets=under(f"step{n - 1}", f"r{n - 1}")) for n in range(1, 1200)]
    await graph.send(*chain[600:])
    await graph.drain()
    await graph.send(*chain[:600])
    assert await pipelines(graph) == ["step0"]
    await send_slowly(graph, [event(job=a, run=a, run_facets=under(b, b)) for a, b in ("xy", "yz", "zx")])
    assert len(await pipelines(graph)) == 2


async def test_runs_that_agree_with_their_parents_are_not_queued_for_placing(graph):
    for each in (
        event(["a"], ["b"], job="app.save", run_facets=under("app", "a", "named", "a"), job_facets=SPARK_ACTION),
        event(job="app", run="a", job_facets=SPARK_APPLICATION),
        event(job="dag", run="d", job_facets=DAG),
        event(job="dag.task", run="t", run_facets=under("dag", "d", "dag"), job_facets=TASK),
        event(job="query", run_facets=under("dag.task", "t", "dag", "d")),
    ):
        await graph.send(each)
    assert not await graph.connection.fetch("SELECT FROM work WHERE kind = 'run'")


def query(number, inputs=(), outputs=(), sql="SELECT 1", **context):
    """The START and the COMPLETE of a Trino query."""
    options = {
        "hour": number,
        "job": f"20260301_000000_{number:05}_abcde",
        "job_facets": TRINO | {"sql": {"query": sql}},
        "run_facets": {"trino_query_context": context},
    }
    return [event(kind="START", **options), event(inputs, outputs, **options)]


@pytest.mark.parametrize("order", [list, reversed])
async def test_a_trino_query_is_named_after_its_target_or_else_its_sender(graph, order):
    events = [
        *query(1, ["old"], ["daily"], "CREATE TABLE daily AS TABLE old", user="ana"),
        *query(2, ["new"], ["daily"], "CREATE OR REPLACE TABLE daily AS TABLE new", user="ana"),
        *query(3, ["late"], ["daily"], "INSERT INTO daily TABLE late", user="ben"),
        *query(4, ["daily"], user="ana", source="cli"),
        *query(5, ["daily"], source="superset"),
        *query(6, ["daily"]),
    ]
    await send_slowly(graph, order(events))
    assert sorted(await pipelines(graph)) == await jobs(graph) == ["ana", "dw.public.daily", "queries", "superset"]
    assert (await graph.edges(), await graph.edges(current=False)) == (["late>daily", "new>daily"], ["old>daily"])


async def test_only_trino_s_query_ids_give_way(graph):
    await graph.send(event([], ["a"], job="20260301_000000_00001_abcde"), event([], ["b"], job="etl", job_facets=TRINO))
    assert await pipelines(graph) == ["20260301_000000_00001_abcde", "etl"]


async def test_a_notebook_s_sessions_are_runs_of_one_job(graph):
    notebook = {"spark_properties": {"properties": {"spark.synapse.context.notebookname": "Tidy"}}}
    for hour, (session, source) in enumerate(zip(SESSIONS, "ab", strict=True)):
        options = {"hour": hour, "job": f"{session}.save"}
        await graph.send(
            event([source], ["c"], "START", run_facets=under(session, session) | notebook, **options),
            event([source], ["c"], run_facets=under(session, session), **options),
        )
    await graph.send(event(job="named.save", run_facets=under("named", "n") | notebook))
    assert (await pipelines(graph), await jobs(graph)) == (["Tidy", "named"], ["Tidy.save", "named.save"])
    assert (await graph.edges(), await top_runs(graph, "Tidy")) == (["b>c"], SESSIONS)


@pytest.mark.parametrize(("tagged_job", "expected"), [("7", "Nightly load"), ("8", "job_7")])
async def test_a_databricks_job_is_named_by_the_tags_of_its_own_cluster(graph, tagged_job, expected):
    tags = json.dumps([{"key": "JobId", "value": tagged_job}, {"key": "RunName", "value": "Nightly load"}])
    properties = {"spark.databricks.job.id": "7", "spark.databricks.clusterUsageTags.clusterAllTags": tags}
    environment = {"environment-properties": {"environment-properties": properties}}
    await graph.send(event(job="host.save", run_facets=under("databricks_shell", "a") | environment))
    assert await pipelines(graph) == [expected]


def export_of(day, source):
    name = f"export_2026030{day}"
    return event([source], ["out"], hour=day, job=f"{name}.save", run_facets=under(name, name))


@pytest.mark.parametrize("expired", [False, True])
async def test_a_rule_reaches_the_past_and_can_be_undone(graph, expired):
    await graph.send(export_of(1, "a"), export_of(2, "b"), event(job="other"))
    before = await graph.export("edge")
    if expired:
        await expire_runs(graph.connection, datetime.now(UTC) + timedelta(days=1), 100)
    await graph.configure(pipelineRules={"export_2*": "export"})
    assert (await pipelines(graph), await jobs(graph)) == (["export", "other"], ["export_*.save", "other"])
    assert (await graph.edges(), await graph.edges(current=False)) == (["b>out"], ["a>out"])
    assert await top_runs(graph, "export_20260301") == ([] if expired else ["export_20260301", "export_20260302"])
    await graph.configure()
    assert await graph.export("edge") == before


async def test_a_rule_moves_more_runs_than_one_piece_takes(graph, monkeypatch):
    monkeypatch.setattr("lineway.binder.ruling.RUNS_A_PIECE", 3)
    await graph.send(*(event(["a"], ["b"], hour=hour) for hour in range(10)))
    await graph.drain()
    await graph.configure(pipelineRules={"load": "renamed"})
    await graph.send(event(["a"], ["b"], hour=10))
    assert (await pipelines(graph), len(await top_runs(graph, "renamed"))) == (["renamed"], 11)


async def test_a_rule_that_groups_distinct_jobs_lets_none_supersede_another(graph):
    await graph.configure(pipelineRules={"load_*": "load"})
    await graph.send(event(["a"], ["c"], job="load_1"), event(["b"], ["c"], hour=1, job="load_2"))
    assert (await pipelines(graph), await graph.edges()) == (["load"], ["a>c", "b>c"])


async def test_corrections_follow_their_pipelines_into_a_rule_s(graph):
    await graph.send(*(event([name], ["out"], job=f"load_{name}") for name in "abcd"))
    deletion = await graph.correct(kind="delete-pipeline", pipeline="openlineage.jobs-load_a")
    await graph.correct(kind="retire-pipeline", pipeline="openlineage.jobs-load_b")
    await graph.correct(kind="suppress-edge", source=fqn("c"), target=fqn("out"), pipeline="openlineage.jobs-load_c")
    await graph.correct(kind="add-edge", source=fqn("b"), target=fqn("d"))
    await graph.configure(pipelineRules={"*": "load"})
    assert (await graph.edges(), await graph.edges(current=False)) == (["b>d", "d>out"], ["b>out"])
    assert await top_runs(graph, "load") == ["load_b-0", "load_c-0", "load_d-0"]
    await graph.undo(deletion)
    assert await graph.edges() == ["a>out", "b>d", "d>out"]


async def test_writers_and_binders_that_work_at_once_place_every_run(graph, graph_url):
    events = [event(job=f"top{chain}", run=f"{chain}.0") for chain in range(15)] + [
        event(job=f"step{n}", run=f"{chain}.{n}", run_facets=under(f"step{n - 1}", f"{chain}.{n - 1}"))
        for chain in range(15)
        for n in range(1, 7)
    ]
    random.Random(1).shuffle(events)
    await graph.configure(pipelineRules={"top1*": "ones"})

    async def work(share):
        async with open_graph(graph_url) as worker:
            for start in range(0, len(share), 3):
                await worker.send(*share[start : start + 3])
                await worker.binder.take_turn(bulk=False)

    await asyncio.gather(*(work(events[n::3]) for n in range(3)))
    assert await pipelines(graph) == ["ones", "top0", *(f"top{n}" for n in range(2, 10))]


# A run that names no pipeline follows a child through a rule. It cannot if its children have since contradicted
# themselves, by naming another parent or pipeline, so such a run is left out. It has no lineage.
PLACED_RUNS = """
    SELECT run_id, pipeline, variant FROM run r
    WHERE pipeline_claim > 0
        OR EXISTS (SELECT FROM run WHERE parent = r.key AND pipeline_claim | (1::bigint << 63) = r.pipeline_claim)
    ORDER BY key
"""
RUNS = "abcdefg"
RULES = [{}, {}, {"job_a": "ruled"}, {"job_*": "all", "job_b": "b"}, {"*#jobs": "scoped"}]


@st.composite
def family_events(draw):
    run, parent = draw(one_of(*RUNS)), draw(one_of(None, *RUNS))
    job_facets = draw(one_of({}, {}, {}, DAG, SPARK_APPLICATION) if run in "abc" else one_of({}, TASK))
    run_facets = under(f"job_{parent}", parent, draw(one_of(None, None, None, "job_a", "top")), "r") if parent else {}
    name = f"job_{parent}.task" if job_facets is TASK else f"job_{run}"
    datasets = ([], []) if job_facets is SPARK_APPLICATION else ([draw(one_of(*"xy"))], ["z"])
    hour = draw(st.integers(0, 5))
    return event(*datasets, hour=hour, job=name, run=run, run_facets=run_facets, job_facets=job_facets)


STEPS = st.one_of(
    family_events(), family_events(), family_events(), st.just("drain"), one_of(*RULES).map(lambda r: [r])
)


@rounds(2)
@given(st.lists(STEPS, min_size=6, max_size=20), one_of(*RULES))
async def test_placing_depends_only_on_the_set_of_events_and_today_s_rules(graph, _round, steps, rules):
    async def outcome():
        export = await graph.export()
        return export, await graph.connection.fetch(PLACED_RUNS)

    note(f"{rules=}, {steps=}")
    await graph.clear()
    await graph.configure(pipelineRules=rules)
    await graph.send(*(step for step in steps if isinstance(step, dict)))
    expected = await outcome()

    await graph.clear()
    for step in steps:
        if isinstance(step, list):
            await graph.configure(pipelineRules=step[0])
        else:
            await (graph.drain() if step == "drain" else graph.send(step))
    await graph.configure(pipelineRules=rules)
    assert await outcome() == expected
