from datetime import UTC, datetime, timedelta

from lineway.query.runs import TREE_RUNS, TREE_RUNS_OF_A_JOB
from tests.cli import commands
from tests.support.events import BEGINNING, SPARK_ACTION, SPARK_APPLICATION, event, fqn, under

NOW = (datetime.now(UTC) - BEGINNING) / timedelta(hours=1)


def run(api, run_id):
    return api.get("/run", namespace="jobs", runId=run_id)


def test_a_run_shows_its_tree_its_error_and_its_engine(api):
    failure = {"errorMessage": {"message": "Out of disk", "stackTrace": "at write"}}
    engine = {"processing_engine": {"name": "spark", "version": "3.5.1"}}
    owned = {"ownership": {"owners": [{"name": "team:data"}]}, "documentation": {"description": "Nightly"}}
    api.send(
        event(job="dag", run="d", job_facets=owned),
        event(job="task", run="t", run_facets=under("dag", "d"), job_facets={"tags": {"tags": [{"key": "tier"}]}}),
        event(job="app", run="a", run_facets=under("task", "t", "dag", "d"), job_facets=SPARK_APPLICATION),
        event(
            ["in"],
            ["out"],
            "FAIL",
            job="app.write",
            run="w",
            run_facets=under("app", "a", "dag", "d") | failure | engine,
            job_facets=SPARK_ACTION | {"sql": {"query": "INSERT INTO out"}},
        ),
    )
    assert [(each["depth"], each["run"]["job"], each["run"]["state"]) for each in run(api, "d")["tree"]] == [
        (0, "dag", "COMPLETE"),
        (1, "task", "COMPLETE"),
        (2, "app", "FAIL"),
        (3, "app.write", "FAIL"),
    ]
    action = run(api, "w")
    assert [each["runId"] for each in action["ancestors"]] == ["d", "t", "a"]
    assert (action["errorMessage"], action["stackTrace"]) == ("Out of disk", "at write")
    assert (action["engine"], action["sql"]) == ("spark 3.5.1", "INSERT INTO out")
    assert [[each["fqn"] for each in action[side]] for side in ("inputs", "outputs")] == [[fqn("in")], [fqn("out")]]

    pipeline = api.get("/pipeline", fqn=action["pipeline"])
    assert (pipeline["description"], pipeline["owners"], pipeline["lastRun"]["runId"]) == (
        "Nightly",
        ["team:data"],
        "d",
    )
    assert {job["name"]: len(job["tags"]) for job in pipeline["jobs"]} == {
        "app": 0,
        "app.write": 0,
        "dag": 0,
        "task": 1,
    }
    assert (pipeline["inputs"], pipeline["outputs"]) == ([fqn("in")], [fqn("out")])
    assert api.get("/impact", asset=fqn("in"))["jobs"][0]["owners"] == ["team:data"]


