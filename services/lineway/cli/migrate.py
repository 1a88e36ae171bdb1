"""`lineway migrate`: prepares Postgres and Kafka for this version."""

import asyncio

import click

from lineway.base.config import Config, load_config
from lineway.base.errors import UnavailableError
from lineway.ingest.positions import prepare_topics
from lineway.store.database import DATABASE_ERRORS, connect
from lineway.store.evidence_upgrade import begin_upgrade
from lineway.store.migrate import migrate_database
from lineway.stream.kafka import KAFKA_ERRORS


async def prepare(config: Config) -> None:
    try:
        await migrate_database(config.dsn)
        async with connect(config.dsn) as connection:
            await begin_upgrade(connection)
    except DATABASE_ERRORS as error:
        raise UnavailableError(f"Cannot migrate the database at LINEWAY_DATABASE_URL: {error!r}") from error
    if config.kafka.bootstrap_servers:
        try:
            async with connect(config.dsn) as connection:
                await prepare_topics(connection, config.kafka)
        except KAFKA_ERRORS as error:
            raise UnavailableError(f"Cannot prepare the topics at LINEWAY_KAFKA_BOOTSTRAP_SERVERS: {error}") from error


@click.command()
def migrate() -> None:
    """Create or upgrade the tables, and create the topics if a broker is set. Two may run at once."""
    asyncio.run(prepare(load_config()))
    click.echo("Up to date.")
