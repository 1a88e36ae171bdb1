"""Running DAGs under `dag.test`, and reading what they leave in the database."""

import json
import os
import uuid
from pathlib import Path

from airflow.exceptions import AirflowTaskTimeout
from airflow.serialization import serialized_objects
from airflow.utils.session import create_session
from sqlalchemy import text

from lineway_airflow.compat import AIRFLOW

if AIRFLOW >= (3, 0):
    from airflow.sdk import DAG
else:
    from airflow import DAG

# Renamed during 3.x.
DagSerialization = getattr(serialized_objects, "DagSerialization", None) or serialized_objects.SerializedDAG

DAGS = Path(os.environ["AIRFLOW_HOME"]) / "dags"
under_test = None


def new_dag(**arguments):
    return DAG(f"probe_{uuid.uuid4().hex[:8]}", schedule=None, **arguments)


def run_dag(dag, **run_conf):
    """The DAG run's state. Airflow 3 runs only a DAG that it also finds in its folder."""
    global under_test
    under_test = dag
    (DAGS / "probe.py").write_text(f"# An Airflow DAG\nfrom {__name__} import under_test\n")
    try:
        return dag.test(run_conf=run_conf or None).state
    except AirflowTaskTimeout:  # Airflow 2 records the failure, then lets it escape
        return "failed"


def rows(statement, **values):
    with create_session() as session:
        return [tuple(row) for row in session.execute(text(statement), values)]


def xcoms(dag):
    table = "xcom" if AIRFLOW < (3, 4) else "xcom_v2 JOIN task_instance ON task_instance.id = task_instance_id"
    found = rows(f"SELECT key, CAST(value AS TEXT) FROM {table} WHERE dag_id = :dag", dag=dag.dag_id)
    return {key: value for key, stored in found if (value := json.loads(stored))}


def receipts():
    return rows("SELECT key FROM variable WHERE key LIKE 'lineway_spark_run_%'")
