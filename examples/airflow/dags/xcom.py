"""Hand one job's run id to the next job."""

from lineway_airflow import IometeOperator

try:
    from airflow.sdk import DAG
except ImportError:  # Airflow 2
    from airflow import DAG

with DAG("xcom", schedule=None, default_args={"iomete_conn_id": "iomete_default"}):
    refresh = IometeOperator(task_id="refresh_stock", job_id="refresh-stock", do_xcom_push=True)
    plan = IometeOperator(
        task_id="plan_orders",
        job_id="plan-orders",
        config_override={"arguments": ["--after", "{{ ti.xcom_pull(task_ids='refresh_stock', key='job_run_id') }}"]},
    )
    refresh >> plan
