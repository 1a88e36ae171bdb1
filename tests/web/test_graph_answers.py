"""What the graph, its panel and the impact page say is right, whole, and can be taken away."""

import csv
import re
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.support.events import at, by, column, dataset, event, fqn, lifecycle, mapped, model, schema, table
from tests.support.running import running
from tests.web.changing import change
from tests.web.graphs import copied
from tests.web.screen import card, expect_cards, panel, section

pytestmark = pytest.mark.slow

PEOPLE = table("people", schema=schema("id", "email"))
HOSTILE = '=1+1 <script>"]&\x01'
CONSUMERS = 2100  # The first page of an impact has 2,000 edges.


def passed_on(source, target, job, masking=False, hour=0, sql=None, more=()):
    lineage = {"email": [column(table(source), "email", "TRANSFORMATION" if masking else "IDENTITY", masking)]}
    written = table(target, schema=schema("email", *more), lifecycleStateChange=lifecycle("OVERWRITE"))
    return event([source], [mapped(written, lineage)], hour=hour, job=job, job_facets=by("SPARK", sql))


def owned(name, owner):
    return table(name, ownership={"owners": [{"name": owner}]})


@pytest.fixture(scope="module")
def server(built_ui, new_database):
    feeds = [[f"reader_{n}" for n in range(start, start + 100)] for start in range(0, CONSUMERS, 100)]
    with new_database() as url, running(url) as lineway:
        lineway.send(
            event([], [PEOPLE], job="fill"),
            passed_on("people", "mixed", "hash_into_mixed", masking=True),
            passed_on("people", "mixed", "copy_into_mixed"),
            passed_on("people", "hashed", "hash", masking=True),
            passed_on("hashed", "hashed_copy", "copy_hash"),
            model("shouted", "SELECT upper(email) AS loud FROM dw.public.people", [PEOPLE]),
            passed_on("visits", "mail", "mail", sql="SELECT email FROM visits", more=["legacy"]),
            passed_on("visits", "mail", "mail", masking=True, hour=48, sql="SELECT md5(email) FROM visits"),
            *(event(["busy"], names, job=names[0]) for names in feeds),
            event(["reader_0"], [owned("far", "team-far")], job="far"),
            event(["odd"], [dataset("kafka://broker", HOSTILE, ownership={"owners": [{"name": "=cmd()"}]})], job="odd"),
            event([], [table("staff", schema=schema("id", "email"))], job="staff"),
            passed_on("staff", "badges", "badges"),
            event(
                [],
                [table("staff", schema=schema("id"), lifecycleStateChange=lifecycle("OVERWRITE"))],
                hour=5,
                job="staff",
            ),
            copied(["raw"], "clean", job="clean"),
            copied(["clean"], "report", job="report"),
            event(["raw"], ["clean"], "FAIL", hour=1, job="clean"),
        )
        yield lineway


def tab(page, name):
    panel(page).get_by_role("button", name=name, exact=True).click()


def test_a_path_is_masked_only_where_no_pipeline_copies_it_raw(server, page, visit):
    def line(source, target):
        return page.get_by_role("img", name=f"Edge from {fqn(source)} to {fqn(target)}", exact=True)

    visit(server, "/lineage", asset=fqn("people"), column="email", tab="path")
    hops = panel(page).get_by_role("list", name="Hops").get_by_role("listitem")
    expect(hops).to_have_count(4)
    expect(line("people", "mixed")).to_have_class(re.compile("thread(?! masked)"))
    for ends in [("people", "hashed"), ("hashed", "hashed_copy")]:
        expect(line(*ends)).to_have_class(re.compile("thread masked"))
    mixed = hops.filter(has_text="mixed.email")
    expect(mixed.get_by_role("button")).not_to_contain_text("masked")
    expect(mixed).to_contain_text("Masked by jobs-hash_into_mixed")
    expect(mixed).to_contain_text("By jobs-copy_into_mixed, reported")
    expect(hops.last.get_by_role("button")).to_have_text(re.compile("hashed.email.*masked.*hashed_copy.email"))
    expect(hops.filter(has_text="shouted.loud")).to_contain_text("UPPER(email)")


