"""Two jobs in order, sharing their settings. They wait in the triggerer, so neither holds a worker slot."""

from lineway_airflow import IometeOperator

try:
    from airflow.sdk import DAG
except ImportError:  # Airflow 2
    from airflow import DAG

SHARED = {"iomete_conn_id": "iomete_default", "deferrable": True, "retries": 2, "run_timeout_seconds": 3600}

with DAG("sequence", schedule=None, default_args=SHARED):
    refresh = IometeOperator(task_id="refresh_stock", job_id="refresh-stock")
    plan = IometeOperator(task_id="plan_orders", job_id="plan-orders")
    refresh >> plan
