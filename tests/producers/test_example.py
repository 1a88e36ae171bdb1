"""The job in examples/spark/."""

import pytest

from tests.producers.employee_job import HrDatabase, run_example
from tests.producers.graph import CAPTURES, edges, pipelines, read_capture, records
from tests.support.running import Lineway
from tests.support.up import Up

PIPELINE = "openlineage.my_spark_namespace-my_pipeline_name"


def assert_employee_was_copied(export):
    assert pipelines(export) == [PIPELINE]
    assert edges(export, PIPELINE) == {
        ("mysql default.hr.employee", "mysql default.hr.employee_new"): "id>id name>name salary>salary team>team"
    }
    assert {run["state"] for run in records(export, "run")} == {"COMPLETE"}


@pytest.mark.parametrize("order", [list, reversed])
def test_its_captured_events_give_one_edge_and_one_pipeline(lineway, order):
    for event in order(read_capture(CAPTURES / "employee.jsonl.gz")):
        lineway.send(event)
    assert_employee_was_copied(lineway.export())


@pytest.mark.slow
def test_real_spark_and_mysql_give_the_same_through_kafka(tmp_path):
    with Up(tmp_path / "lineway", "--kafka") as up, HrDatabase(tmp_path / "mysql") as database:
        lineway = Lineway(f"http://127.0.0.1:{up.port}", up.token)
        run_example(database, lineway.url, lineway.new_token("ingest", namespaces=["my_spark_namespace"]), tmp_path)
        assert_employee_was_copied(lineway.export())