def test_a_tree_keeps_each_job_s_newest_runs_and_the_rest_can_be_paged(api):
    batches = [event(job="batch", run=f"b{n}", hour=n // 2, run_facets=under("stream", "s")) for n in range(50)]
    api.send(event(job="setup", run="once", run_facets=under("stream", "s")), *batches)
    root, *children = run(api, "s")["tree"]
    assert (root["run"]["job"], root["run"]["state"], root["moreChildren"]) == ("stream", None, True)
    assert [each["run"]["runId"] for each in children] == [
        "once",
        *(f"b{n}" for n in range(50 - TREE_RUNS_OF_A_JOB, 50)),
    ]
    everything = api.every("/run/children", "runs", namespace="jobs", runId="s", limit=7)
    assert len({each["runId"] for each in everything}) == len(everything) == 51


def test_a_tree_of_many_jobs_is_bounded(api):
    api.send(*(event(job=f"wide{n}", run_facets=under("wide", "wide")) for n in range(TREE_RUNS + 5)))
    tree = api.lineway.get("/run", namespace="jobs", runId="wide")["tree"]
    assert (len(tree), tree[0]["moreChildren"]) == (TREE_RUNS, True)


def test_runs_that_claim_each_other_as_parent_are_shown_once(api):
    api.send(
        event(job="hen", run="h", run_facets=under("egg", "e")), event(job="egg", run="e", run_facets=under("hen", "h"))
    )
    hen = run(api, "h")
    assert [each["run"]["runId"] for each in hen["tree"]] == ["h", "e"]
    assert [each["runId"] for each in hen["ancestors"]] == ["e"]


def test_silence_is_judged_by_each_pipeline_s_own_rhythm(api):
    hours_ago = {
        "beat_hourly_stopped": [9, 8, 7, 6, 5],
        "beat_daily": [101, 77, 53, 29, 5],
        "beat_weekdays": [day * 24 + 23 for day in range(2, 30) if day % 7 > 1],
        "beat_too_few": [900, 899],
        "beat_retired": [9, 8, 7, 6, 5],
    }
    api.send(*(event(job=job, hour=NOW - ago) for job, runs in hours_ago.items() for ago in runs))
    api.send(event(kind="FAIL", job="beat_failing", hour=1), event(kind="FAIL", job="beat_daily", hour=NOW - 125))
    api.lineway.call("POST", "/corrections", {"kind": "retire-pipeline", "pipeline": "openlineage.jobs-beat_retired"})

    def names(**params):
        return [each["name"] for each in api.every("/pipelines", "pipelines", q="beat_", limit=2, **params)]

    assert names() == sorted([*hours_ago, "beat_failing"])
    assert names(silent=True) == ["beat_hourly_stopped"]
    assert names(state="FAIL") == ["beat_failing"]
    assert round(api.get("/pipeline", fqn="openlineage.jobs-beat_daily")["usualGapSeconds"]) == 86_400
    history = api.every("/pipeline/runs", "runs", fqn="openlineage.jobs-beat_daily", limit=4)
    assert [each["state"] for each in history] == ["COMPLETE"] * 5 + ["FAIL"]


def test_raw_events_are_for_admins_and_each_is_shown_once(api):
    start, end = event(kind="START", run="raw"), event(run="raw", hour=1)
    api.send(start, event(run="another"))
    api.send(start, end)
    assert api.get("/run/events", namespace="jobs", runId="raw")["events"] == [start, end]
    assert api.every("/run/events", "events", namespace="jobs", runId="raw", limit=1)[-1] == end
    for scope, path in [("read", "/run/events"), ("ingest", "/run"), ("ingest", "/search"), ("ingest", "/graph")]:
        headers = {"Authorization": f"Bearer {api.lineway.new_token(scope)}"}
        assert api.lineway.http.get(f"/api/v1{path}?namespace=jobs&runId=raw", headers=headers).status_code == 403


def test_pipelines_that_share_a_name_are_told_apart_by_namespace(api):
    api.send(event(namespace="x-y", job="z"), event(namespace="x", job="y-z"))
    assert api.refusal("/pipeline", fqn="openlineage.x-y-z")[0] == 409
    assert api.get("/pipeline", fqn="openlineage.x-y-z", namespace="x")["name"] == "y-z"


def test_pipelines_follow_the_service_setting(api):
    api.send(event(job="renamed"))
    api.lineway.configure(defaultPipelineService='et"l.prod')
    try:
        name = api.get("/run", namespace="jobs", runId="renamed-0")["pipeline"]
        assert name == '"et""l.prod".jobs-renamed' == api.get("/pipeline", fqn=name)["fqn"]
    finally:
        api.lineway.configure(defaultPipelineService="openlineage")


def test_two_pipelines_with_one_fqn_are_both_reachable_from_their_runs_and_by_name(api):
    twins = [("team", "b-etl"), ("team-b", "etl")]
    api.send(*(event(["twin_in"], [f"twin_{job}"], namespace=namespace, job=job) for namespace, job in twins))
    for namespace, job in twins:
        run = api.get("/run", namespace=namespace, runId=f"{job}-0")
        assert api.get("/pipeline", fqn=run["pipeline"], namespace=run["pipelineNamespace"])["name"] == job
        assert f"twin_{job}" in commands.run(api, "show", f"{namespace}/{job}")
    refusal = commands.run(api, "show", "openlineage.team-b-etl", status=1)
    assert "team/b-etl" in refusal
    assert "team-b/etl" in refusal
