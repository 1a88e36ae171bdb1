"""One Airflow DAG for each thing that can happen to a task. Each runs once, when a test unpauses it."""

import os
from datetime import datetime

from airflow import DAG

from lineway_airflow import IometeOperator, SparkRestOperator

SHARED = {"lineway_conn_id": "lineway_default", "polling_period_seconds": 0.2, "do_xcom_push": True}
RAW = {"host": "{{ var.value.iomete_url }}", "domain": "retail", "access_token": os.environ["AIRFLOW_VAR_IOMETE_LOGIN"]}
DEFERRED = RAW | {"access_token": None, "access_token_variable": "iomete_login", "deferrable": True}
SPARK = {"master_url": "{{ var.value.spark_master_url }}", "master_ui_url": "{{ var.value.spark_master_ui_url }}"}
JAR = {"application": "{{ var.value.jar }}", "main_class": "Doubles", "config_override": {"arguments": [21]}}

TASKS = {
    "fails": (IometeOperator, RAW | {"job_id": "fails"}),
    "fails_deferred": (IometeOperator, DEFERRED | {"job_id": "fails"}),
    "killed": (IometeOperator, {"job_id": "killed", "iomete_conn_id": "iomete_default"}),
    "killed_deferred": (IometeOperator, DEFERRED | {"job_id": "killed_deferred"}),
    "script_fails": (SparkRestOperator, SPARK | {"application": "{{ var.value.scripts }}/fails.py"}),
    "script_killed": (SparkRestOperator, SPARK | {"application": "{{ var.value.scripts }}/endless.py"}),
    "jar": (SparkRestOperator, SPARK | JAR | {"deferrable": True}),
}

for name, (operator, arguments) in TASKS.items():
    with DAG(
        name,
        schedule="@once",
        start_date=datetime(2024, 1, 1),
        is_paused_upon_creation=True,
        default_args=SHARED | arguments,
    ):
        operator(task_id=name)
