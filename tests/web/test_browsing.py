"""Home, Browse, and the screens for diagnosis, tags, watches and unused data."""

import pytest
from playwright.sync_api import expect

from tests.support.events import WAREHOUSE, column, dataset, event, fqn, mapped, schema, table
from tests.support.receiver import Receiver
from tests.support.running import eventually, running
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


def change(page, button, verb, effect, **fields):
    """Goes through a change's dialog, and checks what it says it will do."""
    button.click()
    dialog = page.get_by_role("dialog")
    for label, value in fields.items():
        dialog.get_by_label(label, exact=True).fill(value)
    if verb.startswith(("Add", "Watch", "Set")):
        dialog.get_by_role("button", name="Preview").click()
    expect(section(dialog, "What it will do")).to_contain_text(effect)
    dialog.get_by_role("button", name=verb, exact=True).click()
    expect(dialog).to_have_count(0)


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
    expect(page.get_by_role("main")).to_contain_text("Trouble upstream")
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
    button, receipts = page.get_by_role("button"), page.get_by_role("log")
    visit(server, "/tags", asset=fqn("people"))
    change(page, button.get_by_text("Add a tag"), "Add the tag", "to 1 other asset", Tag=" PII ", Column="EMAIL")
    link(row(page, "Given by a person"), "pii").click()
    link(row(section(page, "Has the tag"), "mailing.address"), "Its tags").click()
    change(page, button.get_by_text("Stop", exact=True), "Stop", "mailing.address will no longer have the tag pii")
    expect(section(page, "Stopped here")).to_contain_text("pii")

    # A tag takes the stop's place, and undoing that brings the stop back.
    change(page, button.get_by_text("Add a tag"), "Add the tag", "replaces the stop", Tag="pii")
    expect(section(page, "Stopped here")).to_have_count(0)
    receipts.get_by_role("button", name="Undo").last.click()
    change(page, section(page, "Stopped here").get_by_role("button", name="Remove"), "Remove", "can reach it again")
    expect(row(page, "people.email")).to_contain_text("pii")
    actions = [each["action"] for each in server.get("/audit") if each["action"].startswith("tag.")]
    assert sorted(actions) == ["tag.add", "tag.add", "tag.remove", "tag.stop", "tag.stop"]  # Previews left nothing.


def test_a_channel_is_added_tested_and_told_to_watch(server, page, visit):
    button = page.get_by_role("button")
    visit(server, "/diagnosis", asset=fqn("mailing"))
    deadline = {"Written by (leave it empty for no deadline)": "06:00"}
    change(page, button.get_by_text("Set a deadline"), "Set", "written by 06:00 (UTC)", **deadline)
    expect(page.get_by_role("main")).to_contain_text("Late from")
    link(page, "Watch it").click()
    with Receiver() as receiver:
        change(page, button.get_by_text("Add a channel"), "Add", "webhook", Name="oncall", URL=receiver.url)
        expect(page.get_by_role("log")).to_contain_text("whsec_")
        change(page, button.get_by_text("Test", exact=True), "Send", "test message")
        assert eventually(receiver.messages)[0]["type"] == "test"
        change(page, button.get_by_text("Watch this asset"), "Watch", "oncall will be told")
        expect(page.get_by_role("main")).to_contain_text("mailing is watched by oncall")
        change(page, section(page, "What is watched").get_by_role("button", name="Remove"), "Remove", "no longer")
        expect(section(page, "What is watched")).to_contain_text("Nothing is watched")
        page.get_by_role("log").get_by_role("button", name="Undo").last.click()
        expect(row(section(page, "What is watched"), "mailing")).to_be_visible()
        change(page, section(page, "Channels").get_by_role("button", name="Remove"), "Remove", "1 watch and")
    assert server.get("/channels") == server.get("/watches") == []
