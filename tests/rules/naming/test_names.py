import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from lineway.rules.naming import fqn
from lineway.rules.naming.addresses import address_of, catalog_address
from lineway.rules.naming.identities import Namer
from lineway.rules.naming.namespaces import parse_namespace
from lineway.rules.naming.pipelines import RunRef, pipeline_candidate
from lineway.rules.naming.settings import LineageSettings, NamingRules
from lineway.rules.producers.notebooks import databricks_name

GLUE = "arn:aws:glue:us-east-2:123456789012"


def identify(namespace, name, catalog=(), job_namespace="jobs", services=None, **options):
    namer = Namer(NamingRules(settings=LineageSettings(**options), catalog_services=services or {}))
    namer.learn(catalog_address("table", *table.split(".", 1)) for table in catalog)
    return namer.identify(address_of(namespace, name, job_namespace))


@pytest.mark.parametrize(
    ("namespace", "name", "expected"),
    [
        (
            "awsathena://athena.eu-west-1.amazonaws.com",
            "cat.db.t",
            '"awsathena://athena.eu-west-1.amazonaws.com".cat.db.t',
        ),
        (GLUE, "table/`db-1`/t", f"{GLUE}.123456789012.db-1.t"),
        (GLUE, "db.t", f"{GLUE}.123456789012.db.t"),
        ("azurecosmos://host/dbs/Shop", "colls/Carts", "azurecosmos://host/dbs/Shop.default.default.Carts"),
        ("azurekusto://c.kusto.windows.net", "db/t", '"azurekusto://c.kusto.windows.net".default.db.t'),
        ("sqlserver://H", "[d].[dbo].[a.b]", 'mssql://h:1433.d.dbo."a.b"'),
        ("jdbc:sqlserver://h\\inst;databaseName=d;PWD=***", "dbo.t", "mssql://h:1433/inst.d.dbo.t"),
        ("fabric-warehouse://end", "d.s.t", "fabric-warehouse://end:1433.d.s.t"),
        ("bigquery", "`p.d.T`", "bigquery.p.d.T"),
        ("bigquery", "example.com:p.d.t", 'bigquery."example.com:p".d.t'),
        ("cassandra://h", "ks.t", "cassandra://h:9042.default.ks.t"),
        ("milvus://h", "db.c", "milvus://h:19530.default.db.c"),
        ("mysql://h", "db.db.t", "mysql://h:3306.default.db.t"),
        ("mysql://h", "connected.other.t", "mysql://h:3306.connected.other.t"),
        ("jdbc:mariadb://user:***@my_host/db?ssl=1", "`t`", "mysql://my_host:3306.default.db.t"),
        ("crate://h", "d.s.t", "crate://h:5432.d.s.t"),
        ("db2://h", "d.s.t", "db2://h:6789.d.s.t"),
        ("hive://h", "db.t", "hive://h:9083.default.db.t"),
        ("hive://h", "t", "hive://h:9083.default.default.t"),
        ("oceanbase://h", "db.t", "oceanbase://h:2881.default.db.t"),
        ("oracle://h", "sales.example.com.hr.t", 'oracle://h:1521."sales.example.com".hr.t'),
        ("jdbc:oracle:thin:scott/***@h:1522:sid", "hr.t", "oracle://h:1522.sid.hr.t"),
        ("postgresql://h", "db.t", "postgres://h:5432.db.public.t"),
        ("postgres://b,a:5433/db", "t", "postgres://a:5433,b:5432.db.public.t"),
        ("postgres://[::1]", 'd."s"."a""b"', 'postgres://[::1]:5432.d.s."a""b"'),
        ("teradata://h", "db.t", "teradata://h:1025.default.db.t"),
        ("redshift://c.eu-west-1", "d.s.t", '"redshift://c.eu-west-1:5439".d.s.t'),
        ("snowflake://ORG-ACC.snowflakecomputing.com", '"D"."S"."T"', "snowflake://org-acc.D.S.T"),
        ("spanner://project:instance", "d.s.t", "spanner://project:instance.d.s.t"),
        ("trino://h", "hive.s.t", "trino://h:443.hive.s.t"),
        ("unity-catalog", "c.s.t", "unity-catalog.c.s.t"),
        ("clickhouse://h", "db.t", "clickhouse://h:8123.default.db.t"),
        ("duckdb:///data/Shop.db", "d.s.t", '"duckdb:///data/Shop.db".d.s.t'),
        ("My Warehouse", "s.t", "My Warehouse.default.s.t"),
        ("kafka://Broker", "a.b", 'kafka://broker:9092."a.b"'),
        ("pubsub", "topic:p:id", "pubsub.topic:p:id"),
        ("s3n://Bucket", "//Key/", "s3://bucket/Key"),
        ("s3://b/prefix", "key.csv", "s3://b/prefix/key.csv"),
        ("s3://b", "s3a://b/key", "s3://b/key"),
        ("s3://b", "/", "s3://b"),
        ("gcs://b", "k", "gs://b/k"),
        ("abfs://c@a.dfs.core.windows.net", "/k", "abfss://c@a.dfs.core.windows.net/k"),
        ("wasb://c@a.blob.core.windows.net", "k", "wasbs://c@a.blob.core.windows.net/k"),
        ("dbfs", "/mnt/x", "dbfs:/mnt/x"),
        ("hdfs://nn:8020", "/x", "hdfs://nn:8020/x"),
        ("file", "/tmp/x", "file:/tmp/x"),
        ("file", "file:///tmp/x", "file:/tmp/x"),
        ("file://host", "x", "file://host/x"),
        ("mssharepoint://h:443/site", "doc.xlsx", "mssharepoint://h:443/site/doc.xlsx"),
        ("inmemory://", "frame", "inmemory:/frame"),
        ("s3://b", "t/year=2026/month=01/country=DE/part-0001.parquet", "s3://b/t/country=DE"),
        ("s3://b", "t/2026/01/31/x/ts=2026-01-31 10%3A00%3A00/20260131", "s3://b/t/x"),
        ("s3://b", "t/2026/v2/12345678/part-a/x", "s3://b/t/2026/v2/12345678/part-a/x"),
    ],
)
def test_each_platform_gets_its_name(namespace, name, expected):
    assert identify(namespace, name).fqn == expected


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (("postgres://h", "D.S.T"), ("postgres://h", "d.s.t"), True),
        (("bigquery", "p.d.T"), ("bigquery", "p.d.t"), False),
        (("kafka://h", "T"), ("kafka://h", "t"), False),
        (("s3://b", "K"), ("s3://b", "k"), False),
        (("hdfs://nn", "/k"), ("hdfs://nn:8020", "/k"), True),
        (("mysql://db1", "d.t"), ("mysql://db10", "d.t"), False),
    ],
)
def test_which_spellings_are_one_asset(one, other, same):
    assert (identify(*one).key == identify(*other).key) == same


