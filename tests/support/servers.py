"""The real Postgres and Kafka that tests share: local ones, or containers when LINEWAY_TEST_SERVERS=docker."""

import asyncio
import contextlib
import os
import uuid
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import urlsplit

import asyncpg

from lineway.local.postgres import LocalPostgres

IN_DOCKER = os.environ.get("LINEWAY_TEST_SERVERS") == "docker"


@contextlib.contextmanager
def postgres_server(data_dir):
    if IN_DOCKER:
        from testcontainers.community.postgres import PostgresContainer

        with PostgresContainer("postgres:18", driver=None) as container:
            yield SimpleNamespace(url=container.get_connection_url())
    else:
        with LocalPostgres(data_dir) as server:
            yield server


@contextlib.contextmanager
def kafka_server(data_dir):
    if IN_DOCKER:
        from testcontainers.community.kafka import KafkaContainer

        with KafkaContainer("confluentinc/cp-kafka:7.6.0").with_kraft() as container:
            yield SimpleNamespace(bootstrap_servers=container.get_bootstrap_server())
    else:
        from lineway.local.kafka import LocalKafka

        with LocalKafka(data_dir) as server:
            yield server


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
