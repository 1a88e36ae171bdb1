"""A running Lineway for tests: the real services, over HTTP, on real servers, in a thread of the test's process."""

import asyncio
import contextlib
import json
import threading
import time
from concurrent.futures import Future
from urllib.parse import urlsplit

import httpx
import pytest
import uvloop

from lineway.api.service import api_service
from lineway.auth.tokens import TokenRequest, create_token
from lineway.base.config import Config, KafkaConfig
from lineway.gateway.service import gateway_service
from lineway.ingest.positions import prepare_topics
from lineway.local.ports import LOOPBACK, free_port
from lineway.resolver.service import resolver_service
from lineway.serving.process import serve
from lineway.store.database import connect
from lineway.store.migrate import migrate_database
from lineway.writer.service import writer_service
from tests.support.graph import open_graph
from tests.support.servers import fresh_database

INGEST = "/api/v1/openlineage/lineage"
SECRET_KEY = "only for tests"


def eventually(condition, seconds=120):
    """The first true value that `condition` returns."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.03)
    return value


class Lineway:
    """An admin's client of some running Lineway."""

    def __init__(self, url, token, config=None):
        self.url, self.token, self.config = url, token, config
        self.http = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=120, verify=False)
        self.env = {"LINEWAY_URL": url, "LINEWAY_TOKEN": token}

    def call(self, method, path, body=None, **params):
        reply = self.http.request(method, f"/api/v1{path}", json=body, params=params)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def get(self, path, **params):
        return self.call("GET", path, **params)

    def send(self, *events):
        """Sends them, trying again on 503 as producers do, and waits until reads show them."""
        for start in range(0, len(events), 500):
            body = json.dumps(events[start : start + 500])
            reply = eventually(
                lambda body=body: (r := self.http.post(f"{INGEST}/batch", content=body)).status_code != 503 and r
            )
            assert reply.json()["status"] == "success", reply.text
        self.settle()

    def settle(self):
        eventually(lambda: self.http.get("/api/v1/status").json().get("pending") == 0)

    def configure(self, **settings):
        """Changes these settings, named as in JSON, and waits until reads show it."""
        document = self.get("/system/settings/openLineageSettings")
        document["config_value"] |= settings
        self.call("PUT", "/system/settings", document)
        self.settle()

    def register(self, *tables):
        self.call("PUT", "/catalog/tables", {"tables": [{"fqn": t} if isinstance(t, str) else t for t in tables]})
        self.settle()

    def new_token(self, *scopes, **options):
        return self.call("POST", "/tokens", {"name": "test", "scopes": scopes, **options})["token"]

    def export(self, record=None):
        self.settle()
        reply = self.http.get("/api/v1/export")
        assert reply.status_code == 200, reply.text
        return [each for each in map(json.loads, reply.content.splitlines()) if record in (None, each["record"])]

    def edges(self, current=True):
        return sorted((edge["source"], edge["target"]) for edge in self.export("edge") if edge["current"] == current)


@contextlib.contextmanager
def running(database_url, kafka=None, services=None, **options):
    """On a migrated database. Without `kafka`, in embedded mode. `options` are further fields of Config."""
    options = {"secret_key": SECRET_KEY} | options
    config = Config(database_url=database_url, kafka=kafka or KafkaConfig(), port=free_port(), **options)
    services = services or [gateway_service, api_service, *([resolver_service, writer_service] if kafka else [])]
    ready = Future()

    async def main():
        async with connect(database_url) as connection:
            if kafka:
                await prepare_topics(connection, kafka)
            issued = await create_token(connection, TokenRequest(name="admin", scopes=["admin"]))
        task = asyncio.current_task()

        async def on_ready():
            ready.set_result((asyncio.get_running_loop(), task, issued.token))

        with contextlib.suppress(asyncio.CancelledError):
            await serve(config, services, on_ready)

    def run():
        try:
            uvloop.run(main())
        except BaseException as error:
            if ready.done():
                raise
            ready.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    loop, task, token = ready.result(timeout=120)
    lineway = Lineway(f"http://{LOOPBACK}:{config.port}", token, config)
    try:
        eventually(lambda: lineway.http.get("/readyz").status_code == 200)
        yield lineway
    finally:
        lineway.http.close()
        loop.call_soon_threadsafe(task.cancel)
        thread.join()


@pytest.fixture(scope="session")
def new_database(postgres):
    """`with new_database() as url` gives a migrated, empty database."""
    with fresh_database(postgres.url) as template:
        thread = threading.Thread(target=asyncio.run, args=[migrate_database(template)])
        thread.start()
        thread.join()
        yield lambda: fresh_database(postgres.url, template=urlsplit(template).path[1:])


@pytest.fixture
def migrated_url(new_database):
    with new_database() as url:
        yield url


@pytest.fixture
def lineway(migrated_url):
    """An empty Lineway in embedded mode."""
    with running(migrated_url) as server:
        yield server


@pytest.fixture
def lineway_kafka(migrated_url, kafka_config):
    """An empty Lineway with Kafka, a resolver and a writer."""
    with running(migrated_url, kafka_config) as server:
        yield server


@pytest.fixture(scope="session")
def graph_url(new_database):
    with new_database() as url:
        yield url


@pytest.fixture
async def graph(graph_url):
    """An empty `Graph`."""
    async with open_graph(graph_url) as opened:
        await opened.clear()
        yield opened