@pytest.mark.parametrize(
    ("namespace", "service"),
    [
        ("mysql://db1:3306", "exact"),
        ("mysql://db10:3306", "any_mysql"),
        (GLUE, "ohio"),
        ("arn:aws:glue:us-east-22:1", "arn:aws:glue:us-east-22:1"),
        ("postgres://a.eu.prod", "europe"),
        ("postgres://a.us.prod", "prod"),
        ("postgres://a.us.prod:6000", "postgres://a.us.prod:6000"),
        ("trino://crawled", "from_catalog"),
    ],
)
def test_exact_key_then_prefix_then_glob_then_catalog(namespace, service):
    mapping = {
        "MYSQL://db1": "exact",
        "mysql://": "any_mysql",
        "mysql://db*": "glob",
        "arn:aws:glue:us-east-2": "ohio",
        "postgresql://*.prod": "prod",
        "postgresql://*.eu.prod": "europe",
    }
    recorded = {"trino://crawled:443": ["from_catalog"], "mysql://db1:3306": ["loses"]}
    assert identify(namespace, "d.t", services=recorded, namespace_to_service_mapping=mapping).service == service


def test_services_with_an_equal_claim_are_a_tie():
    by_glob = identify("mysql://ab", "d.t", namespace_to_service_mapping={"mysql://a*:3306": "x", "mysql://*b": "y"})
    by_catalog = identify("mysql://ab", "d.t", services={"mysql://ab:3306": ["x", "y"]})
    assert (by_glob.service, by_glob.tied) == (by_catalog.service, by_catalog.tied) == ("mysql://ab:3306", ("x", "y"))


def test_hostless_addresses_merge_until_a_mapping_tells_them_apart():
    mapping = {"mysql://localhost#a": "a_db", "file#a": "a_disk"}
    for dataset, mapped in ((("mysql://localhost", "d.t"), "a_db.default.d.t"), (("file", "/x"), "file://a_disk/x")):
        assert identify(*dataset, job_namespace="a").key == identify(*dataset, job_namespace="b").key
        a, b = (identify(*dataset, job_namespace=each, namespace_to_service_mapping=mapping) for each in "ab")
        assert (a.fqn, b.key) == (mapped, identify(*dataset).key)


def test_buckets_stay_apart_in_one_service_and_a_uri_moves_one():
    mapping = {"s3://*": "aws", "hdfs://standby": "hdfs://active"}
    a, b, moved = (
        identify(each, "k", namespace_to_service_mapping=mapping) for each in ("s3://a", "s3://b", "hdfs://standby")
    )
    assert (a.fqn, b.fqn, a.service, moved.fqn) == ("s3://a/k", "s3://b/k", "aws", "hdfs://active/k")


