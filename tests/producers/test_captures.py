"""Events from real Spark and dbt. What is expected comes from the code in jobs/."""

import pytest

from tests.producers.graph import CAPTURES, edges, pipelines, read_capture, records, short
from tests.support.running import running

EDGES = {
    "join_aggregate": {
        ("in/orders", "out/revenue"): "amount>revenue customer_id~* day>day day~* status~*",
        ("in/customers", "out/revenue"): "country>country country~* customer_id~*",
        ("out/revenue", "out/report"): "country>country revenue>revenue",
    },
    "hive": {
        ("in/orders", "spark-warehouse shop.orders"): "amount>amount customer_id>customer_id status>status",
        ("spark-warehouse shop.orders", "spark-warehouse shop.paid"): "amount>amount customer_id>customer_id status~*",
        (
            "spark-warehouse shop.paid",
            "spark-warehouse shop.totals",
        ): "amount>total customer_id>customer_id customer_id~*",
    },
    "iceberg_merge": {
        ("in/customers", "lake crm.customers"): "country>country customer_id>customer_id",
        ("in/moves", "lake crm.moves"): "country>country customer_id>customer_id",
        ("lake crm.moves", "lake crm.customers"): "country>country customer_id>customer_id customer_id~*",
    },
    "rename": {
        ("in/customers", "spark-warehouse geo.draft"): "country>country customer_id>customer_id",
        ("spark-warehouse geo.draft", "spark-warehouse geo.residents"): "country>country customer_id>customer_id",
        ("spark-warehouse geo.residents", "spark-warehouse geo.countries"): "country>country",
    },
    "jdbc_postgres": {
        ("postgres shop.billing.payments", "postgres shop.public.daily_sales"): "amount>total day>day day~*",
        ("postgres shop.billing.payments", "postgres shop.billing.refunded"): "amount>amount",
        ("postgres shop.public.refunds", "postgres shop.billing.refunded"): "reason>reason",
    },
    "failing": {("in/orders", "out/checked"): "amount~* order_id>order_id"},
    # The job also writes to files, directly and through foreachBatch, but no event ties those to the topic.
    "streaming": {('kafka "web.clicks"', 'kafka "web.pages"'): ""},
}
DBT_EDGES = {
    ("postgres shop.public.daily_sales", "postgres shop.marts.monthly_sales"): "day>month day~* total>total",
    ("postgres shop.marts.monthly_sales", "postgres shop.marts.good_months"): "month>month total~*",
}
RUNTIMES = sorted(folder.name for folder in CAPTURES.glob("spark-*"))


def reported_edges(runtime, scenario):
    """EDGES, less what the listener itself leaves out or gets wrong. docs/spark.md lists the same."""
    expected = dict(EDGES[scenario])
    if runtime.startswith("spark-2"):
        renames = {ends: columns for ends, columns in expected.items() if ends[0].endswith("geo.draft")}
        return {} if scenario in ("streaming", "iceberg_merge") else dict.fromkeys(expected, "") | renames
    if scenario == "jdbc_postgres":
        _, from_payments, from_refunds = expected
        if runtime.endswith("1.53.0"):
            expected[from_payments] = ""
        else:
            expected[from_payments] = expected[from_refunds] = "amount>amount reason>reason"
    return expected


@pytest.fixture(scope="module")
def graphs(new_database):
    """{runtime: (its events by scenario, the export of a Lineway that was sent them all)}"""
    loaded = {}
    for runtime in RUNTIMES:
        events = {path.name.split(".")[0]: read_capture(path) for path in (CAPTURES / runtime).iterdir()}
        with new_database() as url, running(url) as lineway:
            lineway.send(*(event for captured in events.values() for event in captured))
            assert lineway.get("/status")["deadLetters"] == 0
            loaded[runtime] = events, lineway.export()
    return loaded


@pytest.mark.parametrize("scenario", EDGES)
@pytest.mark.parametrize("runtime", RUNTIMES)
def test_table_and_column_edges(graphs, runtime, scenario):
    _, export = graphs[runtime]
    assert edges(export, f"openlineage.shop-{scenario}") == reported_edges(runtime, scenario)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_each_application_is_one_pipeline(graphs, runtime):
    events, export = graphs[runtime]
    names = ["dbt-dbt-run-finance" if scenario == "dbt" else f"shop-{scenario}" for scenario in events]
    assert pipelines(export) == sorted(f"openlineage.{name}" for name in names)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_partitions_and_table_folders_are_not_assets_of_their_own(graphs, runtime):
    events, export = graphs[runtime]
    expected = [EDGES.get(scenario, DBT_EDGES) for scenario in events]
    datasets = {name for pairs in expected for pair in pairs for name in pair} | {"out/batches"}
    assert {short(asset["fqn"]) for asset in records(export, "asset")} <= datasets


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_only_the_failing_action_and_its_application_fail(graphs, runtime):
    events, export = graphs[runtime]
    expected = {
        event["run"]["runId"]: "FAIL" if scenario == "failing" else "COMPLETE"
        for scenario, captured in events.items()
        for event in captured
        if event["eventType"] == "COMPLETE"  # Listener 1.53.0 never ends the run that reads a Parquet schema.
    }
    states = {run["runId"]: run["state"] for run in records(export, "run")}
    assert {run_id: states.get(run_id) for run_id in expected} == expected


def test_dbt_continues_from_the_table_that_spark_wrote(graphs):
    _, export = graphs["spark-3.5-listener-1.37.0"]
    assert edges(export, "openlineage.dbt-dbt-run-finance") == DBT_EDGES
    written = {edge["target"] for edge in records(export, "edge") if edge["pipeline"].endswith("jdbc_postgres")}
    read = {edge["source"] for edge in records(export, "edge") if edge["pipeline"].endswith("finance")}
    assert [short(fqn) for fqn in written & read] == ["postgres shop.public.daily_sales"]
