"""The real Postgres and Kafka that tests share: local ones, or containers when LINEWAY_TEST_SERVERS=docker."""

import asyncio
import contextlib
import os
import secrets
import signal
import uuid
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import urlsplit

import asyncpg
import trustme
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, load_pem_private_key

from lineway.base.config import KafkaConfig
from lineway.local.kafka import LocalKafka, Membership, new_cluster_id
from lineway.local.ports import LOOPBACK, free_port
from lineway.local.postgres import LocalPostgres

IN_DOCKER = os.environ.get("LINEWAY_TEST_SERVERS") == "docker"


@contextlib.contextmanager
def postgres_server(data_dir, settings=None):
    if IN_DOCKER:
        from testcontainers.community.postgres import PostgresContainer

        with PostgresContainer("postgres:18", driver=None) as container:
            yield SimpleNamespace(url=container.get_connection_url())
    else:
        with LocalPostgres(data_dir, settings) as server:
            yield server


@contextlib.contextmanager
def kafka_server(data_dir):
    if IN_DOCKER:
        from testcontainers.community.kafka import KafkaContainer

        with KafkaContainer("confluentinc/cp-kafka:7.6.0").with_kraft() as container:
            yield SimpleNamespace(bootstrap_servers=container.get_bootstrap_server())
    else:
        with LocalKafka(data_dir, anonymous=True) as server:
            yield server


@contextlib.contextmanager
def kafka_cluster(data_dir, size=3):
    """A list of running `LocalKafka` nodes, each of which can be killed and started again."""
    cluster_id, ports = new_cluster_id(), [free_port() for _ in range(size)]
    nodes = [
        LocalKafka(data_dir / f"node-{n}", membership=Membership(cluster_id, ports, n), anonymous=True)
        for n in range(size)
    ]
    with contextlib.ExitStack() as stack:
        for node in nodes:
            node.start(wait=False)
            stack.callback(kill, node)  # The last node would wait in vain for a quorum to let it go.
        for node in nodes:
            node.start()
        yield nodes


@contextlib.contextmanager
def secure_kafka(data_dir):
    """A broker of its own, as the `KafkaConfig` that reaches it by SASL PLAIN over TLS."""
    authority, password = trustme.CA(), secrets.token_hex()
    data_dir.mkdir(parents=True, exist_ok=True)
    authority.cert_pem.write_to_path(data_dir / "ca.pem")
    certificate = authority.issue_cert(LOOPBACK)
    key = load_pem_private_key(certificate.private_key_pem.bytes(), None)
    pkcs8 = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())  # The only form that Kafka reads.
    (data_dir / "broker.pem").write_bytes(pkcs8 + certificate.cert_chain_pems[0].bytes())
    settings = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": "broker.pem",
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": (
            f'org.apache.kafka.common.security.plain.PlainLoginModule required user_lineway="{password}";'
        ),
    }
    with LocalKafka(data_dir, settings, extra_listeners=["SASL_SSL"], anonymous=True) as broker:
        yield KafkaConfig(
            bootstrap_servers=broker.address("SASL_SSL"),
            security_protocol="SASL_SSL",
            sasl_username="lineway",
            sasl_password=password,
            ssl_ca_file=data_dir / "ca.pem",
            partitions=2,
        )


def kill(server):
    """SIGKILL a local server and wait until it is gone. `server.start()` brings it back."""
    if server.running:
        os.kill(server.pid, signal.SIGKILL)
    server.stop()


def fetch(url, statement):
    """The rows of one statement, for synchronous code, whether or not an event loop is running."""

    async def run():
        connection = await asyncpg.connect(url)
        try:
            return [tuple(row) for row in await connection.fetch(statement)]
        finally:
            await connection.close()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, run()).result()


@contextlib.contextmanager
def fresh_database(server_url, template="template1"):
    """The URL of a new database on that server, dropped afterwards."""
    name = f"test_{uuid.uuid4().hex}"
    fetch(server_url, f"CREATE DATABASE {name} TEMPLATE {template}")
    try:
        yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
    finally:
        fetch(server_url, f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
