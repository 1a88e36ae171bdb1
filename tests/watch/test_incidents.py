from datetime import UTC, datetime, timedelta

from lineway.local.demo import STALE_EXAMPLE, demo_events
from lineway.query.changes import Period
from lineway.query.diagnosis import diagnose, left_stale, upstream_runs
from lineway.query.lookup import find_asset
from lineway.query.runs import find_run
from lineway.query.schemas import schema_changes
from lineway.rules.lineage.facts import EVIDENCE_VERSION
from lineway.rules.naming.ids import UNNAMED_QUERY
from lineway.watch.watches import list_watches
from tests.support.events import BEGINNING, SPARK_ACTION, SPARK_APPLICATION, event, fqn, lifecycle, schema, table, under

ERROR = {"errorMessage": {"message": "disk full\nat line 3"}}
OWNED = table("d", ownership={"owners": [{"name": "finance"}]})


def chain(hour):
    steps = [("raw", "a"), ("a", "b"), ("b", "c"), ("c", OWNED)]
    return [event([source], [target], hour=hour + n / 100, job=f"job{n}") for n, (source, target) in enumerate(steps)]


def failure(hour):
    return event(["raw"], ["a"], "FAIL", hour=hour, job="job0", run_facets=ERROR)


async def test_one_cause_gives_one_message_and_one_when_it_clears(watched):
    await watched.send(*(each for hour in range(6) for each in chain(hour)))
    for name in "cd":
        await watched.watch(name)
    assert await watched.told_at(5.5) == []
    await watched.send(failure(6))
    assert await watched.told_at(6, minutes=2) == ["opened job0: failed"]
    data = watched.messages[0]["data"]
    assert data["cause"]["reason"].endswith("failed: disk full")
    assert {each["asset"]: each["owners"] for each in data["affects"]} == {fqn(n): [] for n in "abc"} | {
        fqn("d"): ["finance"]
    }
    await watched.send(failure(7), event(["a"], ["b"], "FAIL", hour=7.01, job="job1"))
    assert await watched.told_at(7.5) == []  # All below it are late or failed by now, for the same cause.
    diagnosis = await watched.diagnose("d", 7.5)
    assert diagnosis.state == "late"
    assert [(each.job, each.path) for each in diagnosis.causes] == [("job0", [*map(fqn, "abcd")])]
    await watched.send(*chain(8))
    assert await watched.told_at(8.1) == ["cleared job0: failed"]
    assert watched.messages[0]["data"]["incident"] == data["incident"]
    assert (await watched.diagnose("d", 8.2)).state == "ok"


async def test_a_skipped_run_is_late_unless_lineway_itself_is_behind(watched):
    await watched.send(*(each for hour in range(6) for each in chain(hour)))
    await watched.watch(owner="finance")
    await watched.watch(pipeline="openlineage.jobs-job1", channel="other")
    assert await watched.told_at(6.2) == []
    assert await watched.told_at(6.9, lag_hours=1) == []
    assert await watched.told_at(6.9) == [f"opened {fqn('a')}: late"] * 2


