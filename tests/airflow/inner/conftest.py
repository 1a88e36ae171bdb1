import json
from datetime import timedelta
from types import SimpleNamespace

import pytest
from airflow.utils.session import create_session
from sqlalchemy import text

from lineway_airflow import IometeOperator
from tests.airflow.inner.harness import new_dag, run_dag
from tests.airflow.iomete_stand_in import DOMAIN, IometeStandIn


@pytest.fixture
def iomete(monkeypatch):
    with IometeStandIn() as stand_in:
        stand_in.add_job("refresh-stock")
        connection = {"conn_type": "iomete", "host": stand_in.url, "password": stand_in.token}
        monkeypatch.setenv("AIRFLOW_CONN_IOMETE_DEFAULT", json.dumps(connection | {"extra": {"domain": DOMAIN}}))
        # Airflow would mask a Variable called "token" by itself.
        monkeypatch.setenv("AIRFLOW_VAR_IOMETE_LOGIN", stand_in.token)
        yield stand_in
    with create_session() as session:
        session.execute(text("DELETE FROM variable"))


@pytest.fixture
def operator(iomete):
    def build(operator_class=IometeOperator, **changes):
        arguments = {
            "task_id": "spark",
            "job_id": "refresh-stock",
            "host": iomete.url,
            "domain": DOMAIN,
            "access_token_variable": "iomete_login",
            "polling_period_seconds": 0.01,
            "retry_delay": timedelta(0),
        }
        return operator_class(**arguments | changes)

    return build


@pytest.fixture
def run(operator):
    """Run one task as a DAG. Gives the DAG, its run's state, and the error of a failed task."""

    def run_task(**changes):
        errors = []
        dag = changes.pop("dag", None) or new_dag()
        operator(dag=dag, on_failure_callback=lambda context: errors.append(context["exception"]), **changes)
        return SimpleNamespace(state=run_dag(dag), dag=dag, error=" ".join(map(str, errors)))

    return run_task
