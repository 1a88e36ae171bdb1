"""Times how long a view of 501 assets takes to appear in Chromium: `python -m tests.bench.web_graph`."""

import asyncio
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright

from lineway.store.migrate import migrate_database
from tests.support.events import fqn
from tests.support.running import running
from tests.support.servers import fresh_database, postgres_server
from tests.web.graphs import layered

ROUNDS = 7
# Chromium is busy with its own window for a while after it opens a tab.
SETTLING_MS = 2000
VIEW = {"asset": fqn("source"), "downstream": 10, "limit": 1200}
# This resolves to the milliseconds from the start of the navigation until the frame with the cards has been painted.
APPEARED = """
window.appeared = new Promise((resolve) => new MutationObserver((_, observer) => {
    if (!document.querySelector(".lineage[aria-busy=false] .asset-card")) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
}).observe(document, { subtree: true, childList: true, attributes: true }));
"""


def load_once(context, url):
    """Gives the seconds of wall time, of the page's process with all its threads, and of its main thread."""
    page = context.new_page()
    page.wait_for_timeout(SETTLING_MS)
    page.add_init_script(APPEARED)
    devtools = context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
    page.goto(url, wait_until="commit")
    wall = page.evaluate("window.appeared") / 1000
    metrics = {each["name"]: each["value"] for each in devtools.send("Performance.getMetrics")["metrics"]}
    assert "501 assets" in page.locator(".toolbar").inner_text()
    page.close()
    return wall, metrics["ProcessTime"], metrics["ThreadTime"]


def report(url, token):
    """Each round opens the view in a new tab, and so a new process, of a browser that is signed in."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        context = browser.new_context(viewport={"width": 1440, "height": 900})
        view = f"{url}/lineage?{urlencode(VIEW)}"
        load_once(context, f"{view}#token={token}")
        readings = [load_once(context, view) for _ in range(ROUNDS)]
    for label, seconds in zip(("Wall time", "The page's CPU", "Main thread"), zip(*readings, strict=True), strict=True):
        print(f"{label}: median {statistics.median(seconds):.2f} s, from {min(seconds):.2f} to {max(seconds):.2f}")


if __name__ == "__main__":
    subprocess.run([sys.executable, Path(__file__).parents[2] / "hatch_build.py"], check=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        postgres_server(Path(folder) / "postgres") as postgres,
        fresh_database(postgres.url) as database,
    ):
        asyncio.run(migrate_database(database))
        with running(database) as server:
            server.send(*layered())
            report(server.url, server.token)
