"""The questions people come with, answered in a browser on the demo graph."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.events import dataset, event, schema, table, under
from tests.web.screen import card, heading, panel, search, section

pytestmark = pytest.mark.slow


def named(demo, ending):
    (hit,) = demo.get("/names", ending=ending)["hits"]
    return hit["fqn"]


def test_from_search_to_a_columns_path_to_its_run(demo, page, visit):
    visit(demo)
    search(page, "email_hash", "rider_value.email_hash")
    lit = page.locator(".asset-card .lit")
    expect(lit).to_have_count(5)
    assert sorted(lit.all_inner_texts()) == ["email", *["email_hash"] * 4]
    expect(page.locator(".react-flow__edge.thread")).to_have_count(4)
    expect(page.locator(".react-flow__edge.masked")).to_have_count(1)
    for each in lit.all():
        expect(each).to_be_in_viewport()

    page.locator(".asset-card").filter(has_text="hire ·").get_by_role("button", name="email", exact=True).click()
    panel(page).get_by_role("button", name=re.compile("lake.riders.email_hash.*masked")).click()
    page.reload()
    expect(panel(page)).to_contain_text("sha2(email, 256)")
    panel(page).get_by_role("link", name="clean_riders").click()
    expect(heading(page)).to_contain_text(re.compile("clean_riders.*Completed"))
    expect(section(page, "Outputs")).to_contain_text(re.compile(r"riders.*\d rows"))
    page.get_by_text("Raw events").click()
    page.get_by_text(re.compile("^COMPLETE at")).click()
    expect(page.locator("pre").last).to_contain_text('"eventType": "COMPLETE"')


def test_what_breaks_if_a_column_changes(demo, page, visit):
    visit(demo, "/lineage", asset=named(demo, "hire.riders"), column="email")
    panel(page).get_by_role("link", name="Impact").click()
    expect(section(page, "Assets")).to_contain_text("lapsed_riders")
    expect(section(page, "Assets")).not_to_contain_text("daily_revenue")
    expect(section(page, "Where it is masked")).to_contain_text("riders.email_hash")
    page.get_by_role("combobox", name="Column", exact=True).select_option("")
    expect(section(page, "Assets")).to_contain_text("daily_revenue")


def test_what_changed(demo, page, visit):
    visit(demo, "/changes", days=3.9)
    removed = page.get_by_role("row").filter(has_text="airport_weather")
    expect(page.get_by_role("row").filter(has_text="city_weather")).to_contain_text("Added")
    removed.get_by_role("link", name="Removed").click()
    expect(panel(page)).to_contain_text("Superseded")
    expect(card(page, "airport_weather")).to_be_visible()


def test_why_an_edge_is_missing(demo, page, visit):
    visit(demo, "/explain", target=named(demo, "lake.weather"))
    source = page.get_by_role("combobox", name="From asset")
    for text, answer in [("airport_weather", "is in the past"), ("hire.bikes", "no path joins them")]:
        source.fill(text)
        page.locator("[aria-busy=false]").get_by_role("option").first.click()
        expect(section(page, "Between two assets")).to_contain_text(answer)

    visit(demo, "/explain", source=named(demo, "hire.riders"), target=named(demo, "lapsed_riders"))
    expect(section(page, "Between two assets")).to_contain_text("data gets there in 4 steps")
    page.get_by_label("Namespace").fill("jdbc:mysql://HIRE-DB.example.com")
    page.get_by_label("Name", exact=True).fill("hire.riders")
    page.get_by_role("button", name="Explain").click()
    expect(section(page, "How a dataset gets its name")).to_contain_text(named(demo, "hire.riders"))


def test_which_run_failed_and_why(demo, page, visit):
    visit(demo, "/pipelines")
    page.get_by_label("Filter by name").press_sequentially("nightly")
    expect(page.get_by_role("row")).to_have_count(2)
    page.get_by_role("link", name="nightly_lake").click()
    failed = section(page, "Runs").get_by_role("row").filter(has_text="Failed")
    expect(failed).to_contain_text("conflict with recovery")
    failed.get_by_role("link").click()
    page.get_by_role("alert").get_by_role("link", name="clean_payments").click()
    expect(section(page, "Error")).to_contain_text("conflict with recovery")
    page.get_by_role("link", name="airflow-nightly_lake").click()
    page.get_by_role("link", name="Show the graph").click()
    expect(card(page, "payments")).to_be_visible()


def test_the_panel_has_sql_runs_and_schema_history(demo, page, visit):
    visit(demo, "/lineage", asset=named(demo, "lake.trips"))
    for tab, text in [("SQL", "timestampdiff"), ("Runs", "clean_trips"), ("About", "6 columns"), ("Edges", "stations")]:
        panel(page).get_by_role("button", name=tab, exact=True).click()
        expect(panel(page)).to_contain_text(text)


def test_from_a_failed_night_to_the_renamed_column(lineway, page, visit, built_ui):
    in_dag, in_build = under("dag", "dag-2"), under("build", "build-2", "dag", "dag-2")
    lineway.send(
        event([], [table("raw", schema=schema("email"))], hour=0),
        event([], [table("raw", schema=schema("address"))], hour=1),
        event(kind="FAIL", job="dag", hour=2, run_facets={"errorMessage": {"message": "task_failure"}}),
        event(kind="FAIL", job="task", hour=2, run_facets=in_dag),
        event(kind="FAIL", job="build", hour=2, run_facets=under("task", "task-2", "dag", "dag-2")),
        *(event(kind="START", job=f"fine_{number}", hour=2, run_facets=in_build) for number in range(25)),
        event(["raw"], ["staged"], "FAIL", job="model", hour=2, run_facets=in_build),
    )
    visit(lineway, "/runs", namespace="jobs", runId="dag-2")
    expect(section(page, "Steps").get_by_role("row")).to_have_count(4)
    page.get_by_role("button", name="Show 25 deeper steps").click()
    expect(page.get_by_text("No end reported")).to_have_count(25)
    page.get_by_role("alert").get_by_role("link", name="model").click()
    page.get_by_role("link", name="See what changed nearby").click()
    expect(section(page, "Columns")).to_contain_text(re.compile(r"raw.*email.*\+ address"))


def test_a_moved_database_is_noticed(lineway, page, visit, built_ui):
    moved = dataset("postgres://new-home", "dw.public.orders")
    lineway.send(event([], ["orders"], job="write"), event([moved], ["report"], job="read"))
    ends = {"source": named(lineway, "report").replace("report", "orders"), "target": named(lineway, "report")}
    visit(lineway, "/impact", asset=ends["source"])
    expect(page.get_by_role("main")).to_contain_text("lineway settings map postgres://new-home:5432 SERVICE")
    visit(lineway, "/health")
    expect(section(page, "Namespaces without a service")).to_contain_text("Same tables as postgres://new-home:5432")
    visit(lineway, "/explain", **ends)
    page.get_by_text("The same on the command line").click()
    expect(section(page, "Between two assets")).to_contain_text("lineway settings map postgres://new-home:5432 SERVICE")
