"""Each habit is sent to a real Lineway, beside a look-alike on which its rule must not fire."""

import pytest

from lineway.rules.naming.addresses import address_of
from lineway.rules.producers.internals import is_internal
from tests.support.events import (
    SPARK_ACTION,
    WAREHOUSE,
    column,
    dataset,
    event,
    fqn,
    lifecycle,
    mapped,
    schema,
    symlink,
    table,
)

DBT_MODEL = {"jobType": {"integration": "DBT", "jobType": "MODEL"}}
REST = "https://catalog/api"
TEMPORARY = {"datasetType": "TABLE", "subType": "TEMPORARY"}


@pytest.mark.parametrize(
    ("namespace", "name", "internal"),
    [
        ("s3://b", "t/_delta_log/00000000000000000010.checkpoint.parquet", True),
        ("s3://b", "t/_spark_metadata", True),
        ("s3://b", "checkpoints/clicks/offsets/12", True),
        ("file", "/x/0b9c1f0e-1c2d-4e5f-8a9b-0c1d2e3f4a5b/rdd-7", True),
        ("bigquery", f"p._{'ab' * 20}.anon0f3a", True),
        ("trino://h", "lake.s.t$snapshots", True),
        ("trino://h", "lake.information_schema.tables", True),
        ("postgres://h", "d.marts_dbt_test__audit.unique_id", True),
        ("s3://b", "my_delta_log", False),
        ("s3://b", "border/checkpoints", False),
        ("s3://b", "border/checkpoints/state/texas", False),
        ("bigquery", "p._staging.anonymous_users", False),
        ("oracle://h", "d.s.t$history", False),
    ],
)
def test_bookkeeping_is_told_from_data(namespace, name, internal):
    assert is_internal(address_of(namespace, name)) == internal


async def test_what_is_not_data_is_no_asset(graph):
    log, failures = dataset("s3://b", "t/_delta_log"), table("f", dbt_model={"config": {"materialized": "test"}})
    test = {"jobType": {"integration": "DBT", "jobType": "TEST"}}
    await graph.send(event(["a", log], ["b", log, failures]), event(["b"], ["c"], job="test", job_facets=test))
    assert await graph.names() == [fqn(name) for name in "ab"]


async def test_a_short_name_in_column_lineage_is_a_table_only_if_it_ends_an_input(graph):
    cited = [column(dataset(WAREHOUSE, name), "v") for name in ("cte", "a", "dw.public.unlisted")]
    await graph.configure(namespace_to_service_mapping={WAREHOUSE: "wh"})
    await graph.register("wh.dw.other.cte")
    await graph.send(event(["a"], [mapped(table("b"), {"v": cited})]))
    sources = {edge["source"] for edge in await graph.export("edge")}
    assert sources == {"wh.dw.public.a", "wh.dw.public.unlisted"}


async def test_dropping_a_build_or_a_backup_leaves_the_model(graph):
    backup = table("b__dbt_backup", lifecycleStateChange=lifecycle("DROP"))
    await graph.send(event(["a"], ["b__dbt_tmp"]), event([], [backup], hour=1))
    assert await graph.edges() == ["a>b"]
    assert await graph.connection.fetchval("SELECT count(*) FROM address WHERE name LIKE '%backup'") == 0


@pytest.mark.parametrize(
    ("name", "uri", "expected"),
    [
        ("sales.t", "postgresql://warehouse/dw", "dw.sales.t"),
        ("dw.t", "postgresql://warehouse/dw", "dw.public.t"),
        ("other.sales.t", "postgresql://warehouse/dw", "other.sales.t"),
        ("sales.t", "postgresql://elsewhere/dw", "sales.public.t"),
    ],
)
async def test_a_data_source_supplies_a_missing_database(graph, name, uri, expected):
    await graph.send(event([dataset(WAREHOUSE, name, dataSource={"uri": uri})]))
    assert [each["fqn"] for each in await graph.export("asset")] == [f"{WAREHOUSE}.{expected}"]


async def test_spark_puts_its_connections_database_before_a_mysql_name(graph):
    await graph.send(event([dataset("mysql://h", "app.shop.t")], job_facets=SPARK_ACTION))
    assert [each["fqn"] for each in await graph.export("asset")] == ["mysql://h:3306.default.shop.t"]


@pytest.mark.parametrize(("storage", "assets"), [("file", 2), ("s3://shared", 1)])
async def test_two_metastores_share_a_table_only_on_shared_storage(graph, storage, assets):
    location = symlink(storage, "/warehouse/s.db/t", "LOCATION")
    await graph.send(*(event([dataset(f"hive://{host}", "s.t", symlinks=location)], job=host) for host in "ab"))
    assert len(await graph.export("asset")) == assets


