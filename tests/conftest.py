import signal
import uuid

import pytest
import structlog

from lineway.base.config import KafkaConfig
from tests.support.servers import fresh_database, kafka_server, postgres_server

pytest_plugins = ["tests.support.running"]

# By default structlog prints to standard output, and takes seconds to draw a traceback with all its variables.
structlog.configure(
    [structlog.processors.format_exc_info, structlog.processors.KeyValueRenderer()],
    logger_factory=structlog.stdlib.LoggerFactory(),
)

# A shell's background job ignores SIGINT, and so would the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    """The Postgres that tests share. It runs without fsync, since tests make and drop hundreds of databases."""
    with postgres_server(tmp_path_factory.mktemp("postgres"), {"fsync": "off"}) as server:
        yield server


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    with kafka_server(tmp_path_factory.mktemp("kafka")) as server:
        yield server


@pytest.fixture
def database_url(postgres):
    """An empty database, not migrated."""
    with fresh_database(postgres.url) as url:
        yield url


@pytest.fixture
def kafka_config(kafka):
    """Topic and group names that no other test uses. The topics do not exist yet."""
    return KafkaConfig(bootstrap_servers=kafka.bootstrap_servers, prefix=f"test-{uuid.uuid4().hex[:12]}", partitions=2)
