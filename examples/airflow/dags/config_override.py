"""Change a job's arguments and settings for one run, from the form that Airflow shows when you trigger the DAG."""

from lineway_airflow import IometeOperator

try:
    from airflow.sdk import DAG
except ImportError:  # Airflow 2
    from airflow import DAG

DEFAULTS = {
    "arguments": ["--region", "north"],
    "envVars": {"LOG_LEVEL": "info"},
    "sparkConf": {"spark.sql.shuffle.partitions": "16"},
}

with DAG("config_override", schedule=None, params={"job": "refresh-stock", "override": DEFAULTS}):
    IometeOperator(
        task_id="refresh_stock",
        job_id="{{ params.job }}",
        config_override="{{ params.override }}",
        iomete_conn_id="iomete_default",
    )
