"""Sends one message to one address. The address is a secret, so no error or log line may quote it."""

import asyncio
import json
import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import cache
from ssl import SSLContext
from typing import Any
from urllib.parse import urlsplit

import httpx2
from standardwebhooks import Webhook

from lineway.base.errors import LinewayError
from lineway.watch.wording import title_and_text

WEBHOOK = "webhook"
SEND_SECONDS = 10
_KINDS = {"NotifySlack": "slack", "NotifyWorkflows": "teams", "NotifyEmail": "email", "NotifyPagerDuty": "pagerduty"}
_FILE_OPTIONS = frozenset({"template", "pgppub", "pgpprv"})  # With these, Apprise would read a file of the server.
_SEVERITIES = {"problem.opened": "failure", "problem.cleared": "success", "test": "info"}
_BAD_URL = (
    "A channel's URL must be a webhook's (https://HOST/PATH), or Apprise's for Slack (slack://), Teams (workflows://), "
    "e-mail (mailtos://) or PagerDuty (pagerduty://)"
)
# Apprise blocks, so it has threads of its own, where dead channels cannot hold up other work of the process.
_THREADS = ThreadPoolExecutor(64, "apprise")
logging.getLogger("apprise").disabled = True


def kind_of(url: str) -> str:
    """A webhook address of Slack or Teams is no plain webhook, since those services refuse Lineway's own JSON."""
    try:
        parts = urlsplit(url)
        if not url.isprintable() or " " in url:
            raise ValueError
        if service := _service(url):
            return _KINDS[type(service).__name__]
        if parts.scheme in ("http", "https") and parts.port != 0 and httpx2.URL(url).host:
            return WEBHOOK
    except (ValueError, httpx2.InvalidURL):
        pass
    raise LinewayError(_BAD_URL)


async def send(kind: str, url: str, secret: str | None, message_id: str, message: str) -> str | None:
    """Returns why the message was not delivered, or None if it was."""
    try:
        async with asyncio.timeout(SEND_SECONDS):
            if kind == WEBHOOK:
                return await _post(url, secret or "", message_id, message)
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(_THREADS, _notify, url, message_id, json.loads(message))
    except TimeoutError:
        return f"There was no answer within {SEND_SECONDS} s"
    except Exception as error:
        return f"It could not be sent ({type(error).__name__})"


async def _post(url: str, secret: str, message_id: str, body: str) -> str | None:
    """Follows no redirect, and does not read the answer's body."""
    now = datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(message_id, now, body),
    }
    async with (
        httpx2.AsyncClient(timeout=None, verify=_trusted_certificates()) as client,
        client.stream("POST", url, content=body.encode(), headers=headers) as reply,
    ):
        return None if reply.is_success else f"The receiver answered {reply.status_code}"


@cache
def _trusted_certificates() -> SSLContext:
    return httpx2.create_ssl_context()


def _notify(url: str, message_id: str, message: dict[str, Any]) -> str | None:
    import apprise

    title, text = title_and_text(message, message_id)
    service = _service(url, message["data"].get("incident", message_id))
    sent = apprise.Apprise(service).notify(text, title, _SEVERITIES.get(message["type"], "warning"), body_format="text")
    return None if sent else "The service could not be reached, or refused the message"


def _service(url: str, incident: str = "") -> Any:
    """Returns Apprise's client for the URL, or None if it is of no kind that Lineway supports."""
    import apprise  # Loading it takes a good part of a second, which most processes never need to spend.

    if not (options := apprise.plugins.url_to_dict(url)):  # type: ignore[no-untyped-call]
        return None
    if options["schema"] == "pagerduty":
        # A clearing resolves the alert that its opening raised. PagerDuty refuses a text of over 1,024 characters.
        options |= {"action": "map", "dedup": incident, "overflow": "truncate"}
    # With a timeout of its own, Apprise would send from a small pool of threads that all channels share.
    asset = apprise.AppriseAsset(app_id="Lineway", service_timeout=0, http_redirects=False)
    service = apprise.Apprise.instantiate(options, asset)
    if type(service).__name__ not in _KINDS:
        return None
    if not _FILE_OPTIONS.isdisjoint(options["qsd"]):
        raise LinewayError("A channel's URL cannot name a template or a key file")
    return service
