"""Starts the browsers that are installed on this machine. Playwright downloads none of its own."""

import shutil

# Firefox asks its makers' servers for updates and lists. With no name resolved and no proxy, it cannot reach them.
NO_OTHER_HOSTS = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disablePrefetch": True,
    "dom.push.connection.enabled": False,
}
# In Firefox, Playwright's `fill` assigns the value from the page's own script, which React takes for no change.
NOTICE_FILLING = """
    addEventListener("input", (event) => event.isTrusted || event.target._valueTracker?.setValue(null), true);
"""


def installed(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, f"The browser tests need `{names[0]}` on PATH"
    return path


def launch_chromium(playwright, **options):
    path = installed("chromium", "chromium-browser")
    return playwright.chromium.launch(executable_path=path, args=["--disable-gpu"], **options)


def launch_firefox(playwright, **options):
    """On this channel, Playwright drives a stock Firefox over WebDriver BiDi."""
    path = installed("firefox-esr", "firefox")
    return playwright.firefox.launch(
        channel="moz-firefox", executable_path=path, firefox_user_prefs=NO_OTHER_HOSTS, **options
    )


LAUNCHERS = {"chromium": launch_chromium, "firefox": launch_firefox}
