"""Home, Browse, and the screens for diagnosis, tags, watches and unused data."""

import pytest
from playwright.sync_api import expect

from tests.support.events import WAREHOUSE, column, dataset, event, fqn, mapped, schema, table
from tests.support.receiver import Receiver
from tests.support.running import eventually, running
from tests.web.changing import change, undo
from tests.web.screen import heading, section

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(built_ui, new_database):
    people = table("people", schema=schema("email", "spare"), ownership={"owners": [{"name": "team:crm"}]})
    mailing = mapped(table("mailing", schema=schema("address")), {"address": [column(people, "email")]})
    failure = {"errorMessage": {"message": "The disk is full", "programmingLanguage": "sql"}}
    files = dataset("s3://lake", "/raw/people")
    with new_database() as url, running(url) as server:
        server.send(
            event([files], [people], job="load"),
            event([people], [mailing], job="mail", hour=1),
            event([files], [people], "FAIL", job="load", hour=2, run_facets=failure),
        )
        eventually(lambda: server.get("/troubles")["count"])
        yield server


def link(within, name):
    return within.get_by_role("link", name=name).first


def row(within, text):
    return within.get_by_role("row").filter(has_text=text)


def press(within, name):
    within.get_by_role("button").get_by_text(name, exact=True).click()


def test_home_leads_with_trouble_and_on_to_each_part_of_a_name(server, page, visit):
    visit(server)
    expect(section(page, "Needs attention")).to_contain_text("The disk is full")
    expect(link(section(page, "Where data lives"), WAREHOUSE)).to_contain_text("2 assets 1 with trouble")
    link(section(page, "Where data lives"), WAREHOUSE).click()
    for name in ("dw", "public"):
        page.get_by_role("table").get_by_role("link", name=name, exact=True).click()
        expect(heading(page)).to_have_text(name)
    expect(row(page, "people")).to_contain_text("team:crm")
    page.get_by_role("button", name="State").click()
    expect(page.get_by_role("row").nth(1)).to_contain_text("people")

    link(row(page, "mailing"), "No trouble of its own").click()
    expect(page.get_by_role("main")).to_contain_text("trouble upstream")
    expect(section(page, "First causes")).to_contain_text("The job that writes it failed: The disk is full")
    link(page.get_by_role("navigation", name="Where it is"), "dw").click()
    expect(row(page, "public")).to_contain_text("2 assets")

    visit(server, "/diagnosis", asset="s3://lake/raw/people")
    expect(page.get_by_role("main")).to_contain_text("cannot tell whether the asset is late")
    link(page.get_by_role("navigation", name="Where it is"), "raw").click()
    expect(row(page, "people")).to_be_visible()
    link(page.get_by_role("navigation", name="Where it is"), "s3://lake").click()
    expect(row(page, "raw")).to_contain_text("1 asset")

    link(page.get_by_role("navigation", name="Main"), "Unused").click()
    expect(row(section(page, "Written, but not read for 30 days"), "mailing")).to_contain_text("Never seen")
    page.get_by_role("button", name="Columns").click()
    expect(row(page, "people").get_by_role("code")).to_have_text(["spare"])


def test_a_tag_is_given_followed_stopped_and_taken_back(server, page, visit):
    stops = section(page, "Stopped here")
    visit(server, "/tags", asset=fqn("people"))
    press(page, "Add a tag")
    change(page, "Add the tag", "to 1 other asset", Tag=" PII ", Column="EMAIL")
    link(row(page, "Given by a person"), "pii").click()
    link(row(section(page, "Has the tag"), "mailing.address"), "Its tags").click()
    press(page, "Stop")
    change(page, "Stop", "mailing.address will no longer have the tag pii")
    expect(stops).to_contain_text("pii")

    # A tag takes the stop's place, and undoing that brings the stop back.
    press(page, "Add a tag")
    change(page, "Add the tag", "replaces the stop", Tag="pii")
    expect(stops).to_have_count(0)
    undo(page)
    press(stops, "Remove")
    change(page, "Remove", "can reach it again")
    expect(row(page, "people.email")).to_contain_text("pii")
    actions = [each["action"] for each in server.get("/audit") if each["action"].startswith("tag.")]
    assert sorted(actions) == ["tag.add", "tag.add", "tag.remove", "tag.stop", "tag.stop"]  # Previews left nothing.


def test_a_channel_is_added_tested_and_told_to_watch(server, page, visit):
    watched = section(page, "What is watched")
    visit(server, "/diagnosis", asset=fqn("mailing"))
    press(page, "Set a deadline")
    change(page, "Set", "written by 06:00 (UTC)", **{"Written by (leave it empty for no deadline)": "06:00"})
    expect(page.get_by_role("main")).to_contain_text("Late from")
    link(page, "Watch it").click()
    with Receiver() as receiver:
        press(page, "Add a channel")
        expect(change(page, "Add", "webhook", Name="oncall", URL=receiver.url)).to_contain_text("whsec_")
        press(page, "Test")
        change(page, "Send", "test message")
        assert eventually(receiver.messages)[0]["type"] == "test"
        press(page, "Watch this asset")
        expect(page.get_by_role("dialog").get_by_label("Channel")).to_have_value("oncall")
        change(page, "Watch", "oncall will be told", Name="mailing")
        expect(page.get_by_role("main")).to_contain_text("mailing is watched by oncall")
        press(watched, "Remove")
        change(page, "Remove", "no longer")
        expect(watched).to_contain_text("Nothing is watched")
        undo(page)
        expect(row(watched, "mailing")).to_be_visible()
        press(section(page, "Channels"), "Remove")
        change(page, "Remove", "1 watch and")
    assert server.get("/channels") == server.get("/watches") == []
