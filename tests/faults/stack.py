"""Lineway as separate processes on servers of its own, any of which can be killed, frozen or cut off."""

import asyncio
import contextlib
import os
import signal
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import httpx

from lineway.auth.tokens import TokenRequest, create_token
from lineway.base.config import Config, KafkaConfig
from lineway.cli.migrate import prepare
from lineway.local.kafka import LocalKafka
from lineway.local.ports import LOOPBACK, free_port
from lineway.local.postgres import LocalPostgres
from lineway.local.worker import LocalWorker
from lineway.store.database import connect
from tests.faults.network import Network
from tests.support.running import Lineway
from tests.support.servers import fresh_database, kafka_cluster, kill
from tests.support.up import LINEWAY

SHORT_SESSION = 3  # seconds: lets a short freeze cost a worker its partitions
MINIMUM_SESSION = {"group.min.session.timeout.ms": "1000"}
SHORT_RECOVERY = {"max_wal_size": "256MB"}  # Postgres replays this much after each kill.


class Service(LocalWorker):
    def __init__(self, data_dir, command, env, to_postgres, to_kafka):
        super().__init__(data_dir, command, [*LINEWAY, command])
        self.to_postgres, self.to_kafka, port = to_postgres, to_kafka, free_port()
        self.url, self.env = f"http://{LOOPBACK}:{port}", os.environ | env | {"LINEWAY_PORT": str(port)}

    def _launch(self):
        self._spawn(self._command, env=self.env)

    def get(self, path):
        return httpx.get(self.url + path, timeout=60, verify=False)

    def terminate(self):
        """Its exit status after SIGTERM."""
        self._process.terminate()
        return self._process.wait(120)


def _family(server):
    """Postgres is many processes."""
    with contextlib.suppress(FileNotFoundError):
        return [server.pid, *map(int, Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split())]
    return [server.pid]


def _signal(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


@contextlib.contextmanager
def frozen(server):
    os.kill(server.pid, signal.SIGSTOP)  # first, so that it starts no more children
    pids = _family(server)
    _signal(pids, signal.SIGSTOP)
    try:
        yield
    finally:
        _signal(pids, signal.SIGCONT)


@contextlib.contextmanager
def killed(server):
    _signal(_family(server), signal.SIGKILL)
    kill(server)
    try:
        yield
    finally:
        server.start(wait=False)


def cut_off_from_postgres(service):
    return service.to_postgres.silent()


def cut_off_from_kafka(service):
    return service.to_kafka.silent()


@contextlib.contextmanager
def own_servers(data_dir, brokers=1):
    """Postgres, and a list of brokers."""
    with contextlib.ExitStack() as stack:
        postgres = stack.enter_context(LocalPostgres(data_dir / "postgres", SHORT_RECOVERY))
        if brokers > 1:
            yield postgres, stack.enter_context(kafka_cluster(data_dir / "kafka", brokers))
        else:
            broker = LocalKafka(data_dir / "kafka", MINIMUM_SESSION, anonymous=True)
            stack.callback(kill, broker)
            broker.start()
            yield postgres, [broker]


class Stack:
    """A context manager: a gateway, an API and workers, on a new database and new topics.

    There are `workers` resolvers and as many writers. With no brokers, the gateway runs in embedded mode.
    """

    def __init__(self, data_dir, postgres, brokers, workers=2, binders=0, short_sessions=True):
        self.data_dir, self.postgres, self.brokers = data_dir, postgres, brokers
        self._workers, self._binders, self._short_sessions = workers, binders, short_sessions and len(brokers) == 1
        self.services = []

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            self.database_url = stack.enter_context(fresh_database(self.postgres.url))
            self._network = stack.enter_context(Network())
            stack.callback(lambda: [kill(service) for service in self.services])
            bootstrap = ",".join(broker.bootstrap_servers for broker in self.brokers) or None
            self.kafka = kafka = KafkaConfig(bootstrap_servers=bootstrap, prefix=uuid.uuid4().hex, partitions=4)
            token = asyncio.run(self._prepare(Config(database_url=self.database_url, kafka=kafka)))
            self.gateway, self.api = self.add("gateway"), self.add("api")
            self.resolvers = [self.add("resolver") for _ in range(self._workers)]
            self.writers = [self.add("writer") for _ in range(self._workers)]
            self.binders = [self.add("binder") for _ in range(self._binders)]
            self.wait_until_ready()
            self.ingest, self.admin = Lineway(self.gateway.url, token), Lineway(self.api.url, token)
            stack.enter_context(self.ingest.http)
            stack.enter_context(self.admin.http)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception):
        self._stack.close()

    def add(self, command):
        to_postgres = self._network.link(self.postgres.port)
        to_kafka = self._network.link(*(urlsplit(f"//{broker.bootstrap_servers}").port for broker in self.brokers))
        port = self.postgres.port
        env = {
            "LINEWAY_DATABASE_URL": self.database_url.replace(f":{port}/", f":{to_postgres.ports[port]}/"),
            "LINEWAY_KAFKA_BOOTSTRAP_SERVERS": ",".join(f"{LOOPBACK}:{port}" for port in to_kafka.ports.values()),
            "LINEWAY_KAFKA_PREFIX": self.kafka.prefix,
        }
        if self._short_sessions:
            env["LINEWAY_KAFKA_SESSION_SECONDS"] = str(SHORT_SESSION)
        service = Service(self.data_dir / f"{command}-{uuid.uuid4().hex[:4]}", command, env, to_postgres, to_kafka)
        self.services.append(service)
        service.start(wait=False)
        return service

    def wait_until_ready(self):
        """Raises if any has ended by itself."""
        for server in (self.postgres, self.gateway, self.api, *self.resolvers, *self.writers, *self.binders):
            server.wait_until_ready()

    async def _prepare(self, config):
        await prepare(config)
        async with connect(config.dsn) as connection:
            return (await create_token(connection, TokenRequest(name="admin", scopes=["admin"]))).token