def test_a_past_date_shows_its_own_columns_sql_and_masking_and_back_goes_one_step(server, page, visit):
    columns = panel(page).locator(".columns code")
    visit(server, "/lineage", asset=fqn("mail"))
    expect(columns).to_have_text(["email"])
    page.get_by_label("As of").press_sequentially("2026-03-02 00:00")
    expect(columns).to_have_text(["email", "legacy"])
    page.get_by_role("button", name="Columns of mail").click()
    expect(card(page, "mail")).to_contain_text("legacy")
    tab(page, "SQL")
    expect(panel(page)).to_contain_text("SELECT email FROM visits")
    page.go_back()
    columns.first.click()
    panel(page).get_by_role("button", name="visits.email").click()
    expect(section(page, "SQL")).to_contain_text("SELECT email FROM visits")
    expect(section(page, "Column lineage")).to_contain_text("identity")
    expect(section(page, "Column lineage")).not_to_contain_text("masked")
    page.get_by_role("button", name="Back to now").click()
    expect(section(page, "SQL")).to_contain_text("md5(email)")
    expect(section(page, "Column lineage")).to_contain_text("masked")

    page.go_back()
    expect(section(page, "SQL")).to_contain_text("SELECT email FROM visits")
    page.go_back()
    expect(panel(page).get_by_role("button", name="visits.email")).to_be_visible()
    page.go_back()
    expect(page.get_by_title("Stop tracing")).to_have_count(0)
    expect(card(page, "mail")).to_contain_text("legacy")
    page.go_back()
    expect(card(page, "mail")).not_to_contain_text("legacy")
    page.go_back()
    expect(columns).to_have_text(["email"])
    expect(page.get_by_label("As of")).to_have_value("")


def test_owners_edges_and_downloads_go_beyond_the_first_page(server, page, visit, download):
    visit(server, "/impact", asset=fqn("busy"))
    expect(page.get_by_role("definition").filter(has_text="team-far")).to_have_text("team-far")
    expect(section(page, "Assets")).to_contain_text(f"200 of {CONSUMERS + 1:,}")
    rows = list(csv.DictReader(download("CSV").decode("utf-8-sig").splitlines()))
    assert sum(row["Kind"] == "table" for row in rows) == CONSUMERS + 1
    assert b"team-far" in download("Markdown")

    visit(server, "/lineage", asset=fqn("busy"), downstream=0, tab="edges")
    expect_cards(page, "busy")
    listed = section(page, "Feeds").locator(".neighbour")
    for count in (1000, 2000):
        expect(listed).to_have_count(count)
        section(page, "Feeds").get_by_text("Show more").click()
    expect(listed).to_have_count(CONSUMERS)


def test_a_removed_column_says_so_and_what_it_fed(server, page, visit):
    visit(server, "/impact", asset=fqn("staff"), column="email")
    expect(page.get_by_role("main")).to_contain_text("This column was removed")
    expect(section(page, "Assets")).to_contain_text("badges")

    server.send(
        event(
            ["people_elsewhere"], [table("badges", lifecycleStateChange=lifecycle("OVERWRITE"))], hour=9, job="badges"
        )
    )
    page.reload()
    expect(page.get_by_role("main")).to_contain_text("still uses it")
    page.get_by_role("link", name="See all that it ever fed").click()
    expect(panel(page).get_by_role("list", name="Hops")).to_contain_text(re.compile("superseded.*badges.email"))


def test_a_graph_is_taken_away_with_its_names_as_text(server, page, visit, download):
    visit(server, "/lineage", asset=fqn("odd"), at=at(1))
    expect(page.get_by_text("2 assets")).to_be_visible()
    page.get_by_text("Download", exact=True).click()
    picture = ElementTree.fromstring(download("SVG"))
    texts = [each.text or "" for each in picture.iter("{http://www.w3.org/2000/svg}text")]
    assert {"odd", HOSTILE.replace("\x01", "\ufffd")} <= {*texts}
    assert any(text.startswith("As it stood on") for text in texts)
    png = download("PNG")
    assert (png[1:4], int.from_bytes(png[16:20])) == (b"PNG", 2 * int(picture.get("width")))
    diagram = download("Mermaid").decode()
    assert "n0 -->|" in diagram
    assert "#60;script#62;" in diagram


def test_the_panel_shows_state_and_tags_and_hides_restores_and_adds_edges(server, page, visit):
    server.call("PUT", "/tags", {"asset": fqn("raw"), "column": "amount", "tag": "money"})
    visit(server, "/lineage", asset=fqn("report"))
    expect(card(page, "clean")).to_contain_text("Failed")
    expect(card(page, "raw")).not_to_contain_text("Failed")
    expect(panel(page).get_by_role("link", name="Trouble upstream")).to_have_attribute("href", re.compile("/diagnosis"))
    expect(panel(page).get_by_role("listitem").filter(has_text="amount").get_by_role("link")).to_contain_text("money")

    tab(page, "Edges")
    section(page, "Comes from").get_by_role("button", name="clean").click()
    panel(page).get_by_role("button", name="Hide").click()
    change(page, "Hide", "clean")
    expect_cards(page, "report")
    panel(page).get_by_role("button", name="those that are hidden").click()
    section(page, "Hidden edges").get_by_role("button", name="Restore").click()
    change(page, "Restore", "clean")
    expect_cards(page, "raw", "clean", "report")

    panel(page).get_by_role("button", name="Add edge").click()
    page.get_by_role("dialog").locator("[name=source]").fill(fqn("visits"))
    page.get_by_role("button", name="Preview").click()
    change(page, "Add", "visits")
    expect(page.locator(".react-flow__edge.manual")).to_have_count(1)
    expect(section(page, "Comes from")).to_contain_text("manual")
