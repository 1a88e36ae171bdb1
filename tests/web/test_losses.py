import pytest
from playwright.sync_api import expect

from tests.support.servers import fetch

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("built_ui")]


def test_a_loss_shows_on_every_page_until_an_admin_acknowledges_it(lineway, page, visit):
    fetch(lineway.config.dsn, "INSERT INTO loss (events, exact, reason) VALUES (1200, true, 'Offsets 0 to 1199.')")
    visit(lineway, "/pipelines")
    expect(page.get_by_role("alert")).to_contain_text("Kafka dropped 1,200 events unread")
    page.get_by_role("link", name="See Health").click()
    expect(page.get_by_role("alert")).to_contain_text("Offsets 0 to 1199.")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.get_by_role("alert")).to_have_count(0)
    assert lineway.get("/status")["lost"] == 0
