"""Reads, damages and puts back the port's data: in Postgres, in Delta tables and in Kafka."""

import asyncio
import json
import shutil
from datetime import date
from urllib.parse import quote

import asyncpg
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, RecordsToDelete
from pyarrow import parquet

from tests.producers.graph import FOLDER
from tests.support.servers import fetch

LAKE, SAVED_LAKE = FOLDER / "lake", FOLDER / "saved-lake"
TABLES = """SELECT table_schema || '.' || table_name FROM information_schema.tables
    WHERE table_schema NOT IN ('pg_catalog', 'information_schema')"""
# Each of these changes every value of its type, so that joins miss, and filters and orders turn round.
CORRUPTIONS = {
    bool: "NOT {0}",
    int: "-1000 - 7 * {0}",
    str: "concat('~', reverse({0}))",
    date: "DATE '2000-01-01' - CAST(extract(DAY FROM {0}) AS int)",
}


class Stores:
    """A table is a list of rows, each a dict. `tables` holds what `save` found."""

    def __init__(self, postgres, kafka, topics):
        self.postgres, self.url = postgres, postgres.url_of("port")
        self.brokers, self.topics = {"bootstrap_servers": kafka.bootstrap_servers}, list(topics)

    def read(self):
        lake = {f"{log.parents[1].stem}.{log.parent.name}": _read_delta(log) for log in LAKE.glob("*.db/*/_delta_log")}
        return asyncio.run(self._read_postgres()) | asyncio.run(self._read_topics()) | lake

    def save(self):
        self.tables = self.read()
        self._copy_database("port", "saved")
        shutil.copytree(LAKE, SAVED_LAKE)

    def restore(self, rewritten=()):
        """Topics among `rewritten` are left empty, or a message that is no longer sent would not be missed."""
        self._copy_database("saved", "port")
        shutil.rmtree(LAKE)
        shutil.copytree(SAVED_LAKE, LAKE)
        asyncio.run(self._replace_messages({t: [] if t in rewritten else self.tables[t] for t in self.topics}))

    def damage(self, table, column, drop, spark):
        """Drops the column, or else corrupts all of its values."""
        rows = self.tables[table]
        kind = next(type(row[column]) for row in rows if row[column] is not None)
        expression = "" if drop else CORRUPTIONS[kind].format(column)
        if table in self.topics:
            asyncio.run(self._replace_messages({table: [_damaged(row, column, drop) for row in rows]}))
        elif (path := LAKE / table.replace(".", ".db/")).exists():
            assert not spark([",".join(map(quote, [str(path), column, expression]))])
        elif query := fetch(self.url, f"SELECT pg_get_viewdef('{table}')")[0][0]:
            kept = [
                f"{expression} AS {name}" if name == column else name for name in rows[0] if name != column or not drop
            ]
            fetch(self.url, f"DROP VIEW {table} CASCADE")
            fetch(self.url, f"CREATE VIEW {table} AS SELECT {', '.join(kept)} FROM ({query.rstrip(';')}) original")
        elif drop:
            fetch(self.url, f"ALTER TABLE {table} DROP COLUMN {column} CASCADE")
        else:
            fetch(self.url, f"UPDATE {table} SET {column} = {expression}")

    def _copy_database(self, source, target):
        fetch(self.postgres.url, f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{source}'")
        fetch(self.postgres.url, f"DROP DATABASE IF EXISTS {target} WITH (FORCE)")
        fetch(self.postgres.url, f"CREATE DATABASE {target} TEMPLATE {source}")

    async def _read_postgres(self):
        connection = await asyncpg.connect(self.url)
        names = [name for (name,) in await connection.fetch(TABLES)]
        tables = {name: [dict(row) for row in await connection.fetch(f"SELECT * FROM {name}")] for name in names}
        await connection.close()
        return tables

    async def _read_topics(self):
        """A message that a rerun repeats counts once."""
        texts = {topic: set() for topic in self.topics}
        async with AIOKafkaConsumer(**self.brokers, auto_offset_reset="earliest", fetch_max_wait_ms=20) as consumer:
            consumer.assign([TopicPartition(topic, 0) for topic in self.topics])
            for partition, end in (await consumer.end_offsets(list(consumer.assignment()))).items():
                while await consumer.position(partition) < end:
                    texts[partition.topic].add((await consumer.getone(partition)).value)
        rows = {topic: {json.dumps(json.loads(text)) for text in each} for topic, each in texts.items()}
        return {topic: [json.loads(row) for row in sorted(each)] for topic, each in rows.items()}

    async def _replace_messages(self, rows_by_topic):
        admin = AIOKafkaAdminClient(**self.brokers)
        await admin.start()
        await admin.delete_records({TopicPartition(topic, 0): RecordsToDelete(-1) for topic in rows_by_topic})
        await admin.close()
        async with AIOKafkaProducer(**self.brokers) as producer:
            for topic, rows in rows_by_topic.items():
                for row in rows:
                    await producer.send(topic, json.dumps(row, separators=(",", ":")).encode())


def _damaged(message, column, drop):
    if drop:
        return {name: value for name, value in message.items() if name != column}
    value = message[column]
    return message | {column: f"~{value[::-1]}" if isinstance(value, str) else -1000 - 7 * value}


def _read_delta(log):
    """Reading through Spark or Trino would show in the lineage. These tables have no partitions or deletion vectors."""
    files = set()
    for commit in sorted(log.glob("*.json")):
        for action in map(json.loads, commit.read_text().splitlines()):
            if "add" in action:
                files.add(action["add"]["path"])
            elif "remove" in action:
                files.discard(action["remove"]["path"])
    return [row for name in files for row in parquet.read_table(log.parent / name).to_pylist()]