@pytest.mark.parametrize(
    ("namespace", "name", "catalog", "expected", "tied"),
    [
        ("hive://h", "SALES.orders", ["s.main.Sales.Orders"], "s.main.Sales.Orders", 0),
        ("hive://h", "orders", ["s.main.sales.orders"], "s.main.sales.orders", 0),
        ("hive://h", "sales.orders", ["s.main.presales.orders", "t.main.sales.orders"], "s.default.sales.orders", 0),
        ("hive://h", "sales.orders", ["s.a.sales.orders", "s.b.sales.orders"], "s.default.sales.orders", 2),
        ("postgres://h", "db.t", ["s.db.app.t", "s.other.db.t"], "s.db.app.t", 0),
        ("postgres://h", "db.t", ["s.db.app.t", "s.db.public.t"], "s.db.public.t", 0),
        ("postgres://h", "db.x.Tab", ["s.db.x.Tab", "s.db.x.tab"], "s.db.x.Tab", 0),
        ("postgres://h", "db.x.TAB", ["s.db.x.Tab", "s.db.x.tab"], "s.db.x.TAB", 2),
        ("bigquery", "p.d.T", ["s.p.d.t"], "s.p.d.T", 0),
    ],
)
def test_only_a_unique_catalog_match_in_the_service_counts(namespace, name, catalog, expected, tied):
    identity = identify(namespace, name, catalog, namespace_to_service_mapping={namespace: "s"})
    assert (identity.fqn, len(identity.tied)) == (expected, tied)


def test_path_rules_match_by_segment():
    rules = {"path_rules": ["/out/*", "s3a://b/run_*/result"]}
    assert identify("file", "/out/1729/_SUCCESS", **rules).fqn == "file:/out"
    assert identify("file", "/outer/1", **rules).fqn == "file:/outer/1"
    assert identify("s3://b", "run_7/result", **rules).fqn == "s3://b/run_*/result"
    assert identify("s3://b", "run_7/x/result", **rules).fqn == "s3://b/run_7/x/result"


def test_the_longest_alias_applies_and_finds_the_catalog():
    options = {
        "namespace_to_service_mapping": {"trino://q": "trino"},
        "table_aliases": {"trino.HIVE": "lake.default", "trino.hive.sales.old": "lake.default.sales.new"},
    }
    assert identify("trino://q", "hive.sales.t", **options).fqn == "lake.default.sales.t"
    assert (
        identify("trino://q", "hive.sales.old", ["lake.default.Sales.New"], **options).fqn == "lake.default.Sales.New"
    )


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"namespaceToServiceMapping": {"mysql://h": "a", "jdbc:mysql://H:3306/db": "b"}}, "both mean"),
        ({"tableAliases": {"a.b": "c"}}, "same number"),
        ({"tableAliases": {"a": "b", "b": "c"}}, "itself an alias"),
        ({"pathRules": ["s3://*/out"]}, "in its path"),
        ({"autoCreateEntity": False}, "Extra inputs"),
    ],
)
def test_unclear_settings_are_refused(bad, message):
    with pytest.raises(ValidationError, match=message):
        LineageSettings.model_validate(bad)


def test_a_mapping_key_may_name_any_job_namespace():
    stored = LineageSettings(namespace_to_service_mapping={"mysql://localhost#team@example.com#2": "s"})
    assert stored.namespace_to_service_mapping == {"mysql://localhost:3306#team@example.com#2": "s"}


def test_a_mapping_key_keeps_no_password():
    stored = LineageSettings(namespace_to_service_mapping={"jdbc:mysql://root:hun/t?e#r2@h/db?password=hunter2": "s"})
    assert stored.namespace_to_service_mapping == {"mysql://h:3306": "s"}


@pytest.mark.parametrize(
    ("job", "parent", "root", "environment", "expected"),
    [
        ("app.save", None, None, {}, "app.save"),
        ("app.save", ("app", "1"), None, {}, "app"),
        ("app.save", ("app", "1"), ("dag", "2"), {}, "dag"),
        ("s3_load.save", ("s3_load", "1"), ("S3 Load", "1"), {}, "s3_load"),
        ("my_dag.save", ("my_dag", "1"), ("myDag", "2"), {}, "myDag"),
        ("daily.save", ("nativespark_daily_jr_9", "1"), ("nativespark-daily-jr_9", "1"), {}, "daily"),
        ("host.save", ("databricks_shell", "1"), ("Databricks Shell", "1"), {"spark.databricks.job.id": 7}, "job_7"),
        ("host.save", ("databricks_shell", "1"), None, {"spark.databricks.notebook.path": "/Etl"}, "/Etl"),
        ("host.save", ("databricks_shell", "1"), ("dag", "2"), {"spark.databricks.job.id": 7}, "dag"),
    ],
)
def test_a_pipeline_is_named_after_the_root_job(job, parent, root, environment, expected):
    parent, root = (each and RunRef("ns", *each) for each in (parent, root))
    assert pipeline_candidate(RunRef("ns", job, "0"), parent, root, databricks_name(environment)).name == expected


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.text('ab."` '), min_size=1, max_size=4))
def test_an_fqn_gives_its_parts_back(parts):
    assert fqn.split(fqn.join(parts)) == parts


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.sampled_from(["postgresql", "sqlserver", "s3a", "abfs", "file", "other"]), st.text("aB1:/@,;?=.[]"))
def test_a_normalised_namespace_stays_as_it_is(scheme, rest):
    once = parse_namespace(f"{scheme}://{rest}").text
    assert parse_namespace(once).text == once