async def test_two_flink_jobs_do_not_share_a_table_that_only_their_sql_names(graph):
    sink, flink = dataset("", "default_catalog.db.files"), {"jobType": {"integration": "FLINK"}}
    await graph.send(*(event([], [sink], job=job, job_facets=flink) for job in "ab"))
    assert await graph.names() == ["jobs.a.db.files", "jobs.b.db.files"]


def iceberg(warehouse, **facets):
    catalog = {"catalog": {"type": "rest", "warehouseUri": warehouse}}
    return dataset(f"s3://{warehouse}", "s/t", symlinks=symlink(REST, "s.t"), **(facets or catalog))


@pytest.mark.parametrize("catalog", [[], ["lake.prod.s.t"]])
async def test_one_name_in_two_warehouses_is_two_tables(graph, catalog):
    await graph.configure(namespace_to_service_mapping={REST: "lake"})
    await graph.register(*catalog)
    await graph.send(event([iceberg("prod")], [iceberg("dev")]))
    assert [(each["source"], each["target"]) for each in await graph.export("edge")] == [
        ("lake.prod.s.t", "lake.dev.s.t")
    ]


async def test_a_correction_made_before_the_warehouse_was_known_still_applies(graph):
    await graph.send(event([iceberg("prod", schema=schema("id"))], ["b"]))
    await graph.correct(kind="suppress-edge", source=f"{REST}.default.s.t", target=fqn("b"))
    await graph.send(event([iceberg("prod")], ["b"], hour=1))
    assert {each["fqn"] for each in await graph.export("asset")} == {f"{REST}.prod.s.t", fqn("b")}
    assert await graph.edges() == []


async def test_a_run_passes_through_its_temporary_table(graph):
    scratch = table("scratch", datasetType=TEMPORARY)
    filled = mapped(scratch, {"x": [column(table("a"), "v", masking=True)], "y": [column(table("a"), "unused")]})
    outputs = [
        filled,
        mapped(table("b"), {"w": [column(scratch, "x")]}),
        mapped(table("d"), {"w": [column(table("c"), "v")]}),
    ]
    await graph.send(event(["a", "c", scratch], outputs))
    assert await graph.names() == [fqn(name) for name in "abcd"]
    assert await graph.edges() == ["a>b", "c>d"]
    (edge,) = [each for each in await graph.export("edge") if each["target"] == fqn("b")]
    assert {(each["source"], each["target"], each["type"], each["masking"]) for each in edge["columns"]} == {
        ("v", "w", "DIRECT", True),
        ("unused", None, "INDIRECT", False),
    }


async def test_a_temporary_table_between_two_runs_keeps_them_connected(graph):
    scratch = table("scratch", datasetType=TEMPORARY)
    await graph.send(event(["a"], [scratch]), event([scratch], ["b"], job="next"))
    assert await graph.edges() == ["a>scratch", "scratch>b"]


def renamed(name, old):
    previous = {"namespace": WAREHOUSE, "name": f"dw.public.{old}"}
    return table(name, schema=schema("v", "w"), lifecycleStateChange=lifecycle("RENAME", previousIdentifier=previous))


async def test_a_rename_carries_every_column(graph):
    await graph.send(event([], [renamed("b", "a")]))
    (edge,) = await graph.export("edge")
    assert [(each["source"], each["target"]) for each in edge["columns"]] == [("v", "v"), ("w", "w")]


async def test_a_run_passes_through_a_table_that_it_makes_and_renames(graph):
    await graph.send(event(["a"], [mapped(table("draft"), {"v": [column(table("a"), "x")]}), renamed("b", "draft")]))
    assert await graph.names() == [fqn(name) for name in "ab"]
    (edge,) = await graph.export("edge")
    assert [(each["source"], each["target"]) for each in edge["columns"]] == [("x", "v")]


async def test_a_table_that_is_set_aside_and_written_anew_lasts(graph):
    await graph.send(event(["a"], [renamed("archive", "b"), mapped(table("b"), {"v": [column(table("a"), "x")]})]))
    assert await graph.edges() == ["a>b", "b>archive"]


async def test_a_dashboard_is_fed_by_its_own_tables_alone(graph):
    shown = {"exposures": [{"name": "board", "unique_id": "exposure.shop.board"}, None, {"url": "nameless"}]}
    await graph.send(
        event(["raw"], [table("a", dbt_exposures=shown)], job_facets=DBT_MODEL),
        event([table("source", dbt_exposures=shown)], ["b"], job="other", job_facets=DBT_MODEL),
    )
    assert [each["fqn"] for each in await graph.export("asset") if each["kind"] == "dashboard"] == ["jobs.shop.board"]
    feeding = {each["source"] for each in await graph.export("edge") if each["target"] == "jobs.shop.board"}
    assert feeding == {fqn("a"), fqn("source")}
