"""Record what real Spark and dbt send, into captures/: `python -m tests.producers.capture [NAME...]`.

A name is `employee` or a key of RUNTIMES; with none, everything is recorded.
"""

import asyncio
import gzip
import json
import os
import shutil
import socket
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from aiokafka import AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewTopic

from lineway.integrations.spark.settings import SparkSetup, spark_settings
from lineway.local.kafka import LocalKafka
from lineway.local.postgres import USER, LocalPostgres
from tests.producers.employee_job import HrDatabase, run_example
from tests.producers.graph import CAPTURES, FOLDER
from tests.producers.recorder import recorder
from tests.support import spark as real_spark
from tests.support.environments import virtual_environment
from tests.support.servers import fetch

HERE = Path(__file__).parent

RUNTIMES = {
    "spark-2.4-listener-1.36.0": (real_spark.SPARK_2, "1.36.0"),
    "spark-3.5-listener-1.36.0": (real_spark.SPARK_3, "1.36.0"),
    "spark-3.5-listener-1.37.0": (real_spark.SPARK_3, "1.37.0"),
    "spark-3.5-listener-1.53.0": (real_spark.SPARK_3, "1.53.0"),
    "spark-4.0-listener-1.53.0": (real_spark.SPARK_4, "1.53.0"),
}
WITH_DBT = "spark-3.5-listener-1.37.0"
DBT = ["dbt-core==1.10.13", "dbt-postgres==1.9.1", "openlineage-dbt==1.54.0"]
SCENARIOS = ["join_aggregate", "hive", "iceberg_merge", "rename", "jdbc_postgres", "failing", "streaming"]
ICEBERG = {real_spark.SPARK_3: "3.5_2.12:1.9.2", real_spark.SPARK_4: "4.0_2.13:1.10.1"}

FILES = {
    "orders": "1,1,20.5,paid,2026-03-01\n2,2,7.0,open,2026-03-01\n3,2,12.0,paid,2026-03-02\n",
    "customers": "1,NO\n2,PT\n",
    "moves": "2,ES\n3,FI\n",
}
TABLES = [
    "CREATE SCHEMA billing",
    "CREATE TABLE billing.payments AS SELECT 1 AS id, 20.5::float AS amount, '2026-03-01'::text AS day",
    "CREATE TABLE refunds AS SELECT 1 AS payment_id, 'damaged'::text AS reason",
]


def capture_employee():
    with HrDatabase(FOLDER / "mysql") as database, recorder() as received:
        run_example(database, received.url, "unused", FOLDER)
    save(CAPTURES / "employee.jsonl.gz", received.posts)


def capture_runtime(name):
    version, listener = RUNTIMES[name]
    spark = real_spark.install(version)
    for table, rows in FILES.items():
        (FOLDER / "in" / table).mkdir(parents=True)
        (FOLDER / "in" / table / "rows.csv").write_text(rows)
    with (
        LocalPostgres(FOLDER / "postgres") as postgres,
        LocalKafka(FOLDER / "kafka", anonymous=True) as kafka,
        recorder() as received,
    ):
        fetch(postgres.url, "CREATE DATABASE shop")
        for statement in TABLES:
            fetch(postgres.url_of("shop"), statement)
        asyncio.run(publish_clicks(kafka.bootstrap_servers))
        variables = {
            "KAFKA": kafka.bootstrap_servers,
            "POSTGRES_URL": f"jdbc:postgresql://127.0.0.1:{postgres.port}/shop",
            "PGPORT": str(postgres.port),
            "PGUSER": USER,
            "PGPASSWORD": postgres.password,
        }
        run_scenarios(spark, listener, received.url, variables)
        if name == WITH_DBT:
            run_dbt(received.url, variables)
    by_scenario = defaultdict(list)
    for post in received.posts:
        by_scenario[post.path.strip("/")].append(post)
    for scenario, posts in by_scenario.items():
        save(CAPTURES / name / f"{scenario}.jsonl.gz", posts)


def run_scenarios(spark, listener, url, variables):
    libraries = [
        real_spark.POSTGRES_DRIVER,
        f"org.apache.spark:spark-sql-kafka-0-10_{spark.scala}:{spark.version}",
        "org.apache.kafka:kafka-clients:3.9.1",
        "org.apache.commons:commons-pool2:2.12.0",
    ]
    if spark.version == real_spark.SPARK_2:
        scenarios = [name for name in SCENARIOS if name != "iceberg_merge"]  # Spark 2 has no MERGE.
    else:
        scenarios = SCENARIOS
        libraries.append(f"org.apache.spark:spark-token-provider-kafka-0-10_{spark.scala}:{spark.version}")
        libraries.append(f"org.apache.iceberg:iceberg-spark-runtime-{ICEBERG[spark.version]}")
    # Copies, because newer listeners report where the JARs are.
    jars = [shutil.copy(path, FOLDER) for path in [spark.listener(listener), *map(real_spark.jar, libraries)]]
    setup = SparkSetup(url=url, token="unused", namespace="shop", spark=spark.version, jar=jars[0], listener=listener)
    settings = spark_settings(setup) | {
        "spark.driver.extraClassPath": os.pathsep.join(jars),
        "spark.master": "local[1]",
        "spark.sql.shuffle.partitions": "1",
        "spark.ui.enabled": "false",
    }
    options = [part for key, value in settings.items() for part in ("--conf", f"{key}={value}")]
    job = shutil.copy(HERE / "jobs" / "scenarios.py", FOLDER)
    spark.run("spark-submit", *options, job, *scenarios, cwd=FOLDER, env=variables, timeout=1800)


def run_dbt(url, variables):
    programs = virtual_environment(*DBT) / "bin"
    project = shutil.copytree(HERE / "jobs" / "dbt", FOLDER / "dbt")
    transport = {"OPENLINEAGE_URL": url, "OPENLINEAGE_ENDPOINT": "dbt"}
    variables = os.environ | variables | transport | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["dbt-ol", "build", "--profiles-dir", "."], cwd=project, env=variables, check=True)


async def publish_clicks(servers):
    admin = AIOKafkaAdminClient(bootstrap_servers=servers)
    await admin.start()
    await admin.create_topics([NewTopic(name, 1, 1) for name in ["web.clicks", "web.pages"]])
    await admin.close()
    async with AIOKafkaProducer(bootstrap_servers=servers) as producer:
        for page in [b"/", b"/cart", b"/pay", b"/thanks"]:
            await producer.send_and_wait("web.clicks", page)


def save(path, posts):
    lines = "".join(json.dumps(post.event, separators=(",", ":")) + "\n" for post in posts)
    for private in [f"{Path.home()}/", f"{HERE.parents[1]}/", f'"{socket.gethostname()}', sys.prefix]:
        if (at := lines.find(private)) >= 0:
            sys.exit(f"{path.name} would name this machine: {lines[max(at - 100, 0) : at + 100]}")
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress(lines.encode(), mtime=0))
    print(f"{path.relative_to(HERE)}: {len(posts)} events", flush=True)


if __name__ == "__main__":
    for wanted in sys.argv[1:] or ["employee", *RUNTIMES]:
        FOLDER.mkdir()
        try:
            capture_employee() if wanted == "employee" else capture_runtime(wanted)
        finally:
            shutil.rmtree(FOLDER)
