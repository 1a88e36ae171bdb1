import asyncio
import json
import os
import socketserver
import subprocess
import threading
from datetime import UTC, datetime
from email import message_from_bytes, policy

import pytest
from apprise.plugins.pagerduty import PAGERDUTY_API_LOOKUP
from standardwebhooks import Webhook

from lineway.base.errors import LinewayError
from lineway.local.ports import LOOPBACK
from lineway.watch.sending import kind_of, send
from lineway.watch.wording import as_text
from tests.support.events import event, fqn
from tests.support.receiver import Receiver
from tests.support.running import Lineway, eventually, running
from tests.support.servers import fetch
from tests.support.up import LINEWAY


@pytest.fixture(scope="module")
def server(new_database):
    with new_database() as url, running(url) as lineway:
        yield lineway


def now(source, target, kind="COMPLETE", **options):
    time = datetime.now(UTC).isoformat()
    return event([source], [target], kind, run=time, job=f"make_{target}", **options) | {"eventTime": time}


def subscribe(server, name, url, table, **more):
    channel = server.call("POST", "/channels", {"name": name, "url": url, **more})
    server.call("POST", "/watches", {"asset": fqn(table), "channel": name})
    return channel["secret"]


def test_messages_are_signed_and_retried_and_a_dead_channel_delays_no_other(server):
    server.send(now("raw", "a"), now("a", "b"))
    with Receiver() as silent, Receiver() as shaky:
        silent.answering.clear()
        shaky.status = 500
        subscribe(server, "a-silent", silent.url, "b")
        secret = subscribe(server, "shaky", f"{shaky.url}/s3cret", "b")
        server.send(now("raw", "a", "FAIL"))
        eventually(lambda: "The receiver answered 500" in [each["error"] for each in server.get("/channels")])
        shaky.status = 200
        server.send(now("raw", "a"))
        eventually(lambda: len(shaky.messages()) == 2)
        assert [each["type"] for each in shaky.messages()] == ["problem.opened", "problem.cleared"]
        assert len(shaky.received) > 2
        assert all(Webhook(secret).verify(each.body, each.headers) for each in shaky.received)
        assert len(silent.messages()) == 1
        shown = json.dumps([server.get(path) for path in ("/channels", "/watches", "/audit")])
        assert "s3cret" not in shown and secret not in shown
        for name in ("a-silent", "shaky"):
            server.call("DELETE", f"/channels/{name}")


def test_a_message_names_only_what_its_channels_groups_may_see(server):
    server.call("PUT", "/restrictions", {"restrictions": [{"assets": "*zebra*", "groups": ["hr"]}]})
    server.send(now("raw", "zebra"), now("zebra", "totals"))
    with Receiver() as everyone, Receiver() as hr:
        subscribe(server, "everyone", everyone.url, "totals")
        subscribe(server, "hr", hr.url, "totals", groups=["hr"])
        server.send(now("raw", "zebra", "FAIL", run_facets={"errorMessage": {"message": "no stripes"}}))
        (open_to_all,), (to_hr,) = (map(json.dumps, eventually(each.messages)) for each in (everyone, hr))
        for name in ("everyone", "hr"):
            server.call("DELETE", f"/channels/{name}")
    outsider = Lineway(server.url, server.new_token("read"))
    with outsider.http:
        diagnosis, feed = outsider.get("/diagnosis", asset=fqn("totals")), outsider.get("/feed")
    assert diagnosis["state"] == "upstream"
    assert len(feed["changes"]) == feed["position"]
    for word in ("zebra", "stripes"):
        assert word in to_hr
        assert word not in open_to_all + json.dumps([diagnosis, feed])
    assert fqn("totals") in open_to_all


def test_urls_are_stored_encrypted_and_a_lost_key_loses_no_message(new_database):
    def stored():
        return str(fetch(url, "SELECT url, secret FROM channel"))

    with new_database() as url, Receiver() as receiver:
        channel = {"name": "ops", "url": f"{receiver.url}/s3cret"}
        with running(url, secret_key=None) as keyless:
            refusal = keyless.http.post("/api/v1/channels", json=channel)
            assert (refusal.status_code, "LINEWAY_SECRET_KEY" in refusal.text, stored()) == (409, True, "[]")
        with running(url, secret_key="first") as server:
            secret = server.call("POST", "/channels", channel)["secret"]
            server.call("POST", "/channels/ops/test")
            (first,) = eventually(lambda: receiver.received)
            assert Webhook(secret).verify(first.body, first.headers)
            assert "s3cret" not in stored() and secret not in stored()
            eventually(lambda: not server.get("/channels")[0]["waiting"])
        with running(url, secret_key="second") as server:
            server.call("POST", "/channels/ops/test")
            eventually(lambda: "another LINEWAY_SECRET_KEY" in str(server.get("/channels")[0]["error"]))
            assert server.http.post("/api/v1/channels", json=channel).status_code == 409
            secret = server.call("POST", "/channels", channel | {"replace": True})["secret"]
            eventually(lambda: len(receiver.messages()) == 2)
            assert "s3cret" not in stored() and secret not in stored()


