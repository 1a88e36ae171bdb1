"""Putting lineage right in the browser: each change is previewed, reported and undone."""

import pytest
from playwright.sync_api import expect

from tests.support.events import dataset, event, fqn
from tests.support.running import running
from tests.web.changing import change, preview, undo
from tests.web.screen import section

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("built_ui")]

PRIMARY, REPLICA = "postgres://primary:5432", "postgres://replica:5432"
TABLE = "shop.public.customers"


@pytest.fixture(scope="module")
def shared_server(built_ui, new_database):
    with new_database() as url, running(url) as server:
        server.send(
            event(["origin"], [dataset(PRIMARY, TABLE)], job="write"),
            event([dataset(REPLICA, TABLE)], ["report"], job="read"),
            event(["orders"], ["totals"], job="export_1"),
            event([dataset("s3://lake", "out/a")], [dataset("s3://lake", "out/b")], job="export_2"),
        )
        yield server


@pytest.fixture
def server(shared_server):
    shared_server.configure(namespaceToServiceMapping={}, tableAliases={}, pathRules=[], pipelineRules={})
    return shared_server


def click(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def test_the_fix_of_explain_joins_the_tables_however_they_are_mapped(server, page, visit):
    cases = [({REPLICA: PRIMARY, PRIMARY: "crm"}, {}), ({REPLICA: "CRM", PRIMARY: "crm"}, {}), ({}, {"Service": "crm"})]
    for number, (mapping, fields) in enumerate(cases):
        server.configure(namespaceToServiceMapping=mapping)
        visit(server, "/explain", source=fqn("origin"), target=fqn("report"), case=number)
        click(page, "Join the tables")
        change(page, "Apply", "merge", **fields)
        expect(section(page, "Between two assets")).to_contain_text("data gets there in 2 steps")
    undo(page)
    expect(section(page, "Between two assets")).to_contain_text("no path joins them")


def test_a_half_typed_mapping_is_kept_and_the_second_admin_is_told(server, page, visit):
    page.clock.install()
    visit(server, "/health")
    row = section(page, "Namespaces without a service").get_by_role("row")
    row = row.filter(has=page.get_by_text(REPLICA, exact=True))
    click(row, "Map")
    page.get_by_label("Service", exact=True).fill("sales")
    server.send(event([dataset(REPLICA, "shop.public.more")], ["more"], job="more"))
    page.clock.fast_forward(16_000)
    expect(row.get_by_role("cell").nth(1)).to_have_text("2")
    expect(page.get_by_label("Service", exact=True)).to_have_value("sales")

    dialog = page.get_by_role("dialog")
    click(dialog, "Preview")
    expect(dialog).to_contain_text("2 assets would change")
    server.call("POST", "/system/settings/mappings", {"namespace": REPLICA, "service": "crm"})
    click(dialog, "Apply")
    expect(dialog.get_by_role("alert")).to_contain_text(f"admin has already set {REPLICA} to crm")
    settings = server.get("/system/settings/openLineageSettings")["config_value"]
    assert settings["namespaceToServiceMapping"] == {REPLICA: "crm"}


def test_rules_are_added_edited_and_removed(server, page, visit):
    visit(server, "/settings")
    click(page, "Add mapping")
    expect(change(page, "Add", f"crm.{TABLE}", Namespace="postgresql://primary", Service="crm")).to_contain_text(
        PRIMARY
    )
    click(section(page, "Mappings"), "Edit")
    change(page, "Save", f"sales.{TABLE}", Service="sales")
    click(page, "Add alias")
    refused = preview(page, Name_begins_with="sales", Replace_with="a.b")
    expect(refused.get_by_role("alert")).to_contain_text("same number of parts")
    change(page, "Add", f"dw.{TABLE}", Replace_with="dw")
    click(page, "Add pipeline rule")
    change(page, "Add", "1 pipeline would change", Pattern="export_*", Pipeline_name="export")
    click(page, "Add path rule")
    change(page, "Add", "s3://lake/out/b", Pattern="s3://lake/out/*")
    click(section(page, "Path rules"), "Remove")
    change(page, "Remove", "Remove the path rule")
    expect(section(page, "Path rules")).to_contain_text("There are none")
    undo(page)
    expect(section(page, "Path rules").get_by_role("table")).to_contain_text("s3://lake/out/*")


def test_an_edge_is_hidden_restored_and_added_and_a_reader_is_told_who_may(server, page, visit):
    edge, before = (fqn("orders"), fqn("totals")), server.edges()
    visit(server, "/corrections")
    click(page, "Hide edge")
    preview(page, From_asset=edge[0], To_asset=edge[1]).get_by_label("Reason").fill("A test run")
    change(page, "Hide", "1 edge would change")
    expect(section(page, "In force")).to_contain_text("A test run")
    assert edge not in server.edges()
    click(section(page, "In force"), "Restore")
    change(page, "Restore", "1 edge would change")
    assert server.edges() == before
    undo(page)
    assert edge not in server.edges()

    visit(server, "/explain")
    for label, name in {"From asset": "orders", "To asset": "totals"}.items():
        page.get_by_label(label).fill(name)
        page.get_by_label(label).press("Tab")  # The name is not picked from the list.
    click(page, "Restore the edge")
    change(page, "Restore", "1 edge would change")
    expect(section(page, "Between two assets")).to_contain_text("This edge exists")

    visit(server, "/explain", source=fqn("totals"), target=fqn("origin"))
    click(page, "Add edge")
    click(page, "Link two columns")
    change(page, "Add", "1 edge would change", From_column="a", To_column="b")
    expect(section(page, "Between two assets")).to_contain_text("This edge exists")
    undo(page)
    assert server.edges() == before

    visit(server, "/corrections", token=server.new_token("read"))
    click(page, "Retire job")
    expect(page.get_by_role("dialog")).to_contain_text("a token with the scope `edit`, which an admin can make")
    expect(page.get_by_role("dialog").get_by_role("button")).to_have_text(["Close"])
