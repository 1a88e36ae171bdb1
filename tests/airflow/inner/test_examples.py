import runpy
from pathlib import Path

import pytest

from tests.airflow.inner.harness import DAG, run_dag, xcoms
from tests.airflow.iomete_stand_in import DOMAIN

EXAMPLES = Path(__file__).parents[3] / "examples" / "airflow" / "dags"


@pytest.fixture
def example(iomete, monkeypatch):
    iomete.add_job("plan-orders")
    monkeypatch.setenv("AIRFLOW_VAR_IOMETE_URL", iomete.url)
    monkeypatch.setenv("AIRFLOW_VAR_IOMETE_DOMAIN", DOMAIN)
    monkeypatch.setenv("AIRFLOW_VAR_IOMETE_TOKEN", iomete.token)
    opened, enter = [], DAG.__enter__
    monkeypatch.setattr(DAG, "__enter__", lambda dag: opened.append(dag) or enter(dag))

    def load(name):
        runpy.run_path(str(EXAMPLES / f"{name}.py"))
        return opened[-1]

    return load


def test_single_task(example, iomete):
    dag = example("single_task")
    assert run_dag(dag) == "success"
    assert [list(run.request) for run in iomete.runs] == [["resourceTags"]]
    assert xcoms(dag) == {}


def test_config_override_with_its_defaults(example, iomete):
    assert run_dag(example("config_override")) == "success"
    request = iomete.runs[0].request
    assert request["arguments"] == ["--region", "north"]
    assert request["envVars"] == {"LOG_LEVEL": "info"}
    assert request["sparkConf"] == {"spark.sql.shuffle.partitions": "16"}


def test_config_override_from_the_trigger_form(example, iomete):
    override = {"arguments": ["it's", "plan.json"], "sparkConf": {"spark.speculation": True}}
    assert run_dag(example("config_override"), job=iomete.jobs[1]["id"], override=override) == "success"
    [run] = iomete.runs
    assert run.job_id == iomete.jobs[1]["id"]
    assert (run.request["arguments"], run.request["sparkConf"]) == (
        ["it's", "plan.json"],
        {"spark.speculation": "true"},
    )


def test_sequence(example, iomete):
    assert run_dag(example("sequence")) == "success"
    assert [run.job_id for run in iomete.runs] == [job["id"] for job in iomete.jobs]


def test_xcom(example, iomete):
    dag = example("xcom")
    assert run_dag(dag) == "success"
    first, second = iomete.runs
    assert second.request["arguments"] == ["--after", first.id]
    assert xcoms(dag) == {"job_id": "refresh-stock", "job_run_id": first.id}
