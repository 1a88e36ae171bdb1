"""A DAG whose first task writes what is three steps above its last table."""

from airflow import DAG

from lineway_airflow import SparkRestOperator

SHARED = {
    "master_url": "{{ var.value.spark_master_url }}",
    "master_ui_url": "{{ var.value.spark_master_ui_url }}",
    "application": "{{ var.value.scripts }}/copies.py",
    "lineway_conn_id": "lineway_default",
    "polling_period_seconds": 0.5,
}


def copying(task_id, *names):
    return SparkRestOperator(task_id=task_id, config_override={"arguments": ["{{ var.value.spark_data }}", *names]})


with DAG("watched", schedule=None, default_args=SHARED):
    copying("land", "delivery.csv", "landed") >> copying("refine", "landed", "cleaned", "joined", "report")
