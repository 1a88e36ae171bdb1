"""A Flink session cluster runs SQL jobs on Kafka, Postgres and files, with OpenLineage's status listener."""

import json
import os
import subprocess
from string import Template

import jgo
import yaml

from lineway.local import conda
from lineway.local.ports import LOOPBACK, free_port
from lineway.local.postgres import USER
from tests.producers.graph import FOLDER
from tests.producers.recorder import recorder
from tests.producers.recording.saving import JOBS, save
from tests.producers.recording.sources import kafka_with, warehouse
from tests.support import spark as real_spark
from tests.support.running import eventually

MODULES = [
    "clients",
    "table-api-java-bridge",
    "table-planner-loader",
    "table-runtime",
    "connector-base",
    "connector-files",
    "json",
]
LIBRARIES = [
    *(f"org.apache.flink:flink-{module}:2.0.0" for module in MODULES),
    "org.apache.flink:flink-connector-kafka:4.0.1-2.0",
    "org.apache.flink:flink-connector-jdbc-core:4.0.0-2.0",
    "org.apache.flink:flink-connector-jdbc-postgres:4.0.0-2.0",
    "org.slf4j:slf4j-simple:1.7.36",
]
LISTENER = "io.openlineage:openlineage-flink:1.53.0"
FACTORY = "io.openlineage.flink.listener.OpenLineageJobStatusChangedListenerFactory"
SCRIPTS = ["split", "enrich", "archive", "failing_export", "endless_devices"]
MESSAGES = {
    "bikes.unlocks": [json.dumps({"ride_id": 1, "rider_id": 1, "station_id": 2, "device": "phone"})],
    "bikes.batteries": [json.dumps({"bike_id": 7, "charge": 12, "firmware": "beta"})],
    **{f"bikes.{name}": [] for name in ["rides", "low_batteries", "versions", "devices"]},
}


def configure(lineage_url, detached, token="unused"):
    port = str(free_port())
    settings = {
        "execution.job-status-changed-listeners": FACTORY,
        "openlineage.flink.enableDetachedJobTracking": str(detached).lower(),
        "openlineage.transport.type": "http",
        "openlineage.transport.url": lineage_url,
        "openlineage.transport.endpoint": "/api/v1/openlineage/lineage",
        "openlineage.transport.auth.type": "api_key",
        "openlineage.transport.auth.apiKey": token,
        "openlineage.job.namespace": "flink",
        "openlineage.trackingIntervalInSeconds": "3",
        "execution.checkpointing.interval": "2s",
        "restart-strategy.type": "fixed-delay",
        "restart-strategy.fixed-delay.attempts": "1",
        "parallelism.default": "1",
        "rest.port": port,
        "rest.bind-port": port,
        **dict.fromkeys(
            ["rest.address", "rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host"], LOOPBACK
        ),
        "taskmanager.host": LOOPBACK,
    }
    (FOLDER / "config.yaml").write_text(yaml.safe_dump(settings))


def write_scripts(scripts, kafka, postgres, database):
    connectors = {
        "FOLDER": FOLDER,
        "KAFKA": f"'connector' = 'kafka', 'properties.bootstrap.servers' = '{kafka.bootstrap_servers}', "
        "'format' = 'json', 'scan.startup.mode' = 'earliest-offset'",
        "BOUNDED": "'scan.bounded.mode' = 'latest-offset'",
        "POSTGRES": f"'connector' = 'jdbc', 'url' = 'jdbc:postgresql://{LOOPBACK}:{postgres.port}/{database}', "
        f"'username' = '{USER}', 'password' = '{postgres.password}'",
    }
    for script in scripts.glob("*.sql"):
        (FOLDER / script.name).write_text(Template(script.read_text()).substitute(connectors))


def has_recovered(posts):
    """The endless job completes checkpoints only once its first failure is behind it."""
    facets = [post.event["run"]["facets"] for post in posts if post.event["job"]["name"] == SCRIPTS[-1]]
    return any(each.get("checkpoints", {}).get("completed", 0) >= 3 for each in facets)


def ended_jobs(posts):
    return {post.event["job"]["name"] for post in posts if post.event["eventType"] in ("COMPLETE", "FAIL", "ABORT")}


def build(source):
    """Compiles a Java program that uses Flink, and returns the command that runs it."""
    programs = conda.environment(["openjdk=17"]) / "bin"
    jars = [
        *map(real_spark.jar, [LISTENER, real_spark.POSTGRES_DRIVER]),
        *(each.resolve() for each in jgo.resolve("+".join(LIBRARIES))),
    ]
    class_path = ["-cp", os.pathsep.join(map(str, [FOLDER, *jars]))]
    subprocess.run([programs / "javac", *class_path, "-proc:none", "-d", FOLDER, source], check=True)
    return [programs / "java", "-Xmx1g", "-XX:TieredStopAtLevel=1", *class_path, source.stem]


def capture(name, detached):
    """Only with detached tracking does the listener report how a job ends."""
    command = [*build(JOBS / "flink_bikes" / "RunScripts.java"), *(f"{name}.sql" for name in SCRIPTS)]
    with (
        warehouse("CREATE TABLE city_unlocks (city text PRIMARY KEY, unlocks bigint)") as postgres,
        kafka_with(MESSAGES) as kafka,
        recorder() as received,
    ):
        configure(received.url, detached)
        write_scripts(JOBS / "flink_bikes", kafka, postgres, "warehouse")
        with subprocess.Popen(command, cwd=FOLDER, stdin=subprocess.PIPE, bufsize=0) as flink:
            try:
                eventually(lambda: flink.poll() is not None or has_recovered(received.posts), 300)
                flink.stdin.write(b"\n")
                eventually(lambda: not detached or ended_jobs(received.posts) == set(SCRIPTS))
                flink.communicate(timeout=120)
            finally:
                flink.kill()
        assert flink.returncode == 0
    save(f"{name}/flink_bikes", received.posts)
