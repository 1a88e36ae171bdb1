"""Airflow's scheduler runs SQL operators on Postgres, and its OpenLineage provider reports them."""

import json
import shutil
from functools import partial
from pathlib import Path

from tests.airflow.cluster import Scheduler
from tests.producers.graph import FAILURES, FOLDER
from tests.producers.recorder import recorder
from tests.producers.recording.saving import JOBS, save
from tests.producers.recording.sources import postgres_with, warehouse
from tests.support.airflow import PINS, Airflow
from tests.support.environments import pinned_environment
from tests.support.running import eventually

POSTGRES_PROVIDER = "apache-airflow-providers-postgres==7.1.2"
DAG_COUNT = 3
NIGHTS = 2


def install(dags):
    pins = Path(shutil.copy(PINS / "airflow-3.txt", FOLDER / "airflow-3-postgres.txt"))
    pins.write_text(f"{pins.read_text()}{POSTGRES_PROVIDER}\n")
    airflow = Airflow(3, pinned_environment(pins), FOLDER / "airflow")
    shutil.copytree(dags, airflow.dags)
    airflow.run("airflow", "db", "migrate")
    return airflow


def variables(postgres, database, **transport):
    return {
        f"AIRFLOW_CONN_{database.upper()}": postgres.url_of(database).replace("postgresql:", "postgres:"),
        "AIRFLOW__OPENLINEAGE__TRANSPORT": json.dumps({"type": "http", **transport}),
        "AIRFLOW__OPENLINEAGE__NAMESPACE": "airflow",
        # On a busy machine, the default of 10 s ends the process that works out a task's lineage.
        "AIRFLOW__OPENLINEAGE__EXECUTION_TIMEOUT": "120",
    }


def ended_dag_runs(posts):
    ends = [post.event for post in posts if post.event["eventType"] in ("COMPLETE", "FAIL")]
    return sum(event["job"]["facets"]["jobType"]["jobType"] == "DAG" for event in ends)


def capture():
    posts = record("airflow_bikes", warehouse, [("bikes_nightly", DAG_COUNT)] * NIGHTS)
    save("airflow-3/airflow_bikes", posts)


def capture_failures():
    depot = partial(postgres_with, "warehouse", (JOBS / "airflow_failures" / "depot.sql").read_text())
    dags = ["depot_retry", "depot_retry", "depot_teardown", "depot_mapped"]
    save("airflow-3", record("airflow_failures", depot, [(dag, 1) for dag in dags]), FAILURES)


def record(dags, database, triggers):
    """Each trigger is a DAG to run, and how many DAG runs end as a result."""
    airflow = install(JOBS / dags)
    with database() as postgres, recorder() as received:
        settings = variables(postgres, "warehouse", url=received.url)
        with Scheduler(airflow, settings) as scheduler:
            for dag, runs in triggers:
                wanted = ended_dag_runs(received.posts) + runs
                scheduler.trigger(dag)
                eventually(lambda wanted=wanted: ended_dag_runs(received.posts) == wanted, 900)
            # A task's last event can come after its DAG's.
            eventually(lambda: not unfinished_runs(received.posts))
    return received.posts


def unfinished_runs(posts):
    started = {post.event["run"]["runId"] for post in posts}
    return started - {post.event["run"]["runId"] for post in posts if post.event["eventType"] in ("COMPLETE", "FAIL")}
