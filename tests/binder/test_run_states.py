"""A run's state allows for retries and for streams that recover, in whatever order its events arrive."""

import pytest

from lineway.query.pipelines import list_pipelines
from lineway.query.runs import TREE_RUNS, find_run, run_detail
from tests.support.events import SPARK_ACTION, SPARK_APPLICATION, event, under

DAG = {"jobType": {"integration": "AIRFLOW", "jobType": "DAG"}}


async def failed_pipelines(graph):
    await graph.drain()
    return [each.name for each in (await list_pipelines(graph.connection, "", False, "FAIL", 100, None)).pipelines]


async def detail(graph, run_id):
    await graph.drain()
    return await run_detail(graph.connection, await find_run(graph.connection, "jobs", run_id))


def step(kind, hour, job="dag.task", job_facets=None, **instance):
    facets = under("dag", "d") | ({"airflow": {"taskInstance": instance}} if instance else {})
    return event(kind=kind, hour=hour, job=job, run_facets=facets, job_facets=job_facets)


@pytest.mark.parametrize(
    ("mode", "kinds", "expected"),
    [
        ("STREAMING", "START FAIL RUNNING", "RUNNING"),
        ("STREAMING", "START RUNNING FAIL", "FAIL"),
        ("STREAMING", "FAIL RUNNING FAIL", "FAIL"),
        ("STREAMING", "FAIL RUNNING COMPLETE", "COMPLETE"),
        ("STREAMING", "FAIL OTHER", "FAIL"),
        ("STREAMING", "COMPLETE RUNNING", "COMPLETE"),
        ("BATCH", "START FAIL RUNNING", "FAIL"),
    ],
)
async def test_only_a_stream_recovers_from_a_failure(graph, mode, kinds, expected):
    facets, error = {"jobType": {"processingType": mode}}, {"errorMessage": {"message": "Lost the broker"}}

    def events(run):
        return [
            event(kind=kind, hour=hour, run=run, job=run, job_facets=facets, run_facets=error if kind == "FAIL" else {})
            for hour, kind in enumerate(kinds.split())
        ]

    await graph.send(*events("together"))
    for each in reversed(events("backwards")):
        await graph.send(each)
    for name in ("together", "backwards"):
        run = await detail(graph, name)
        assert (run.state, bool(run.error), bool(run.ended_at)) == (expected, expected == "FAIL", expected != "RUNNING")
    assert len(await failed_pipelines(graph)) == 2 * (expected == "FAIL")


@pytest.mark.parametrize(
    ("steps", "failed"),
    [
        ([step("FAIL", 1, try_number=1), step("COMPLETE", 2, try_number=2)], False),
        ([step("FAIL", 1), step("FAIL", 2), step("COMPLETE", 3)], False),
        ([step("COMPLETE", 1, try_number=1), step("FAIL", 2, try_number=2), step("COMPLETE", 3, try_number=3)], False),
        ([step("FAIL", 1, try_number=1, map_index=0), step("COMPLETE", 2, try_number=2, map_index=0)], False),
        ([step("FAIL", 1, try_number=1, map_index=0), step("COMPLETE", 2, try_number=2, map_index=1)], True),
        ([step("COMPLETE", 1), step("FAIL", 2)], True),
        ([step("FAIL", 1), step("COMPLETE", 2), step("COMPLETE", 3)], True),
        ([step("FAIL", 1), step("COMPLETE", 2, "dag.teardown")], True),
        ([step("FAIL", 1, job_facets=SPARK_ACTION), step("COMPLETE", 2, job_facets=SPARK_ACTION)], True),
    ],
)
async def test_a_completed_dag_has_failed_if_a_step_was_not_made_up_for(graph, steps, failed):
    await graph.send(event(hour=9, job="dag", run="d", job_facets=DAG), *steps)
    run = await detail(graph, "d")
    assert (run.state, run.child_failed, await failed_pipelines(graph)) == ("COMPLETE", failed, ["dag"] * failed)
    assert {each.run.retried for each in run.tree if each.run.state == "FAIL"} == {not failed}


async def test_a_task_that_only_its_dag_reports_as_failed_counts_until_the_pipeline_is_retired(graph):
    await graph.send(event(job="dag", job_facets=DAG, run_facets={"airflowState": {"tasksState": {"a": "failed"}}}))
    assert await failed_pipelines(graph) == ["dag"]
    await graph.correct(kind="retire-pipeline", pipeline="openlineage.jobs-dag")
    assert await failed_pipelines(graph) == []


async def test_the_tree_holds_one_old_failure_among_more_runs_than_it_has_room_for(graph):
    batches = [
        event(kind="COMPLETE" if n else "FAIL", hour=n, job="batch", run_facets=under("app", "a", "dag", "d"))
        for n in range(130)
    ]
    others = [step("COMPLETE", 1, f"dag.task{n}") for n in range(TREE_RUNS + 10)]
    application = event(job="app", run="a", run_facets=under("dag", "d"), job_facets=SPARK_APPLICATION)
    await graph.send(*batches, *others, application)
    assert [each.run.run_id for each in (await detail(graph, "d")).tree if each.run.state == "FAIL"] == ["a", "batch-0"]
