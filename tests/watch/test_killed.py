import os
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest

from lineway.gateway.service import gateway_service
from lineway.local.ports import LOOPBACK, free_port
from tests.airflow.cluster import answers
from tests.support.events import event, fqn
from tests.support.receiver import Receiver
from tests.support.running import INGEST, SECRET_KEY, Lineway, eventually, running
from tests.support.up import LINEWAY


@contextmanager
def api_until_killed(gateway):
    port = free_port()
    variables = {
        "LINEWAY_DATABASE_URL": gateway.config.dsn,
        "LINEWAY_PORT": str(port),
        "LINEWAY_SECRET_KEY": SECRET_KEY,
    }
    process = subprocess.Popen([*LINEWAY, "api"], env=os.environ | variables)
    api = Lineway(f"http://{LOOPBACK}:{port}", gateway.token)
    try:
        eventually(lambda: answers(f"{api.url}/readyz") and api.http.get("/api/v1/status").is_success)
        yield api
    finally:
        process.kill()
        process.wait()
        api.http.close()


@pytest.mark.slow
def test_killed_watchers_lose_no_message_and_add_none(migrated_url):
    def send(source, target, kind="COMPLETE"):
        time = datetime.now(UTC).isoformat()
        sent = event([source], [target], kind, run=time, job=target) | {"eventTime": time}
        gateway.http.post(INGEST, json=sent).raise_for_status()

    with running(migrated_url, services=[gateway_service]) as gateway, Receiver() as receiver:
        for source, target in ("ab", "bc", "cd", "de"):
            send(source, target)
        with api_until_killed(gateway) as api:
            api.settle()
            api.call("POST", "/channels", {"name": "ops", "url": receiver.url})
            api.call("POST", "/watches", {"asset": fqn("e"), "channel": "ops"})
        send("a", "b", "FAIL")
        receiver.answering.clear()
        with api_until_killed(gateway):
            eventually(lambda: receiver.received)  # It is killed before it hears the answer.
        receiver.answering.set()
        send("a", "b")
        with api_until_killed(gateway), api_until_killed(gateway):
            eventually(lambda: len(receiver.messages()) > 1)
        assert [each["type"] for each in receiver.messages()] == ["problem.opened", "problem.cleared"]
        assert receiver.received[0].headers["webhook-id"] == receiver.received[1].headers["webhook-id"]
