"""Run one IOMETE job. Needs the Variables iomete_url, iomete_domain and iomete_token."""

from lineway_airflow import IometeOperator

try:
    from airflow.sdk import DAG
except ImportError:  # Airflow 2
    from airflow import DAG

with DAG("single_task", schedule=None):
    IometeOperator(
        task_id="refresh_stock",
        job_id="refresh-stock",  # a job's name or id
        host="{{ var.value.iomete_url }}",
        domain="{{ var.value.iomete_domain }}",
        access_token_variable="iomete_token",
    )
