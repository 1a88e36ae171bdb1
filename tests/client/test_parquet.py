"""`lineway export --format parquet`, read by DuckDB and by Spark."""

import json
import re
from datetime import UTC, datetime

import duckdb
import pytest

from lineway.client import Lineway, LinewayError, UnavailableError, graph_reads, parquet
from lineway.local.demo import demo_events, demo_mappings
from tests.cli.commands import run
from tests.support import spark as real_spark
from tests.support.events import dataset, event, schema
from tests.support.running import running

ODD = 'a"b\n\u2028é,😀'
TABLES = ["assets", "columns", "pipelines", "runs", "edges", "column_edges"]
QUESTION = """
    SELECT e.source, c.source_column, e.pipeline, a.owners, k.type, k.position
    FROM column_edges c JOIN edges e USING (source, target, pipeline) JOIN assets a ON a.fqn = e.source
    JOIN columns k ON k.asset = e.source AND k.name = c.source_column
    WHERE c.masking AND c.target_column = 'email_hash' AND e.is_current AND e.last_seen > e.first_seen
"""
ANSWER = ["hire_db.default.hire.riders", "email", "openlineage.airflow-nightly_lake", ["team:membership"], "string", 3]


@pytest.fixture(scope="module")
def demo(new_database):
    with new_database() as url, running(url) as server:
        server.configure(namespaceToServiceMapping=demo_mappings())
        server.send(*demo_events(), event([], [dataset("kafka://bus:9092", ODD, schema=schema(ODD))]))
        yield server


@pytest.fixture(scope="module")
def folder(demo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "new folder"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parquet, "_BATCH_BYTES", 3000)
        assert re.search(r"assets.parquet +30", run(demo, "export", "--format", "parquet", "-o", folder))
    return folder


def rows(folder, sql):
    with duckdb.connect() as database:
        for table in TABLES:
            database.read_parquet(str(folder / f"{table}.parquet")).create_view(table)
        return database.sql(sql).to_arrow_table().to_pylist()


def test_duckdb_finds_what_the_api_gives(demo, folder):
    assert [list(row.values()) for row in rows(folder, QUESTION)] == [ANSWER]
    edges = demo.export("edge")
    assert [(row["source"], row["is_current"], row["last_seen"]) for row in rows(folder, "FROM edges")] == [
        (edge["source"], edge["current"], datetime.fromisoformat(edge["lastSeen"])) for edge in edges
    ]
    assert [(row["target"], row["target_column"], row["subtypes"]) for row in rows(folder, "FROM column_edges")] == [
        (edge["target"], each["target"], each["subtypes"]) for edge in edges for each in edge["columns"]
    ]
    assert [(row["asset"], row["position"], row["name"]) for row in rows(folder, "FROM columns")] == [
        (asset["fqn"], position, each["name"])
        for asset in demo.export("asset")
        for position, each in enumerate(demo.get("/asset", fqn=asset["fqn"])["columns"], 1)
    ]
    runs = rows(folder, "FROM runs")
    assert [row["run_id"] for row in runs] == [each["runId"] for each in demo.export("run")]
    (failed,) = [row for row in runs if row["job"] == "nightly_lake.clean_payments" and row["state"] == "FAIL"]
    assert "conflict with recovery" in failed["error"]
    assert failed["started_at"] < failed["ended_at"] < datetime.now(UTC)


def test_the_docs_list_each_tables_columns(folder, pytestconfig):
    page = (pytestconfig.rootpath / "docs/python.md").read_text()
    for table in TABLES:
        documented = re.findall(r"`(\w+)`", re.search(rf"^\| `{table}` \|[^|]*\|([^|]*)\|", page, re.M)[1])
        assert documented == [row["column_name"] for row in rows(folder, f"DESCRIBE {table}")]


def test_without_pyarrow_the_error_names_a_package_that_is_on_pypi(demo, tmp_path, monkeypatch):
    monkeypatch.setattr(graph_reads, "find_spec", lambda _: None)
    with pytest.raises(LinewayError, match=r"pip install pyarrow$"):
        Lineway(demo.url, demo.token).export_parquet(tmp_path)


def test_an_export_that_breaks_off_leaves_the_earlier_one(demo, tmp_path):
    def broken_off():
        yield b'{"record":"asset","fqn":"half"}\n'
        raise UnavailableError("The connection was lost")

    assert parquet.write_tables([], tmp_path) == dict.fromkeys(TABLES, 0)
    assert rows(tmp_path, QUESTION) == []
    Lineway(demo.url, demo.token).export_parquet(tmp_path)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(UnavailableError):
        parquet.write_tables(broken_off(), tmp_path)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_folder_that_cannot_be_made_is_named(demo, folder):
    inside_a_file = folder / "assets.parquet" / "more"
    assert "Cannot write to" in run(demo, "export", "--format", "parquet", "-o", inside_a_file, status=1)


SPARK_JOB = """
import json, sys
from pyspark.sql import SparkSession

folder, question, *tables = sys.argv[1:]
with SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate() as spark:
    sizes = []
    for table in tables:
        spark.read.parquet(f"{folder}/{table}.parquet").createTempView(table)
        sizes.append(len(spark.table(table).collect()))
    print(json.dumps([sizes, spark.sql(question).collect(), dict(spark.table("runs").dtypes)["started_at"]]))
"""


@pytest.mark.slow
def test_spark_reads_every_table(folder, tmp_path):
    printed = real_spark.install().run("python", "-c", SPARK_JOB, folder, QUESTION, *TABLES, cwd=tmp_path)
    sizes = [len(rows(folder, f"FROM {table}")) for table in TABLES]
    assert json.loads(printed.splitlines()[-1]) == [sizes, [ANSWER], "timestamp"]
