import os
import subprocess
import sys
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from lineway.local.demo import demo_events, demo_mappings
from tests.support.running import eventually, running
from tests.web.browsers import LAUNCHERS, NOTICE_FILLING

PATIENCE = 120_000
OWN_ADDRESSES = ("http://127.0.0.1:", "blob:http://127.0.0.1:")


@pytest.fixture(scope="session")
def built_ui(pytestconfig):
    subprocess.run([sys.executable, pytestconfig.rootpath / "hatch_build.py"], check=True)


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


# Playwright holds an event loop while it is open, so it must close before any async test runs.
@pytest.fixture(scope="module")
def browser(built_ui, downloads):
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield LAUNCHERS[os.environ.get("LINEWAY_TEST_BROWSER", "chromium")](playwright, downloads_path=downloads)


@pytest.fixture
def page(browser):
    """Fails its test on a script error, a breach of the Content-Security-Policy, an alert or an outside request."""
    faults = []
    context = browser.new_context(viewport={"width": 1440, "height": 900}, timezone_id="UTC", locale="en-US")
    context.set_default_timeout(PATIENCE)
    if browser.browser_type.name == "firefox":
        context.add_init_script(NOTICE_FILLING)
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(OWN_ADDRESSES) or faults.append(request.url))
    page.on("dialog", lambda dialog: (dialog.type == "confirm" or faults.append(dialog.message), dialog.accept()))
    yield page
    context.close()
    assert not faults


@pytest.fixture
def visit(page):
    """Opens a view through a sign-in link."""

    def visit(server, path="/", token=None, **params):
        page.goto(f"{server.url}{path}?{urlencode(params, doseq=True)}#token={token or server.token}")

    return visit


@pytest.fixture
def download(page, downloads):
    """Presses the button for a format, and returns the file that the browser saves."""

    def download(format_name):
        button, before = page.get_by_role("button", name=f"Download as {format_name}"), set(downloads.iterdir())
        if page.context.browser.browser_type.name == "chromium":
            with page.expect_download() as saved:
                button.click()
            return saved.value.path().read_bytes()
        button.click()  # Firefox does not tell Playwright of a download that is no navigation.

        def finished():
            new = set(downloads.iterdir()) - before
            return [each.read_bytes() for each in new if all(other.suffix != ".part" for other in new)]

        return eventually(lambda: next(filter(None, finished()), None))

    return download


@pytest.fixture(scope="module")
def demo(built_ui, new_database):
    """Shared by a module's tests, so they leave its graph alone."""
    with new_database() as url, running(url) as server:
        server.configure(namespaceToServiceMapping=demo_mappings())
        server.send(*demo_events())
        yield server
