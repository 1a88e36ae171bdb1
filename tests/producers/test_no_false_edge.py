"""On every capture, each asset is a true table, and each edge that claims to rest on something is true."""

from fnmatch import fnmatchcase

import pytest

from lineway.rules.lineage.columns import root_of
from tests.producers.truth import captures

# Each key is a pattern for captures, and each item one for a false `SOURCE>TARGET`, of tables or of columns.
EXCUSED = {
    # Flink names a folder only by the job's own name for it.
    "flink-*": ["flink.archive.default_database.files"],
    # These listeners give each column of a query that Spark hands to the database to both of its tables.
    "spark-3.5-listener-1.3?.0/jdbc_postgres": ["billing.payments.reason>*", "public.refunds.amount>*"],
}
# With the SQL read, these captures give so many of their true column edges.
VALUE_EDGES = {"airflow-*": 32, "dbt-artifacts*": 47, "dbt-structured-logs/*": 48, "delta-*": 22, "trino-*": 26}
HIDDEN_COLUMNS = ("_metadata", "$path")  # The truth lists no edge from these.


@pytest.mark.parametrize("capture", captures(), ids=lambda capture: capture.name)
async def test_no_asset_or_edge_is_invented(graph, capture):
    events, truth = capture.load()
    await graph.send(*events)
    false = [
        fqn for fqn in await graph.names() if not truth.table_of(fqn) and fqn.rpartition(".")[2] not in truth.dashboards
    ]
    values = {(f"{each[0]}.{each[1]}", f"{each[2]}.{each[3]}") for each in truth.dependencies}
    found = set()
    for edge in await graph.export("edge"):
        source, target = truth.table_of(edge["source"]), truth.table_of(edge["target"])
        if target and edge["basis"] != "assumed" and (source, target) not in truth.edges:
            false.append(f"{source}>{target}")
        found |= {
            (f"{source}.{root_of(each['source'])}", f"{target}.{each['target']}")
            for each in edge["columns"]
            if each["type"] == "DIRECT" and each["source"] not in HIDDEN_COLUMNS
        }
    false += [f"{source}>{target}" for source, target in sorted(found - values)]
    excuses = [each for name, patterns in EXCUSED.items() if fnmatchcase(capture.name, name) for each in patterns]
    assert [each for each in false if not any(fnmatchcase(each, excuse) for excuse in excuses)] == []
    assert [excuse for excuse in excuses if not any(fnmatchcase(each, excuse) for each in false)] == []
    for name, count in VALUE_EDGES.items():
        assert not fnmatchcase(capture.name, name) or len(found & values) == count
