"""Moving about the graph."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.events import event, fqn, table
from tests.support.running import running
from tests.web.graphs import copied, hub, layered
from tests.web.screen import card, expect_cards, heading, panel, search

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def shapes(built_ui, new_database):
    chain = [copied([source], target, job=target) for source, target in ["ab", "bc", "cd", "xy", "yz", "zx"]]
    replaced = [event([source], ["report"], hour=hour, job="report") for source, hour in [("old", 1), ("new", 48)]]
    with new_database() as url, running(url) as server:
        server.send(*chain, *replaced, event(["d"], ["unmapped", "other"]), *layered(), *hub(700))
        server.send(copied(["feeder"], "hub", job="feed"), copied(["feeder"], "sibling", job="side"))
        yield server


def test_expanding_keeps_the_card_in_place_and_the_url_keeps_the_view(shapes, page, visit):
    visit(shapes, "/lineage", asset=fqn("a"), downstream=1)
    expect_cards(page, "a", "b")
    place = card(page, "b").bounding_box()
    page.get_by_role("button", name="Show more downstream of b").dblclick()
    expect_cards(page, "a", "b", "c")
    assert card(page, "b").bounding_box() == pytest.approx(place, abs=1)
    expect(page.get_by_role("button", name="Show more downstream of b")).to_have_count(0)

    page.get_by_role("button", name="Columns of b").click()
    card(page, "b").get_by_role("button", name="amount").click()
    expect(page.locator(".asset-card .lit")).to_have_text(["amount"] * 4)
    page.reload()
    expect(card(page, "d")).to_contain_text("path may continue")
    expect(card(page, "b").locator(".rows button")).to_have_text(["id", "amount", "day"])
    page.go_back()
    expect_cards(page, "a", "b", "c")


def test_a_hub_expands_in_steps_and_collapses_while_all_else_stays(shapes, page, visit):
    def places():
        return [card(page, name).bounding_box() for name in ("feeder", "hub", "sibling")]

    visit(shapes, "/lineage", asset=fqn("feeder"), downstream=1)
    expect_cards(page, "feeder", "hub", "sibling")
    before, held = places(), []
    page.route("**/graph?*", lambda route: held.append(route), times=1)
    more = page.get_by_role("button", name="Show more downstream of hub")
    with page.expect_request("**/graph?*"):
        more.dblclick()
    expect(more).to_have_attribute("aria-busy", "true")
    while not held:
        page.evaluate("null")  # Playwright runs handlers only while it waits for the browser.
    held[0].continue_()
    expect(page.get_by_text("Only 100 of the edges downstream of hub are drawn")).to_be_visible()
    expect(more).to_have_attribute("title", re.compile("only 100"))
    assert places() == before
    page.get_by_role("button", name="Draw more of them").click()
    expect(page.get_by_text("403 assets")).to_be_visible()
    assert places() == before

    page.get_by_role("button", name="Collapse downstream of hub").click()
    expect_cards(page, "feeder", "hub", "sibling")
    assert places() == before
    page.get_by_role("button", name="Collapse downstream of feeder").click()
    expect_cards(page, "feeder")
    page.get_by_role("button", name="Show more downstream of feeder").click()
    expect_cards(page, "feeder", "hub", "sibling")
    page.get_by_role("button", name="Reset").click()
    expect(page.get_by_text("601 assets")).to_be_visible()


def test_a_large_view_is_grouped_and_a_group_is_opened(shapes, page, visit):
    visit(shapes, "/lineage", asset=fqn("source"), downstream=1, group="schema")
    expect_cards(page, "source", "dw.public")
    page.get_by_role("button", name=re.compile("dw.public.*50 assets")).click()
    expect(panel(page).get_by_role("button", name="t0_")).to_have_count(50)
    panel(page).get_by_role("button", name="Ungroup").click()
    expect(page.get_by_text("51 assets, 50 edges")).to_be_visible()

    visit(shapes, "/lineage", asset=fqn("a"), downstream=9)
    page.get_by_label("Group").select_option("pipeline")
    expect_cards(page, "a", "b", "c", "jobs-load", "d")


def test_a_keyboard_is_enough(shapes, page, visit):
    visit(shapes, "/health")
    expect(heading(page)).to_have_text("Health")
    page.keyboard.press("/")
    page.keyboard.type("dw.public.b")
    expect(page.locator("[aria-busy=false] [aria-selected=true] strong")).to_have_text("b")
    page.keyboard.press("Enter")
    card(page, "b").get_by_role("button").first.focus()
    page.keyboard.press("ArrowRight")
    expect(heading(page)).to_have_text("c")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(card(page, "c")).to_contain_text("amount")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(card(page, "a").locator(".lit")).to_have_text("id")

    # The path ends at `d`, whose other edges report no columns.
    for key in ("ArrowRight", "ArrowRight", "c"):
        page.keyboard.press(key)
        expect(heading(page)).to_have_text("d")
    expect(panel(page).get_by_role("button", name="id text")).to_be_focused()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(card(page, "a").locator(".lit")).to_have_text("amount")
    page.keyboard.press("Escape")
    expect(panel(page)).to_have_count(0)
    expect(card(page, "d").get_by_role("button").first).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator(".asset-card .lit")).to_have_count(0)


def test_a_past_time_and_past_edges(shapes, page, visit):
    visit(shapes, "/lineage", asset=fqn("report"))
    expect_cards(page, "new", "report")
    page.get_by_label("As of").fill("2026-03-02T00:00")
    expect_cards(page, "old", "report")
    page.get_by_role("button", name="Back to now").click()
    page.get_by_label("Past edges").check()
    expect_cards(page, "old", "new", "report")
    expect(page.locator(".react-flow__edge.past")).to_have_count(1)


@pytest.mark.parametrize("width", [1280, 390])
def test_the_demos_trace_can_be_read(demo, page, visit, width):
    page.set_viewport_size({"width": width, "height": 800})
    (hit,) = demo.get("/names", ending="marts.paid_trips")["hits"]
    visit(demo, "/lineage", asset=hit["fqn"], column="revenue")
    expect(card(page, "paid_trips")).to_be_in_viewport(ratio=1)
    names = page.locator(".asset-card strong").evaluate_all(
        """(all) => all.map((each) => ({
            size: parseFloat(getComputedStyle(each).fontSize) * each.getBoundingClientRect().width / each.offsetWidth,
            cut: each.scrollHeight > each.clientHeight + 4,
        }))"""
    )
    assert all(name["size"] >= 11 and not name["cut"] for name in names), names
    assert page.evaluate("document.documentElement.scrollWidth") == width
    panel(page).get_by_role("button", name="List all").click()
    expect(panel(page).get_by_role("list", name="Hops")).to_contain_text("monthly_revenue.revenue")


def test_a_cycle_is_drawn_whole(shapes, page, visit):
    visit(shapes, "/lineage", asset=fqn("x"), column="id")
    expect_cards(page, "x", "y", "z")
    expect(page.locator(".react-flow__edge.thread")).to_have_count(3)


def test_500_cards_can_be_searched_selected_and_panned(shapes, page, visit):
    visit(shapes, "/lineage", asset=fqn("source"), downstream=10, limit=1200)
    expect(page.get_by_text("501 assets")).to_be_visible()
    expect(card(page, "source")).to_be_in_viewport()
    page.get_by_label("Find in this graph").fill("t9_49")
    page.keyboard.press("Enter")
    expect(heading(page)).to_have_text("t9_49")
    found = card(page, "t9_49")
    expect(found).to_be_in_viewport()
    before = found.bounding_box()
    assert before["width"] > 140
    page.mouse.move(before["x"] + 300, before["y"])
    page.mouse.down()
    page.mouse.move(before["x"] + 200, before["y"], steps=3)
    page.mouse.up()
    assert found.bounding_box()["x"] == pytest.approx(before["x"] - 100, abs=2)


def test_a_hub_is_cut_and_can_be_continued(shapes, page, visit):
    visit(shapes, "/lineage", asset=fqn("hub"), upstream=0)
    expect(page.get_by_text("601 assets")).to_be_visible()
    page.get_by_role("button", name="Draw more").click()
    expect(page.get_by_text("701 assets")).to_be_visible()
    expect(page.get_by_text("Only the nearest")).to_have_count(0)


def test_an_unknown_asset_says_so(shapes, page, visit):
    visit(shapes, "/lineage", asset="no.such.table.here")
    expect(page.get_by_role("alert")).to_contain_text("no.such.table.here")


AWKWARD = ["<img src=x onerror=alert(1)>", "=cmd()", 'a"b.c', "a/b?c#d", "100%25 & more+", "__proto__", "注文 ü"]


def test_awkward_names_stay_text_and_stay_reachable(browser, lineway, page, visit):
    """Each is the name of a topic, a column, a job, a namespace and a run."""
    for name in AWKWARD:
        sent = copied(["source"], "unused", job=name)
        source = table("source")
        lineage = {"fields": {name: {"inputFields": [source | {"field": "id"}]}}}
        facets = {"schema": {"fields": [{"name": name}]}, "columnLineage": lineage}
        sent["outputs"] = [{"namespace": "kafka://broker", "name": name, "facets": facets}]
        sent["job"] |= {"namespace": name, "facets": {"sql": {"query": f"SELECT '{name}'"}}}
        sent["run"]["runId"] = name
        lineway.send(sent)

    visit(lineway)
    for name in AWKWARD:
        search(page, name, re.compile(r"topic$"))
        expect(heading(page)).to_have_text(name)
        panel(page).get_by_role("listitem").get_by_role("button", name=name).click()
        page.reload()
        expect(card(page, name).locator(".lit")).to_have_text(name)
        panel(page).get_by_role("button", name="source.id").click()
        expect(panel(page)).to_contain_text(f"SELECT '{name}'")
        panel(page).get_by_role("link", name=name, exact=True).click()
        expect(heading(page)).to_have_text(f"{name} Completed")
        page.get_by_role("link", name=f"{name}-{name}").click()
        expect(heading(page)).to_have_text(name)
        expect(page.locator("main img")).to_have_count(0)
