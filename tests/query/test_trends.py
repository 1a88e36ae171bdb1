from lineway.query import trends
from tests.support.events import event, table, under


def wrote(name, rows):
    return table(name) | {"outputFacets": {"outputStatistics": {"rowCount": rows}}}


def test_a_runs_rows_are_counted_once_and_only_for_steps_that_succeeded(api, monkeypatch):
    in_dag, in_task = under("dag", "dag-1"), under("task", "task-1", "dag", "dag-1")
    api.send(
        event(job="dag", hour=0),
        event(job="dag", hour=1),
        event([], [wrote("a", 30)], job="task", hour=1, run_facets=in_dag),
        *(event([], [wrote("a", 15)], job="action", run=f"part{n}", hour=1, run_facets=in_task) for n in range(2)),
        event([], [wrote("b", 5)], job="other", hour=1, run_facets=in_dag),
        event([], [wrote("c", 900)], "FAIL", job="broken", hour=1, run_facets=in_dag),
        event([], [wrote("a", 0)], job="dag", hour=2),
    )
    found = api.every("/pipeline/trend", "runs", fqn="openlineage.jobs-dag", limit=2)
    assert [each["rowsWritten"] for each in found] == [0, 35, None]
    assert [each["failedStep"] and each["failedStep"]["job"] for each in found] == [None, "broken", None]
    monkeypatch.setattr(trends, "MOST_STEPS", 4)
    assert [each["rowsWritten"] for each in api.get("/pipeline/trend", fqn="openlineage.jobs-dag")["runs"]] == [
        0,
        None,
        None,
    ]


def test_the_last_try_of_the_first_step_that_failed_is_blamed(api):
    def attempt(job, number, hour):
        facets = {"airflow": {"taskInstance": {"try_number": number}}, "errorMessage": {"message": f"try {number}"}}
        return event(kind="FAIL", job=job, hour=hour, run_facets=under("tries", "tries-9") | facets)

    api.send(
        attempt("first", 1, 1), attempt("second", 1, 2), attempt("first", 2, 3), event(kind="FAIL", job="tries", hour=9)
    )
    step = api.get("/run", namespace="jobs", runId="tries-9")["failedStep"]
    assert (step["job"], step["tryNumber"], step["error"]) == ("first", 2, "try 2")
