"""The page stays right when the server goes away, links grow old, and people type loosely."""

import contextlib
import os
import re
import signal
import subprocess

import httpx
import pytest
from playwright.sync_api import expect

from lineway.local.ports import LOOPBACK, free_port
from tests.support.events import at, dataset, event, fqn
from tests.support.running import Lineway, eventually, running
from tests.support.up import LINEWAY
from tests.web.screen import heading, section

pytestmark = pytest.mark.slow

# The page's own refreshes come ten times as often, so that the tests need not wait for them.
HURRY = "{ const repeat = setInterval; window.setInterval = (task, delay) => repeat(task, delay / 10); }"
OLD_HOST = "postgres://old:5432"


@pytest.fixture(scope="module")
def server(built_ui, new_database):
    with new_database() as url, running(url) as server:
        server.send(event([dataset(OLD_HOST, "shop.public.orders")], ["totals"]))
        server.configure(namespaceToServiceMapping={OLD_HOST: "shop"})
        yield server


@contextlib.contextmanager
def api_process(server, port):
    def answers():
        assert process.poll() is None
        with contextlib.suppress(httpx.TransportError):
            return httpx.get(f"http://{LOOPBACK}:{port}/readyz").is_success

    settings = {"LINEWAY_DATABASE_URL": server.config.dsn, "LINEWAY_PORT": str(port), "LINEWAY_HOST": LOOPBACK}
    with subprocess.Popen([*LINEWAY, "api"], env=os.environ | settings) as process:
        try:
            eventually(answers)
            yield process
        finally:
            process.kill()


def menu(page, name):
    return page.get_by_role("navigation", name="Main").get_by_role("link", name=name)


def test_a_server_that_is_stopped_or_paused_is_said_to_be_and_the_page_recovers(server, page, visit):
    port, main, banner = free_port(), page.get_by_role("main"), page.get_by_text("Lineway is not answering")
    page.add_init_script(HURRY)
    with api_process(server, port):
        visit(Lineway(f"http://{LOOPBACK}:{port}", server.token), "/browse")
        expect(main).to_contain_text("shop")
    expect(banner).to_be_visible()
    page.evaluate("history.pushState(null, '', '/runs?namespace=jobs&runId=load-0')")
    expect(main).to_contain_text("Lineway cannot be reached")
    expect(main).not_to_contain_text("has arrived")

    with api_process(server, port) as process:
        expect(heading(page)).to_contain_text("Completed")
        expect(banner).to_have_count(0)
        menu(page, "Health").click()
        expect(page.locator(".gauge").first).to_be_visible()
        process.send_signal(signal.SIGSTOP)
        expect(banner).to_be_visible()
        expect(page.locator(".gauge")).to_have_count(0)
        process.send_signal(signal.SIGCONT)
        expect(banner).to_have_count(0)
        expect(page.locator(".gauge").first).to_be_visible()


def test_home_and_pipelines_refresh_by_themselves(server, page, visit):
    page.add_init_script(HURRY)
    visit(server)
    expect(page.get_by_role("main")).to_contain_text("nothing that needs attention")
    server.send(event(["totals"], ["report"], "FAIL", job="report", hour=1))
    expect(section(page, "Last run failed")).to_contain_text("report")
    expect(page.get_by_role("main")).not_to_contain_text("nothing that needs attention")

    menu(page, "Pipelines").click()
    page.get_by_label("Filter by name").fill("report ")
    expect(page.get_by_role("row")).to_have_count(2)
    server.send(event(["totals"], ["report"], job="report", hour=2))
    expect(page.get_by_role("row").last).to_contain_text("Completed")


def test_old_links_lead_to_the_renamed_asset_and_loose_input_is_taken(server, page, visit):
    old, main = f"{OLD_HOST}.shop.public.orders", page.get_by_role("main")
    visit(server, "/impact", asset=old)
    expect(main.get_by_role("link", name="totals").first).to_be_visible()

    visit(server, "/changes", asset=old, **{"from": at(-30)})
    expect(main.get_by_role("link", name="totals").first).to_be_visible()
    start = page.get_by_label("From", exact=True)
    start.fill("2026-02-31")
    start.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Give a date like")
    start.fill(" 2026-02-20 ")
    start.press("Enter")
    expect(page).to_have_url(re.compile("from=2026-02-20T00%3A00"))

    visit(server, "/explain", source=old)
    page.get_by_role("combobox", name="To asset").fill("totals ")
    heading(page).click()
    expect(page.get_by_role("combobox", name="To asset")).to_have_value(fqn("totals"))
    expect(main.get_by_role("link", name="load").first).to_be_visible()

    server.send(event([f"t0_{number}_{'long' * 100}" for number in range(700)], job="many"))
    visit(server, q="t0")
    expect(section(page, "Results")).to_contain_text("Only some names were searched")


def test_mistyped_addresses_and_bad_tokens_get_pages_and_plain_words(server, page, visit):
    page.goto(f"{server.url}/login")
    page.get_by_label("Token").fill("cut-short")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("cut short or altered")
    page.get_by_label("Token").fill(server.token)
    page.keyboard.press("Enter")
    expect(heading(page)).to_have_text("Where does your data come from?")

    page.goto(f"{server.url}/pipelines/?q=load")
    expect(page.get_by_label("Filter by name")).to_have_value("load")
    assert page.goto(f"{server.url}/no/such/page").status == 404
    expect(heading(page)).to_have_text("There is no page at this address")

    revoked = server.call("POST", "/tokens", {"name": "gone", "scopes": ["read"]})
    server.call("DELETE", f"/tokens/{revoked['id']}")
    visit(server, "/browse", token=revoked["token"])
    expect(page.get_by_text("You are still signed in as admin")).to_contain_text("revoked")
    expect(heading(page)).to_have_text("Browse")
