"""The jobs read from a real Postgres and a real Kafka, which these functions fill."""

import asyncio
import contextlib

import asyncpg
from aiokafka import AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewTopic

from lineway.local.kafka import LocalKafka
from lineway.local.postgres import USER, LocalPostgres
from tests.producers.graph import FOLDER
from tests.producers.recording.saving import JOBS
from tests.support.servers import fetch


@contextlib.contextmanager
def postgres_with(database, script):
    with LocalPostgres(FOLDER / "postgres") as postgres:
        fetch(postgres.url, f"DROP DATABASE IF EXISTS {database}")
        fetch(postgres.url, f"CREATE DATABASE {database}")
        asyncio.run(_execute(postgres.url_of(database), script))
        yield postgres


def warehouse(further_script=""):
    return postgres_with("warehouse", (JOBS / "warehouse.sql").read_text() + further_script)


def login_variables(postgres):
    return {"PGPORT": str(postgres.port), "PGUSER": USER, "PGPASSWORD": postgres.password}


@contextlib.contextmanager
def kafka_with(messages_by_topic):
    with LocalKafka(FOLDER / "kafka", anonymous=True) as kafka:
        asyncio.run(_publish(kafka.bootstrap_servers, messages_by_topic))
        yield kafka


async def _execute(url, script):
    connection = await asyncpg.connect(url)
    await connection.execute(script)
    await connection.close()


async def _publish(servers, messages_by_topic):
    admin = AIOKafkaAdminClient(bootstrap_servers=servers)
    await admin.start()
    await admin.create_topics([NewTopic(name, 1, 1) for name in messages_by_topic])
    await admin.close()
    async with AIOKafkaProducer(bootstrap_servers=servers) as producer:
        for topic, messages in messages_by_topic.items():
            for message in messages:
                await producer.send_and_wait(topic, message.encode())