@pytest.mark.slow
def test_the_commands(server):
    def run(*arguments, **options):
        done = subprocess.run([*LINEWAY, *arguments], env=server.env, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    failed = now("raw", "orders", "FAIL")
    server.send(now("orders", "revenue"), failed)
    with Receiver() as receiver:
        assert run("channel", "add", "cli", input=f"{receiver.url}\r\n").startswith("whsec_")
        run("watch", "add", "public.revenue", "--channel", "cli")
        run("channel", "test", "cli")
        eventually(lambda: {each["type"] for each in receiver.messages()} == {"test", "problem.opened"})
        assert "webhook" in run("channel", "list")
        assert "asset" in run("watch", "list")
        run("channel", "remove", "cli")
    run("deadline", "public.revenue", "06:00", "--time-zone", "Europe/Paris")
    shown = run("diagnose", "public.revenue")
    assert "make_orders" in shown and "no deadline" not in shown
    assert "leaves stale: 2" in run("diagnose", "--run", "jobs", failed["run"]["runId"])


@pytest.mark.parametrize(
    ("url", "kind"),
    [
        ("http://127.0.0.1:9/hook?key=1", "webhook"),
        ("slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ", "slack"),
        ("https://hooks.slack.com/services/T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ", "slack"),
        ("workflows://127.0.0.1:9/workflow/signature", "teams"),
        ("pagerduty://routingkey@apikey", "pagerduty"),
    ],
)
def test_a_url_gives_its_kind(url, kind):
    assert kind_of(url) == kind


@pytest.mark.parametrize(
    "url", ["", "s3cret", "syslog://s3cret", "http://", "http://127.0.0.1:s3cret/", "slack://s3cret"]
)
def test_a_bad_url_is_refused_without_being_quoted(url):
    with pytest.raises(LinewayError, match="must be a webhook's") as refusal:
        kind_of(url)
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize(
    "url",
    [
        "workflows://127.0.0.1:9/workflow/signature?template=card.json",
        "workflows://127.0.0.1:9/workflow/signature?wrap=no&%20Template=card.json",
        "mailto://127.0.0.1:9?from=lineway@example.com&to=ops@example.com&pgppub=key.asc",
    ],
)
def test_a_url_cannot_name_a_file(url):
    with pytest.raises(LinewayError, match="cannot name a template"):
        kind_of(url)


@pytest.fixture
def pagerduty(monkeypatch):
    with Receiver() as receiver:
        monkeypatch.setitem(PAGERDUTY_API_LOOKUP, "us", receiver.url)
        yield receiver


async def page(kind, **data):
    message = json.dumps({"type": kind, "data": {"summary": "load: failed", **data}})
    return await send("pagerduty", "pagerduty://routingkey@apikey", None, kind, message)


async def test_pagerduty_gets_a_text_that_it_accepts_and_a_clearing_resolves_the_alert(pagerduty):
    for kind in ("problem.opened", "problem.cleared"):
        assert await page(kind, incident="first", lines=["orders " * 40] * 20) is None
    assert await page("test") is None
    opened, cleared, test = (json.loads(each.body) for each in pagerduty.received)
    assert [(each["event_action"], each["dedup_key"]) for each in (opened, cleared)] == [
        ("trigger", "first"),
        ("resolve", "first"),
    ]
    assert opened["payload"]["summary"].startswith("load: failed") and len(opened["payload"]["summary"]) <= 1024
    assert (opened["payload"]["severity"], test["payload"]["severity"]) == ("critical", "info")


async def test_silent_services_leave_threads_for_other_channels(pagerduty):
    pagerduty.answering.clear()
    shared_threads = min(32, os.cpu_count() + 4)  # This is the size of Apprise's own pool.
    sending = [asyncio.create_task(page("test")) for _ in range(shared_threads + 1)]
    await asyncio.to_thread(eventually, lambda: len(pagerduty.received) == len(sending))
    pagerduty.answering.set()
    assert set(await asyncio.gather(*sending)) == {None}


def test_names_stay_text():
    text = as_text("<!channel> @here [a](https://example.com) *b*\r\nBcc: c")
    assert not set(text) & set("<>@[]*\r\n") and "https://" not in text


async def test_an_email_reaches_a_mail_server():
    mails = []

    class Smtp(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"220 ready\r\n")
            for line in self.rfile:
                if line.upper().startswith(b"DATA"):
                    self.wfile.write(b"354 go on\r\n")
                    mails.append(b"".join(iter(self.rfile.readline, b".\r\n")))
                self.wfile.write(b"250 ok\r\n")

    with socketserver.TCPServer((LOOPBACK, 0), Smtp) as smtp:
        threading.Thread(target=smtp.handle_request, daemon=True).start()
        url = f"mailto://{LOOPBACK}:{smtp.server_address[1]}?from=lineway@example.com&to=ops@example.com"
        message = {"type": "test", "data": {"summary": "load\r\nBcc: x", "lines": ["<b>orders</b>"]}}
        assert await send(kind_of(url), url, None, "one", json.dumps(message)) is None
    mail = message_from_bytes(mails[0], policy=policy.default)
    assert (mail["Subject"].split(), mail["Bcc"]) == (["load", "Bcc:", "x"], None)
    assert "orders" in (text := mail.get_body(["plain"]).get_content()) and "<b>" not in text
