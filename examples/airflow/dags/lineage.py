"""Two PySpark jobs on a standalone master, which Lineway shows as one pipeline.

Needs the connection lineway_default and the Variables spark_master_url, spark_master_ui_url, spark_jobs (the folder
in which Spark's workers find the scripts) and spark_data (a folder that they can write to).
"""

from lineway_airflow import SparkRestOperator

try:
    from airflow.sdk import DAG
except ImportError:  # Airflow 2
    from airflow import DAG

SHARED = {
    "master_url": "{{ var.value.spark_master_url }}",
    "master_ui_url": "{{ var.value.spark_master_ui_url }}",
    "config_override": {"arguments": ["{{ var.value.spark_data }}"]},
    "lineway_conn_id": "lineway_default",
    "polling_period_seconds": 1,
}

with DAG("bike_rentals", schedule=None, default_args=SHARED):
    price = SparkRestOperator(task_id="price_rides", application="{{ var.value.spark_jobs }}/price_rides.py")
    total = SparkRestOperator(task_id="total_by_dock", application="{{ var.value.spark_jobs }}/total_by_dock.py")
    price >> total
