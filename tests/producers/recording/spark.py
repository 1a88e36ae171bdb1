"""Each Spark scenario runs under several versions of Spark and of its listener."""

import os
import shutil
from collections import defaultdict

from lineway.integrations.spark.settings import SparkSetup, spark_settings
from tests.producers.employee_job import HrDatabase, run_example
from tests.producers.graph import FOLDER
from tests.producers.recorder import recorder
from tests.producers.recording.dbt import run_dbt
from tests.producers.recording.saving import JOBS, save
from tests.producers.recording.sources import kafka_with, login_variables, postgres_with
from tests.support import spark as real_spark

RUNTIMES = {
    "spark-2.4-listener-1.36.0": (real_spark.SPARK_2, "1.36.0"),
    "spark-3.5-listener-1.36.0": (real_spark.SPARK_3, "1.36.0"),
    "spark-3.5-listener-1.37.0": (real_spark.SPARK_3, "1.37.0"),
    "spark-3.5-listener-1.53.0": (real_spark.SPARK_3, "1.53.0"),
    "spark-4.0-listener-1.53.0": (real_spark.SPARK_4, "1.53.0"),
}
WITH_DBT = "spark-3.5-listener-1.37.0"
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
TOPICS = {"web.clicks": ["/", "/cart", "/pay", "/thanks"], "web.pages": []}


def capture_employee():
    with HrDatabase(FOLDER / "mysql") as database, recorder() as received:
        run_example(database, received.url, "unused", FOLDER)
    save("employee", received.posts)


def capture_runtime(name):
    version, listener = RUNTIMES[name]
    spark = real_spark.install(version)
    for table, rows in FILES.items():
        (FOLDER / "in" / table).mkdir(parents=True)
        (FOLDER / "in" / table / "rows.csv").write_text(rows)
    with postgres_with("shop", ";".join(TABLES)) as postgres, kafka_with(TOPICS) as kafka, recorder() as received:
        variables = login_variables(postgres) | {
            "KAFKA": kafka.bootstrap_servers,
            "POSTGRES_URL": f"jdbc:postgresql://127.0.0.1:{postgres.port}/shop",
        }
        run_scenarios(spark, listener, received.url, variables)
        if name == WITH_DBT:
            run_dbt(
                "dbt", variables | {"OPENLINEAGE_URL": received.url, "OPENLINEAGE_ENDPOINT": "dbt"}, "dbt-ol", "build"
            )
    by_scenario = defaultdict(list)
    for post in received.posts:
        by_scenario[post.path.strip("/")].append(post)
    for scenario, posts in by_scenario.items():
        save(f"{name}/{scenario}", posts)


def connectors(spark):
    """Gives the libraries with which Spark reads Postgres and Kafka."""
    modules = ["sql"] if spark.version == real_spark.SPARK_2 else ["sql", "token-provider"]
    return [
        real_spark.POSTGRES_DRIVER,
        "org.apache.kafka:kafka-clients:3.9.1",
        "org.apache.commons:commons-pool2:2.12.0",
        *(f"org.apache.spark:spark-{module}-kafka-0-10_{spark.scala}:{spark.version}" for module in modules),
    ]


def run_scenarios(spark, listener, url, variables):
    libraries = connectors(spark)
    if spark.version == real_spark.SPARK_2:
        scenarios = [name for name in SCENARIOS if name != "iceberg_merge"]  # Spark 2 has no MERGE.
    else:
        scenarios = SCENARIOS
        libraries.append(f"org.apache.iceberg:iceberg-spark-runtime-{ICEBERG[spark.version]}")
    job = shutil.copy(JOBS / "scenarios.py", FOLDER)
    submit(spark, listener, libraries, url, [job, *scenarios], variables=variables)


def submit(spark, listener, libraries, url, arguments, settings=None, variables=None):
    options = submit_options(spark, listener, libraries, url, settings)
    spark.run("spark-submit", *options, *arguments, cwd=FOLDER, env=variables, timeout=1800)


def submit_options(spark, listener, libraries, url, settings, token="unused", namespace="shop"):
    # The JARs are copied because newer listeners report where they are.
    jars = [shutil.copy(path, FOLDER) for path in [spark.listener(listener), *map(real_spark.jar, libraries)]]
    setup = SparkSetup(url=url, token=token, namespace=namespace, spark=spark.version, jar=jars[0], listener=listener)
    settings = (
        spark_settings(setup)
        | (settings or {})
        | {
            "spark.driver.extraClassPath": os.pathsep.join(jars),
            "spark.master": "local[1]",
            "spark.sql.shuffle.partitions": "1",
            "spark.ui.enabled": "false",
        }
    )
    return [part for key, value in settings.items() for part in ("--conf", f"{key}={value}")]
