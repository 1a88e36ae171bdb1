"""Each capture gives the pipelines and run states that the owner of its job would expect."""

import pytest

from lineway.query.pipelines import list_pipelines
from tests.producers.truth import captures

# test_captures.py covers the captures of plain Spark. Each pipeline is given with the outcome of its last run.
DBT = {"dbt-run-bikes": "COMPLETE"}
FLINK = dict.fromkeys(("archive", "endless_devices", "enrich", "failing_export", "split"), "COMPLETE")
TRINO_TABLES = ("city_revenue", "contacts", "mailing", "name_parts_draft", "rides", "top_rides")
PIPELINES = {
    # One task of the first DAG succeeds on its second try. That DAG triggers the other two.
    "airflow-3/airflow_bikes": {"bikes_nightly": "COMPLETE", "bikes_audit": "FAIL", "bikes_export": "a step failed"},
    "dbt-artifacts/dbt_bikes": DBT,
    "dbt-artifacts-with-catalog/dbt_bikes": DBT,
    "dbt-structured-logs/dbt_bikes": DBT,
    "delta-3.3/delta_bikes": {"load": "COMPLETE", "report": "COMPLETE"},
    "flink-2.0/flink_bikes": dict.fromkeys(FLINK, "RUNNING"),  # This listener never reports an end.
    "flink-2.0-detached/flink_bikes": FLINK | {"endless_devices": "ABORT", "failing_export": "FAIL"},
    "trino-476/trino_bikes": {f"lake.bikes.{table}": "COMPLETE" for table in TRINO_TABLES}
    | {"warehouse.public.top_rides": "COMPLETE", "lake.bikes.ledger": "FAIL", "queries": "FAIL"},
}


@pytest.mark.parametrize("name", PIPELINES)
async def test_a_capture_gives_its_owner_s_pipelines_and_outcomes(graph, name):
    async def outcomes(state):
        listed = (await list_pipelines(graph.connection, "", False, state, 100, None)).pipelines
        runs = {each.name: each.last_run for each in listed}
        return {key: "a step failed" if r.child_failed and r.state != "FAIL" else r.state for key, r in runs.items()}

    events, _ = next(each for each in captures() if each.name == name).load()
    await graph.send(*events)
    await graph.drain()
    assert await outcomes(None) == PIPELINES[name]
    assert await outcomes("FAIL") == {key: value for key, value in PIPELINES[name].items() if "FAIL" in value.upper()}
