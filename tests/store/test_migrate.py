import asyncio

from lineway.base.config import Config
from lineway.cli.migrate import prepare
from lineway.store.migrate import MIGRATIONS
from lineway.stream.kafka import admin_client
from tests.support.servers import fetch


async def test_several_migrations_at_once_apply_each_step_once(database_url, kafka_config):
    config = Config(database_url=database_url, kafka=kafka_config)
    await asyncio.gather(*(prepare(config) for _ in range(3)))
    applied = fetch(database_url, "SELECT migration_id FROM _pogo_migration ORDER BY 1")
    assert [name for (name,) in applied] == sorted(path.stem for path in MIGRATIONS.glob("*.sql"))
    async with admin_client(kafka_config) as admin:
        topics = {topic for topic in await admin.list_topics() if topic.startswith(kafka_config.prefix)}
    assert topics == {f"{kafka_config.prefix}.{name}" for name in ("events", "resolved", "dead-letters")}