async def test_a_frequent_job_is_not_late_on_the_weekend_that_it_always_skips(watched):
    hours = [hour for hour in range(24, 13 * 24) if (hour // 24 + BEGINNING.weekday()) % 7 < 5]
    await watched.send(*(event(["raw"], ["a"], hour=hour) for hour in hours))
    assert (await watched.diagnose("a", hours[-1] + 40)).state == "ok"
    assert (await watched.diagnose("a", hours[-1] + 50)).state == "late"


async def test_old_events_tell_nobody(watched):
    await watched.send(*chain(0))
    await watched.watch("d", hour=99)
    await watched.send(failure(1))
    assert await watched.told_at(100) == []
    await watched.send(*chain(97), failure(98))
    assert await watched.told_at(100.1, minutes=1) == []
    await watched.send(*chain(99))
    assert await watched.told_at(100.12) == []


async def test_a_new_watch_hears_of_a_problem_that_stands(watched):
    await watched.send(*chain(0), failure(1))
    assert await watched.told_at(1) == []
    await watched.watch("d")
    assert await watched.told_at(2) == ["opened job0: failed"]


async def test_a_failure_is_told_however_long_lineway_was_down(watched):
    await watched.send(*chain(0))
    await watched.watch("d")
    await watched.send(failure(1))
    assert await watched.told_at(60) == ["opened job0: failed"]


async def test_a_problem_that_outlasts_its_cause_by_days_is_told(watched):
    await watched.send(*chain(0))
    await watched.watch("d")
    await watched.send(failure(1), event(["a"], ["b"], "FAIL", hour=1.01, job="job1"))
    assert await watched.told_at(1.02) == ["opened job0: failed"]
    assert await watched.told_at(49) == []
    await watched.send(chain(50)[0])
    assert await watched.told_at(50, minutes=8) == ["cleared job0: failed", "opened job1: failed"]


async def test_a_problem_from_long_before_the_watch_is_told_when_it_shows_again(watched):
    await watched.send(*chain(0), failure(1))
    await watched.watch("d", hour=50)
    assert await watched.told_at(50) == []
    await watched.send(failure(51))
    assert await watched.told_at(51) == ["opened job0: failed"]
    await watched.send(failure(52))
    assert await watched.told_at(52) == []


async def test_a_cause_from_long_before_the_watch_is_told_when_it_has_a_new_effect(watched):
    await watched.send(*chain(0), failure(1))
    await watched.watch("d", hour=50)
    assert await watched.told_at(50) == []
    await watched.send(event(["a"], ["b"], "FAIL", hour=51, job="job1"))
    assert await watched.told_at(51) == ["opened job0: failed"]


async def test_during_an_upgrade_only_new_failures_are_told(watched):
    await watched.send(*(event(["raw"], ["a"], hour=hour) for hour in range(6)), chain(0)[2])
    for name in "ac":
        await watched.watch(name)
    await watched.send(event(["b"], ["c"], "FAIL", hour=7, job="job2"))
    await watched.graph.drain()
    begin = "UPDATE evidence_upgrade SET version = $1, stage = 'events', started_at = $2"
    await watched.connection.execute(begin, EVIDENCE_VERSION, BEGINNING)
    try:
        assert await watched.told_at(7) == ["opened job2: failed"]
    finally:
        await watched.connection.execute("UPDATE evidence_upgrade SET stage = NULL")
    assert await watched.told_at(7.1) == [f"opened {fqn('a')}: late"]


async def test_a_watch_follows_its_pipeline_through_a_pipeline_rule(watched):
    await watched.send(*chain(0))
    await watched.watch(pipeline="openlineage.jobs-job1")
    await watched.graph.configure(pipelineRules={"job1": "daily"})
    await watched.send(failure(1))
    assert await watched.told_at(1) == ["opened job0: failed"]
    assert [each.name for each in await list_watches(watched.connection)] == ["openlineage.jobs-daily"]


def spark_task(hour, outcome="COMPLETE", targets="ab"):
    dag, task, app = (f"{name}-{hour}" for name in ("dag", "task", "app"))
    below = under("app", app, "dag", dag)
    return [
        *(event(["raw"], [t], hour=hour, job=f"app.{t}", run_facets=below, job_facets=SPARK_ACTION) for t in targets),
        event(hour=hour, job="app", run_facets=under("task", task, "dag", dag), job_facets=SPARK_APPLICATION),
        event(kind=outcome, hour=hour, job="task", run_facets=under("dag", dag)),
        event([], ["apart"], hour=hour - 1, job="other", run=f"other-{hour}", run_facets=under("dag", dag)),
        event(kind=outcome, hour=hour, job="dag"),
    ]


async def test_a_task_that_fails_before_it_names_its_outputs_leaves_them_stale(watched):
    await watched.send(*spark_task(0), event(["a"], [OWNED], hour=0.5))
    for name in ("b", "d", "apart"):
        await watched.watch(name)
    await watched.send(*spark_task(1, "FAIL", targets=""))
    assert await watched.told_at(1) == ["opened task: failed"]
    for run_id in ("task-1", "dag-1"):
        run = await find_run(watched.connection, "jobs", run_id)
        stale = await left_stale(watched.connection, run, 10, BEGINNING)
        assert sorted((each.asset, each.owners) for each in stale.assets) == [
            (fqn("a"), []),
            (fqn("b"), []),
            (fqn("d"), ["finance"]),
        ]
    await watched.send(*spark_task(2))
    assert await watched.told_at(2) == ["cleared task: failed"]


async def test_a_run_shows_the_runs_that_wrote_what_it_read(watched):
    await watched.send(*chain(0), failure(1), event(["a", "raw"], ["b"], hour=1.5), *chain(2))
    await watched.graph.drain()
    found = await upstream_runs(watched.connection, await find_run(watched.connection, "jobs", "load-1.5"))
    assert [(e.asset, e.run and e.run.run_id) for e in found.inputs] == [(fqn("a"), "job0-0.0"), (fqn("raw"), None)]


def counted(hour, rows):
    return event([], [table("a") | {"outputFacets": {"outputStatistics": {"rowCount": rows}}}], hour=hour)


def checked(hour, success, name="a"):
    facet = {"assertions": [{"assertion": "not_null", "column": "id", "success": success}]}
    return event([table(name) | {"inputFacets": {"dataQualityAssertions": facet}}], hour=hour, job=f"test_{name}")


def shaped(hour, *columns):
    return event([], [table("a", schema=schema(*columns), lifecycleStateChange=lifecycle("OVERWRITE"))], hour=hour)


async def test_each_kind_of_trouble_comes_and_goes_in_the_feed(watched):
    await watched.send(*(counted(hour, 1000 + hour) for hour in range(0, 60, 10)))
    steps = [
        (60, counted(60, 3), "unusual-row-count"),
        (70, counted(70, 990), "ok"),
        (71, checked(71, False), "assertion-failed"),
        (72, checked(72, True), "ok"),
        (81, event([], ["a"], "START", hour=80), "running-long"),
        (81.1, shaped(80, "id", "email"), "ok"),
        (90, shaped(90, "id"), "column-lost"),
        (100, shaped(100, "id", "email"), "ok"),
    ]
    seen = []
    for hour, sent, state in steps:
        await watched.send(sent)
        assert (await watched.diagnose("a", hour)).state == state
        await watched.told_at(hour, minutes=1)
        seen += await watched.changes()
    assert [each["state"] for each in seen if each["type"] == "asset.state"] == [state for _, _, state in steps]
    schemas = [(each["added"], each["removed"]) for each in seen if each["type"] == "schema.changed"]
    assert schemas == [([], ["email"]), (["email"], [])]


async def test_a_failed_assertion_counts_however_many_jobs_read_the_table(watched):
    readers = [event(["a"], [], hour=1, job=f"reader{number}") for number in range(1100)]
    await watched.send(counted(0, 10), *readers)
    await watched.graph.drain()
    await watched.send(checked(2, False))
    assert (await watched.diagnose("a", 2)).state == "assertion-failed"


async def test_assertions_that_fail_after_a_failure_are_told_only_if_they_outlast_it(watched):
    await watched.send(*chain(0))
    await watched.watch("d")
    await watched.send(failure(1), *(checked(1.01, False, name) for name in "ab"))
    assert await watched.told_at(1.02) == ["opened job0: failed"]
    await watched.send(*chain(2), checked(2.04, True, "a"))
    assert await watched.told_at(2.05, minutes=8) == ["cleared job0: failed", f"opened {fqn('b')}: assertion failed"]


async def test_a_failed_query_with_no_name_goes_by_its_asset(watched):
    await watched.send(*chain(0))
    await watched.watch("d")
    await watched.send(event(["raw"], ["a"], "FAIL", hour=1, job=UNNAMED_QUERY))
    assert await watched.told_at(1) == [f"opened {fqn('a')}: failed"]


async def test_each_return_to_an_earlier_schema_is_one_change(watched):
    narrow, wide, seen = ["id"], ["id", "email"], []
    for day, columns in enumerate([narrow, wide, narrow, narrow, wide, wide, narrow, narrow]):
        await watched.send(shaped(24 * day, *columns), event(["a"], ["b"], hour=24 * day + 1, job="reader"))
        await watched.told_at(24 * day + 1, minutes=1)
        seen += [(day, *e["added"], "-", *e["removed"]) for e in await watched.changes() if "added" in e]
    assert seen == [(1, "email", "-"), (2, "-", "email"), (4, "email", "-"), (6, "-", "email")]
    day = BEGINNING + timedelta(days=6)
    period = Period(day - timedelta(hours=1), day + timedelta(days=9), None, None)
    (change,) = (await schema_changes(watched.connection, period, 10, None)).changes
    assert (change.at, change.removed) == (day, ["email"])
    await watched.send(*(shaped(24 * day, *narrow) for day in range(8, 15)))
    assert [(await watched.diagnose("a", 24 * day)).state for day in (12, 14)] == ["column-lost", "ok"]


async def test_a_column_that_is_lost_a_second_time_is_trouble_again(watched):
    await watched.send(*(shaped(24 * day, *["id", "email"][:size]) for day, size in [(0, 2), (1, 1), (2, 2), (30, 1)]))
    assert (await watched.diagnose("a", 24 * 30)).state == "column-lost"


async def test_a_retired_job_is_not_expected_again(watched):
    await watched.send(*(event(["raw"], ["a"], hour=hour) for hour in range(6)))
    assert (await watched.diagnose("a", 9)).state == "late"
    await watched.graph.correct(kind="retire-job", namespace="jobs", job="load")
    assert (await watched.diagnose("a", 9)).state == "ok"


async def test_odd_names_and_times_do_not_stop_the_watcher(watched):
    ancient = [event([], ["old"], hour=n) | {"eventTime": f"1000-01-02T0{n}:00:00Z"} for n in range(6)]
    check = {"assertions": [{"assertion": "a\0b\\u0000", "success": False}]}
    await watched.send(*ancient, *chain(0))
    await watched.watch("d")
    await watched.send(event([table("a") | {"inputFacets": {"dataQualityAssertions": check}}], hour=1, job="test"))
    assert await watched.told_at(1) == [f"opened {fqn('a')}: assertion failed"]
    assert watched.messages[0]["data"]["cause"]["reason"].endswith("b\\u0000")


async def test_the_demo_has_a_cause_two_steps_up(watched):
    await watched.send(*demo_events())
    await watched.graph.drain()
    (name,) = (each for each in await watched.graph.names() if each.endswith(STALE_EXAMPLE))
    found = await diagnose(watched.connection, await find_asset(watched.connection, name), datetime.now(UTC))
    assert (found.causes[0].state, len(found.causes[0].path)) == ("failed", 3)
