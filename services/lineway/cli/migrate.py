"""`lineway migrate`: prepares Postgres and Kafka for this version."""

import asyncio

import click

from lineway.base.config import Config, KafkaConfig, load_config
from lineway.base.errors import UnavailableError
from lineway.ingest.positions import prepare_topics
from lineway.store.database import DATABASE_ERRORS, Connection, connect
from lineway.store.evidence_upgrade import begin_upgrade
from lineway.store.migrate import migrate_database
from lineway.stream.kafka import KAFKA_ERRORS


async def prepare(config: Config) -> None:
    try:
        await migrate_database(config.dsn)
        async with connect(config.dsn) as connection:
            if config.kafka.bootstrap_servers:
                await _prepare_topics(connection, config.kafka)
            # Processes refuse to start before this, so it comes last: none starts after an interrupted command.
            await begin_upgrade(connection)
    except DATABASE_ERRORS as error:
        raise UnavailableError(f"Cannot migrate the database at LINEWAY_DATABASE_URL: {error!r}") from error


async def _prepare_topics(connection: Connection, kafka: KafkaConfig) -> None:
    try:
        await prepare_topics(connection, kafka)
    except KAFKA_ERRORS as error:
        raise UnavailableError(f"Cannot prepare the topics at LINEWAY_KAFKA_BOOTSTRAP_SERVERS: {error}") from error


@click.command()
def migrate() -> None:
    """Create or upgrade the tables, and create the topics if a broker is set. Two may run at once."""
    asyncio.run(prepare(load_config()))
    click.echo("Up to date.")
