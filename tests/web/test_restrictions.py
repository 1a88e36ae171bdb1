"""Restricting assets, and what an outsider then sees of them."""

import pytest
from playwright.sync_api import expect

from tests.support.events import fqn
from tests.web.changing import change, undo
from tests.web.graphs import copied
from tests.web.screen import expect_cards, panel

pytestmark = pytest.mark.slow


def test_an_admin_restricts_a_table_and_an_outsider_sees_an_unnamed_card(built_ui, lineway, page, visit):
    lineway.send(copied(["orders"], "salaries", job="pay"), copied(["salaries"], "totals", job="sum"))
    visit(lineway, "/restrictions")
    page.get_by_label("Pattern").fill("*.salaries")
    page.get_by_label("Groups").fill("hr, audit")
    page.get_by_role("button", name="Restrict").click()
    expect(page.get_by_role("row").last.get_by_role("cell")).to_have_text(["*.salaries", "hr, audit", "1", "Remove"])
    page.get_by_role("button", name="Remove").click()
    change(page, "Remove", "matches 1 asset")
    undo(page)

    page.get_by_title("Sign out").click()
    expect(page.get_by_title("Sign out")).to_have_count(0)
    visit(lineway, "/lineage", lineway.new_token("read"), asset=fqn("totals"))
    expect_cards(page, "orders", "Hidden", "totals")
    page.locator(".asset-card").get_by_role("button", name="totals").first.click()
    panel(page).get_by_text("SQL", exact=True).click()
    expect(panel(page)).to_contain_text("hidden from you")
    assert "salaries" not in page.content()
