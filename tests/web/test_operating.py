"""Signing in, the first event, and putting things right."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.events import WAREHOUSE, event
from tests.support.servers import fetch
from tests.web.changing import change
from tests.web.screen import expect_cards, heading, search, section

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("built_ui")]


def test_a_sign_in_link_leaves_no_token_in_any_address(lineway, page, visit):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    visit(lineway, "/pipelines", q="a")
    expect(heading(page)).to_have_text("Pipelines")
    assert page.url == f"{lineway.url}/pipelines?q=a"
    history = page.evaluate("navigation.entries().map((entry) => entry.url)")
    assert not [url for url in [*history, *requested] if lineway.token in url]

    page.get_by_role("button", name="Sign out").click()
    page.reload()
    expect(heading(page)).to_have_text("Sign in to Lineway")
    visit(lineway, "/pipelines", q="a")  # Only the fragment differs, so the page does not load again.
    expect(heading(page)).to_have_text("Pipelines")
    assert "token" not in page.url


def test_a_link_to_a_run_survives_signing_in_and_waits_for_the_run(lineway, page):
    page.goto(f"{lineway.url}/runs?namespace=jobs&runId=later")
    wrong = {"a.b.c": re.compile("token|JWT"), lineway.new_token("ingest"): "only send events", "ключ": "not a token"}
    for token, problem in wrong.items():
        page.get_by_label("Token").fill(token)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("alert")).to_contain_text(problem)
    page.get_by_label("Token").fill(f" Bearer {lineway.new_token('read')} ")
    page.keyboard.press("Enter")
    expect(heading(page)).to_have_text("Waiting for this run")
    lineway.send(event(["a"], ["b"], "START", run="later"))
    expect(heading(page)).to_have_text("load Running")
    lineway.send(event(["a"], ["b"], "FAIL", hour=1, run="later"))
    expect(heading(page)).to_have_text("load Failed")
    expect(page.get_by_text("Raw events")).to_have_count(0)


def test_two_pipelines_with_one_fqn_are_both_reachable(lineway, page, visit):
    lineway.send(event(["a"], ["b"], namespace="team", job="b-etl"), event(["a"], ["c"], namespace="team-b", job="etl"))
    visit(lineway, "/runs", namespace="team-b", runId="etl-0")
    page.get_by_role("link", name="team-b-etl").click()
    expect(heading(page)).to_have_text("etl")
    visit(lineway, "/pipelines", fqn="openlineage.team-b-etl")
    page.get_by_role("link", name="b-etl in team").click()
    expect(heading(page)).to_have_text("b-etl")


def test_a_revoked_token_brings_back_the_sign_in_form(lineway, page, visit):
    issued = lineway.call("POST", "/tokens", {"name": "reader", "scopes": ["read"]})
    visit(lineway, "/health", token=issued["token"])
    expect(section(page, "Dead letters")).to_contain_text("only admins")
    lineway.call("DELETE", f"/tokens/{issued['id']}")
    expect(heading(page)).to_have_text("Sign in to Lineway")


def test_the_empty_state_gives_spark_settings_until_an_event_comes(lineway, page, visit):
    visit(lineway)
    expect(page.locator("pre").last).to_contain_text(f'"spark.openlineage.transport.url", "{lineway.url}"')
    page.get_by_role("button", name="spark-submit").click()
    page.get_by_role("button", name="Spark 4", exact=True).click()
    expect(page.locator("pre").last).to_contain_text("--conf")
    lineway.send(event(["a"], ["b"], "FAIL"))
    expect(section(page, "Last run failed")).to_contain_text("load")


def test_an_admin_fixes_an_unresolved_dataset(lineway, page, visit):
    lineway.configure(autoCreateEntities=False)
    lineway.register("shop.dw.public.orders")
    lineway.send(event(["orders"], ["totals"]))
    visit(lineway, "/health")
    unresolved = section(page, "Unresolved datasets")
    row = unresolved.get_by_role("row").filter(has_text="dw.public.orders")
    expect(row).to_contain_text("belongs to no catalog service")
    expect(section(page, "Publishing to OpenMetadata")).to_have_count(0)
    row.get_by_role("button", name="Map").click()
    expect(page.get_by_role("dialog")).to_contain_text(WAREHOUSE)
    change(page, "Apply", "2 assets would change", Service="shop")
    unresolved.get_by_role("button", name="Add it to the catalog").click()
    change(page, "Add", "shop.dw.public.totals is added to the catalog")
    expect(unresolved).to_contain_text("Every dataset has a name")
    search(page, "totals", "totals")
    expect_cards(page, "orders", "totals")
    assert lineway.edges() == [("shop.dw.public.orders", "shop.dw.public.totals")]


def test_health_shows_silent_pipelines_and_dead_letters(lineway, page, visit):
    too_wide = event([f"in{n}" for n in range(501)], [f"out{n}" for n in range(501)], job="too_wide")
    lineway.send(too_wide, *(event(["a"], ["b"], hour=hour, job="hourly") for hour in range(-20_000, -19_994)))
    visit(lineway, "/health")
    expect(section(page, "Silent pipelines")).to_contain_text(re.compile("hourly.*every 60 min"))
    letters = section(page, "Dead letters")
    letters.get_by_text("Event", exact=True).click()
    expect(letters).to_contain_text("too_wide")
    letters.get_by_role("button", name="Retry").click()
    expect(letters).to_contain_text("It failed again")
    letters.get_by_role("button", name="Discard").click()
    expect(letters).to_contain_text("No event has failed")


def test_health_shows_what_a_stopped_publisher_left_out(lineway, migrated_url, page, visit):
    fetch(migrated_url, "INSERT INTO publisher_state (url) VALUES ('https://catalog.example.com')")
    fetch(
        migrated_url,
        """
        INSERT INTO publication (pair, source, target, reason, message)
        VALUES (gen_random_uuid(), 's.d.p.orders', 's.d.p.totals', 'notFound', 'No such table.')
        """,
    )
    visit(lineway, "/health")
    shown = re.compile("not running.*catalog.example.com.*orders.*totals.*No such table")
    expect(section(page, "Publishing to OpenMetadata")).to_contain_text(shown)


def test_the_theme_follows_the_system_until_it_is_switched(lineway, page, visit):
    dark, light = "rgb(15, 19, 22)", "rgb(246, 247, 248)"
    system, other = light, dark
    if page.context.browser.browser_type.name == "chromium":  # Firefox cannot be told to emulate a dark system.
        page.emulate_media(color_scheme="dark")
        system, other = dark, light
    visit(lineway)
    expect(page.locator("body")).to_have_css("background-color", system)
    page.get_by_role("button", name="Switch between light and dark").click()
    expect(page.locator("body")).to_have_css("background-color", other)
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", other)
