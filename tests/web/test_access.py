"""Signing in with a token, the pages for tokens and the audit trail, and a path prefix."""

import pytest
from playwright.sync_api import expect

from tests.support.running import eventually
from tests.support.small_http import under_prefix
from tests.web.changing import change
from tests.web.screen import cards, heading, search, section

pytestmark = pytest.mark.slow
READABLE = "[document.cookie, ...Object.keys(localStorage), ...Object.keys(sessionStorage)]"


def test_no_script_can_read_a_token_back_and_a_dead_link_keeps_the_session(demo, page, visit):
    revoked = demo.call("POST", "/tokens", {"name": "old", "scopes": ["read"]})
    demo.call("DELETE", f"/tokens/{revoked['id']}")
    bearer = {"Authorization": f"Bearer {revoked['token']}"}
    eventually(lambda: demo.http.get("/api/v1/status", headers=bearer).status_code == 401)
    visit(demo, "/pipelines")
    expect(heading(page)).to_have_text("Pipelines")
    assert page.evaluate(READABLE) == ["", "lineway.page-key"]
    assert page.request.get(f"{demo.url}/api/v1/status").status == 401  # This sends the cookie, but not the key.
    visit(demo, "/tokens", token=revoked["token"])
    expect(page.get_by_role("status")).to_contain_text("has been revoked")
    expect(section(page, "All tokens")).to_contain_text("old")


def test_a_token_that_the_last_version_stored_becomes_a_session(demo, page):
    page.goto(f"{demo.url}/pipelines")
    expect(heading(page)).to_have_text("Sign in to Lineway")
    page.evaluate("(token) => localStorage.setItem('lineway.token', token)", demo.token)
    page.reload()
    expect(heading(page)).to_have_text("Pipelines")
    assert page.evaluate(READABLE) == ["", "lineway.page-key"]


def test_an_admin_makes_and_revokes_a_token_and_finds_it_in_the_audit_trail(demo, page, visit):
    visit(demo, "/tokens")
    page.get_by_label("Name").fill("<b>wall</b>")
    page.get_by_label("Groups").fill("hr, finance")
    page.get_by_role("button", name="Make token").click()
    bearer = {"Authorization": f"Bearer {page.locator('pre').inner_text()}"}
    assert demo.http.get("/api/v1/tokens/self", headers=bearer).json()["groups"] == ["finance", "hr"]
    row = page.get_by_role("row").filter(has_text="<b>wall</b>")
    row.get_by_role("button", name="Revoke").click()
    change(page, "Revoke", "stops working at once")
    expect(row).to_contain_text("revoked")
    page.get_by_role("link", name="Audit trail").click()
    page.get_by_label("Action").fill("token.revoke")
    page.get_by_role("button", name="Filter").click()
    expect(row).to_have_count(1)
    expect(row).to_contain_text("token.revoke")


def test_the_ui_stays_under_a_path_prefix(demo, page):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    with under_prefix(demo.url, "/tools/lineage") as url:
        page.goto(f"{url}/#token={demo.token}")
        search(page, "email_hash", "rider_value.email_hash")
        expect(cards(page).first).to_be_visible()
        page.reload()
        expect(cards(page).first).to_be_visible()
        page.get_by_role("link", name="Connect").click()
        page.get_by_role("button", name="Airflow, dbt or Python").click()
        expect(page.locator("pre").filter(has_text=f"OPENLINEAGE__TRANSPORT__URL={url}")).to_have_count(1)
        assert page.url == f"{url}/connect?producer=client"
        assert [cookie["path"] for cookie in page.context.cookies()] == ["/tools/lineage/api/v1"]
        page.close()
    assert [each for each in requested if not each.startswith(f"{url}/")] == []
