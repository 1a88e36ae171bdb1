"""Failed runs, changes and dead letters in a browser. The DAGs are those of tests/producers/jobs/airflow_failures."""

import csv
import re
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from tests.producers.graph import FAILURES, read_capture
from tests.support.events import BEGINNING, SPARK_ACTION, SPARK_APPLICATION, at, event, fqn, table, under
from tests.support.faulty_binder import break_binder, mend_binder
from tests.support.poison import too_wide
from tests.support.running import running
from tests.web.screen import heading, panel, section

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("built_ui")]


def hours_ago(hours):
    return (datetime.now(UTC) - BEGINNING) / timedelta(hours=1) - hours


def airflow_an_hour_ago():
    events = read_capture(FAILURES / "airflow-3.jsonl.gz")
    shift = datetime.now(UTC) - timedelta(hours=1) - datetime.fromisoformat(events[0]["eventTime"])
    return [each | {"eventTime": (datetime.fromisoformat(each["eventTime"]) + shift).isoformat()} for each in events]


def batches():
    """The third of an application's 130 batches fails."""
    began, crash = hours_ago(5), {"errorMessage": {"message": "Malformed record"}}
    yield event(kind="START", job="stream", run="stream", hour=began, job_facets=SPARK_APPLICATION)
    for number in range(130):
        kind, facets = ("FAIL", crash) if number == 2 else ("COMPLETE", {})
        facets = facets | under("stream", "stream")
        yield event(
            [], [], kind, job="stream.batch", hour=began + number / 200, run_facets=facets, job_facets=SPARK_ACTION
        )
    yield event(job="stream", run="stream", hour=began + 1, job_facets=SPARK_APPLICATION)


def daily():
    """A job reads a wrong source at 07:00, and the right one again at noon."""
    for hour, source, rows in [(0, "orders", 1200), (7, "orders_test", 3), (12, "orders", 1250)]:
        written = table("totals") | {"outputFacets": {"outputStatistics": {"rowCount": rows}}}
        yield event([source], [written], "START", job="daily", hour=hour)
        yield event([source], [written], job="daily", run=f"daily-{hour}", hour=hour + 0.25)
    yield event(["totals"], ["board"], job="board", hour=8)
    yield event(["board"], ["slides"], job="slides", hour=9)


@pytest.fixture(scope="module")
def depot(new_database):
    with new_database() as url, running(url) as server:
        server.send(
            *airflow_an_hour_ago(),
            *batches(),
            *daily(),
            *(event(kind="FAIL", job=f"a_old_{number}", hour=hours_ago(72)) for number in range(7)),
            event(kind="FAIL", job="rerun", hour=hours_ago(3)),
            event(job="rerun", hour=hours_ago(2.5)),
            event(kind="ABORT", job="cancelled", hour=hours_ago(2)),
        )
        server.call("POST", "/corrections", {"kind": "retire-pipeline", "pipeline": "openlineage.jobs-a_old_0"})
        yield server


def rows(scope):
    return scope.locator("tbody").get_by_role("row")


def patterns(*texts):
    return [re.compile(text, re.DOTALL) for text in texts]


def test_changes_lists_the_periods_failures_and_each_run_blames_the_right_step(depot, page, visit):
    visit(depot, "/changes")
    failures = rows(section(page, "Failed runs"))
    expect(failures).to_have_text(
        patterns(
            r"^depot_mapped.*check_rack \[2\]: invalid input syntax",
            r"^depot_teardown.*repair: column .spanner. does not exist.*A step failed",
            r"^depot_retry.*depot_retry.count: nextval",
            r"^cancelled.*Aborted",
            r"^rerun.*Failed.*A later run succeeded",
            r"^stream.*stream.batch: Malformed record",
        )
    )
    expect(page.get_by_role("img", name="Timeline of 6 failures").locator(".mark.bad")).not_to_have_count(0)

    page.get_by_role("link", name="depot_retry", exact=True).click()
    expect(page.get_by_role("alert").first).to_contain_text("depot_retry.count failed: nextval")
    steps = rows(section(page, "Steps"))
    expect(steps).to_have_text(patterns("load.*division by zero.*Retried", "load, try 2.*Completed", "count.*Failed"))
    bars = [bar.bounding_box() for bar in steps.locator(".track i").all()]
    assert all(earlier["x"] + earlier["width"] < later["x"] for earlier, later in pairwise(bars))
    expect(rows(section(page, "Left stale"))).to_have_text(patterns("^counted", "^report"))

    for run, step, error in [("depot_mapped", "check_rack [2]", '"third"'), ("stream", "stream.batch", "Malformed")]:
        page.go_back()
        page.get_by_role("link", name=run, exact=True).first.click()
        expect(page.get_by_role("alert").first).to_contain_text(f"{step} failed")
        expect(rows(section(page, "Steps")).filter(has_text=error)).to_contain_text(step)


