import asyncio
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from lineway.base.config import Config
from lineway.cli.migrate import prepare
from lineway.local.ports import free_port
from lineway.store.migrate import MIGRATIONS
from lineway.stream.kafka import admin_client
from tests.cli.commands import run
from tests.support.servers import fetch

FROM_THE_FUTURE = "INSERT INTO _pogo_migration VALUES ('x', '9999_future', now(), 'public')"


async def test_several_migrations_at_once_apply_each_step_once(database_url, kafka_config):
    config = Config(database_url=database_url, kafka=kafka_config)
    await asyncio.gather(*(prepare(config) for _ in range(3)))
    applied = fetch(database_url, "SELECT migration_id FROM _pogo_migration ORDER BY 1")
    assert [name for (name,) in applied] == sorted(path.stem for path in MIGRATIONS.glob("*.sql"))
    async with admin_client(kafka_config) as admin:
        topics = {topic for topic in await admin.list_topics() if topic.startswith(kafka_config.prefix)}
    assert topics == {f"{kafka_config.prefix}.{name}" for name in ("events", "resolved", "dead-letters")}


def environment(url):
    unused_broker = f"127.0.0.1:{free_port()}"
    return {
        "LINEWAY_DATABASE_URL": url,
        "LINEWAY_PORT": str(free_port()),
        "LINEWAY_KAFKA_BOOTSTRAP_SERVERS": unused_broker,
        "LINEWAY_OPENMETADATA_URL": f"http://{unused_broker}",
        "LINEWAY_OPENMETADATA_TOKEN": "token",
    }


COMMANDS = ["gateway", "resolver", "writer", "api", "publish", "publish --once", "token list"]


@pytest.fixture
def logging_untouched(monkeypatch):
    for module in ("serve", "publish"):
        monkeypatch.setattr(f"lineway.cli.{module}.configure_logging", lambda level: None)


def test_every_command_refuses_a_newer_database(migrated_url, logging_untouched):
    fetch(migrated_url, FROM_THE_FUTURE)
    for command in [*COMMANDS, "migrate"]:
        output = run(SimpleNamespace(env=environment(migrated_url)), *command.split(), status=1)
        assert "newer than this Lineway" in output and "9999_future" in output, command


def test_every_command_asks_for_a_migration_on_an_empty_or_older_database(
    database_url, migrated_url, logging_untouched
):
    fetch(migrated_url, "DELETE FROM _pogo_migration WHERE migration_id LIKE '0007%'")
    for url in (database_url, migrated_url):
        for command in COMMANDS:
            assert "run `lineway migrate`" in run(SimpleNamespace(env=environment(url)), *command.split(), status=1)


@pytest.mark.slow
def test_a_gateway_starts_without_its_database_and_checks_it_once_it_is_back(postgres, migrated_url):
    fetch(migrated_url, FROM_THE_FUTURE)
    allow = f"ALTER DATABASE {migrated_url.rpartition('/')[2]} ALLOW_CONNECTIONS"
    fetch(postgres.url, f"{allow} false")
    command, env = [sys.executable, "-m", "lineway.cli", "gateway"], os.environ | environment(migrated_url)
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as gateway:
        try:
            assert any("version check" in line for line in gateway.stderr)
            fetch(postgres.url, f"{allow} true")
            assert "newer than this Lineway" in gateway.stderr.read()
            assert gateway.wait() == 1
        finally:
            gateway.kill()