def test_failed_pipelines_include_a_dag_that_its_teardown_completed_but_no_retired_one(depot, page, visit):
    visit(depot, "/pipelines", only="failed")
    expect(rows(page).filter(has_text="depot_teardown")).to_contain_text("A step failed")
    page.get_by_label("Filter by name").fill("a_old ")
    expect(rows(page)).to_have_text(patterns(*(f"^a_old_{number}" for number in range(1, 7))))
    page.get_by_role("link", name="a_old_1").click()
    page.get_by_role("button", name="Retire pipeline").click()
    page.get_by_role("dialog").get_by_role("button", name="Retire").click()
    expect(page.get_by_text("Retired", exact=True)).to_be_visible()
    page.go_back()
    expect(rows(page)).to_have_count(5)


def test_a_wrong_source_shows_with_times_and_can_be_narrowed_and_downloaded(depot, page, visit, download):
    visit(depot, "/changes", **{"from": at(1), "to": at(24)})
    edges = rows(section(page, "Edges"))
    upstream = patterns(
        r"^Removedorders_test.*12:15\sPM", r"^Addedorders(?!_).*12:00\sPM",
        r"^Removedorders(?!_).*7:15\sAM", r"^Addedorders_test.*7:00\sAM",
    )  # fmt: skip
    expect(edges).to_have_count(6)
    page.get_by_role("combobox", name="Only around a table").fill("totals")
    page.locator("[aria-busy=false]").get_by_role("option").first.click()
    page.get_by_role("button", name="Downstream").click()
    expect(edges).to_have_text(patterns("^Addedboard.*slides", "^Addedtotals.*board"))
    page.get_by_label("Depth").select_option("1")
    expect(edges).to_have_count(1)
    page.get_by_role("button", name="Upstream").click()
    page.reload()
    expect(edges).to_have_text(upstream)
    expect(page.get_by_role("img", name="Timeline").locator(".mark")).not_to_have_count(0)

    saved = csv.DictReader(download("CSV").decode("utf-8-sig").splitlines())
    assert [(row["Time"][11:16], row["Change"], row["Source"]) for row in saved] == [
        ("12:15", "edge removed", fqn("orders_test")),
        ("12:00", "edge added", fqn("orders")),
        ("07:15", "edge removed", fqn("orders")),
        ("07:00", "edge added", fqn("orders_test")),
    ]

    edges.first.get_by_role("link", name="jobs-daily").click()
    expect(page.get_by_role("img", name="Duration in 3 runs: 15 min").locator(".mark")).to_have_count(3)
    bars = page.get_by_role("img", name="Rows written in 3 runs: 3 rows to 1,250 rows").locator(".mark")
    bars.last.click()
    expect(section(page, "Outputs")).to_contain_text("1,250 rows")
    section(page, "Outputs").get_by_role("link", name="totals").click()
    panel(page).get_by_role("button", name="Runs", exact=True).click()
    expect(panel(page).get_by_role("img", name="Rows written in 3 runs").locator(".mark")).to_have_count(3)


def test_a_run_links_to_its_dead_letter_and_a_retry_gives_the_true_outcome(lineway, page, visit):
    refused = too_wide()
    key = {"namespace": refused["job"]["namespace"], "runId": refused["run"]["runId"]}
    lineway.send(refused)
    visit(lineway, "/runs", **key)
    expect(heading(page)).to_have_text("This run could not be processed")
    expect(page.get_by_text("No event of it has arrived")).to_have_count(0)
    lineway.send(refused | {"eventType": "START", "inputs": [], "outputs": []})
    expect(heading(page)).to_contain_text("Running")
    page.get_by_role("link", name="dead letter").click()
    letters = section(page, "Dead letters")
    expect(letters.get_by_role("link", name=refused["job"]["name"])).to_be_visible()
    letters.get_by_role("button", name="Discard").click()
    expect(letters).to_contain_text("has been retried or discarded")

    break_binder(lineway)
    lineway.send(event(["a"], ["b"], job="unlucky", run_facets={"iceberg": {"snapshot": 9007199254740993}}))
    visit(lineway, "/health")
    letters.get_by_text("Event", exact=True).click()
    expect(letters.locator("pre")).to_contain_text('"snapshot": 9007199254740993')
    assert letters.locator("pre").inner_text().startswith('{\n  "eventType": "COMPLETE",\n')
    letters.get_by_role("button", name="Retry").click()
    expect(letters.get_by_role("status")).to_contain_text(re.compile("unlucky.*It failed again.*No edge today"))
    mend_binder(lineway)
    letters.get_by_role("button", name="Retry").click()
    expect(letters).to_contain_text(re.compile("unlucky has been processed.*No event has failed"))
    assert lineway.edges() == [(fqn("a"), fqn("b"))]


def test_a_run_page_does_not_say_that_nothing_arrived_when_the_server_is_away(migrated_url, page, visit):
    not_arrived = page.get_by_text("No event of it has arrived")
    with running(migrated_url) as server:
        server.send(event(job="stored"))
        visit(server, "/runs", namespace="jobs", runId="unknown")
        expect(not_arrived).to_be_visible()
        page.get_by_role("link", name="Pipelines").click()
        expect(page.get_by_role("link", name="Completed")).to_be_visible()
    page.get_by_role("link", name="Completed").click()
    expect(page.get_by_role("main")).to_contain_text("cannot be reached")
    expect(not_arrived).to_have_count(0)
    page.go_back()
    page.go_back()
    expect(heading(page)).to_have_text("Waiting for this run")
    expect(not_arrived).to_have_count(0)
