import msgspec
import pytest

from lineway.integrations.openmetadata.services import Service, namespaces_of
from lineway.rules.naming.addresses import Address, address_of, is_complete, leaf_of
from lineway.rules.naming.identities import Namer
from lineway.rules.naming.settings import NamingRules
from tests.rules.naming.test_names import identify

CLUSTER = "redshift://dwh.eu-west-1:5439"
ENDPOINT = "redshift://dwh.c9xq2.eu-west-1.redshift.amazonaws.com:5439"
ATHENA = "awsathena://athena.eu-west-1.amazonaws.com"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (ENDPOINT, CLUSTER, True),
        ("redshift://dwh.123456789012.eu-west-1.redshift-serverless.amazonaws.com", CLUSTER, True),
        (ENDPOINT.replace("eu-west-1", "eu-west-2"), CLUSTER, False),
        (ENDPOINT.replace(".com", ".com.example.org"), CLUSTER, False),
        ("snowflake://XY123.us-east-1", "snowflake://xy123.us-east-1.aws", True),
        ("snowflake://xy123.us-east-1.privatelink.snowflakecomputing.com:443", "snowflake://xy123.us-east-1", True),
        ("snowflake://xy123", "snowflake://xy123.us-west-1.aws", True),
        ("snowflake://xy123", "snowflake://xy123.us-east-1.aws", False),
        ("snowflake://org-one.us-east-1", "snowflake://org-one", True),
        ("snowflake://org.one", "snowflake://org.two", False),
        ("databricks://w.cloud.databricks.com:443", "databricks://w.cloud.databricks.com", True),
    ],
)
def test_spellings_of_one_server_fold(one, other, same):
    assert (identify(one, "d.s.t").key == identify(other, "d.s.t").key) == same


@pytest.mark.parametrize(
    ("namespace", "one", "other", "same"),
    [
        ("bigquery", "p.d.t$20260101", "p.d.t", True),
        ("bigquery", "p.d.t@1767225600000", "p.d.t$__NULL__", True),
        ("bigquery", "p.d.t_20260101", "p.d.t", False),
        ("oracle://h", "d.s.t$1", "d.s.t", False),
        ("trino://h", "d.s.t__dbt_tmp141228687646", "d.s.t", True),
        ("snowflake://o-a", "D.S.T__DBT_BACKUP", "d.s.t", True),
        ("trino://h", "d.s.t__dbt_tmp_notes", "d.s.t", False),
        ("trino://h", "d.s.t_tmp", "d.s.t", False),
        ("clickhouse://h", "eu.shop.t", "us.shop.t", False),
        ("mysql://h/app", "app.shop.t", "shop.t", True),
        ("s3://b", "x/orders_2026-01-01.csv.gz", "x/orders_2026-02-03.csv.gz", True),
        ("s3://b", "x/orders-20260101T060000Z.json", "x/orders-20260203T235959Z.json", True),
        ("s3://b", "x/2026-01-01.csv", "x/2026-01-02.csv", True),
        ("s3://b", "x/log_1767225600.txt", "x/log_1767225601.txt", True),
        ("s3://b", "x/t/_temporary/0/task_1", "x/t", True),
        ("s3://b", "x/orders_20260101", "x/orders_20260102", False),
        ("s3://b", "x/shop_12345678.csv", "x/shop_12345679.csv", False),
        ("s3://b", "x/shop_920260101.csv", "x/shop_920260102.csv", False),
        ("s3://b", "x/a_20260101.csv", "x/b_20260101.csv", False),
        ("s3://b", "v20260101/a.csv", "v20260102/a.csv", False),
    ],
)
def test_names_of_one_dataset_fold(namespace, one, other, same):
    assert (identify(namespace, one).key == identify(namespace, other).key) == same


@pytest.mark.parametrize(
    ("stored", "fqn"),
    [
        (Address(1, "table", "bigquery", "p.d.t$2026", "", False, leaf_of("t$2026")), "bigquery.p.d.t"),
        (Address(1, "path", "s3://b", "/a_20260101.csv", "", False, 0), "s3://b/a_*.csv"),
    ],
)
def test_an_address_that_was_stored_unfolded_is_folded(stored, fqn):
    assert Namer(NamingRules()).identify(stored).fqn == fqn


@pytest.mark.parametrize("given", [CLUSTER, ENDPOINT])
@pytest.mark.parametrize("sent", [CLUSTER, ENDPOINT])
def test_settings_made_on_either_spelling_apply_to_both(given, sent):
    assert identify(sent, "d.s.t", namespace_to_service_mapping={given: "dwh"}).fqn == "dwh.d.s.t"
    assert identify(sent, "d.s.t", services={given: ["dwh"]}).fqn == "dwh.d.s.t"
    assert identify(sent, "d.s.t", table_aliases={f'"{given}".d': "dwh.e"}).fqn == "dwh.e.s.t"


def test_mapping_an_endpoint_parts_it_from_its_namesake_in_another_account():
    mapping = {ENDPOINT: "dwh"}
    assert identify(ENDPOINT.replace("c9xq2", "zzz"), "d.s.t", namespace_to_service_mapping=mapping).service == CLUSTER


def test_a_build_name_finds_its_model_in_the_catalog_unless_it_has_an_alias():
    options = {"catalog": ["dwh.d.s.T"], "services": {CLUSTER: ["dwh"]}}
    assert identify(CLUSTER, "d.s.t__dbt_tmp", **options).fqn == "dwh.d.s.T"
    aliases = {"dwh.d.s.t__dbt_tmp": "dwh.d.s.other"}
    assert identify(CLUSTER, "d.s.t__dbt_tmp", table_aliases=aliases, **options).fqn == "dwh.d.s.other"


@pytest.mark.parametrize(
    ("kind", "config", "database", "namespace", "name", "matches"),
    [
        ("Athena", {"awsConfig": {"awsRegion": "eu-west-1"}}, "default", ATHENA, "AwsDataCatalog.s.t", True),
        ("Athena", {"awsConfig": {"awsRegion": "eu-west-1"}}, "default", ATHENA, "federated.s.t", False),
        ("Oracle", {"hostPort": "h:1521"}, "default", "oracle://h", "ORCL.S.T", True),
        ("Oracle", {"hostPort": "h:1521"}, "other", "oracle://h", "ORCL.S.T", False),
        ("Snowflake", {"account": "XY123.us-east-1"}, "D", "snowflake://xy123.us-east-1.aws", "d.s.t", True),
        ("Databricks", {"hostPort": "w.example.com:443"}, "main", "databricks://w.example.com", "main.s.t", True),
        ("Databricks", {"hostPort": "w:443"}, "default", "databricks://w", "hive_metastore.s.t", True),
        ("UnityCatalog", {"hostPort": "w:443"}, "main", "databricks://w", "main.s.t", True),
        ("UnityCatalog", {"hostPort": "w:443"}, "default", "databricks://w", "main.s.t", False),
        ("Postgres", {"hostPort": "h:5432"}, "default", "postgres://h", "d.s.t", False),
    ],
)
def test_events_find_the_tables_of_an_openmetadata_service(kind, config, database, namespace, name, matches):
    listed = {"name": "om", "fullyQualifiedName": "om", "serviceType": kind, "connection": {"config": config}}
    services = {each: ["om"] for each in namespaces_of(msgspec.convert(listed, Service), [])}
    found = identify(namespace, name, [f"om.{database}.s.t"], services=services)
    assert (found.service, found.entry is not None) == ("om", matches)


@pytest.mark.parametrize(
    ("namespace", "complete", "short"),
    [
        ("snowflake://o-a", "d.s.t", "s.t"),
        ("bigquery", "p.d.t", "device.web"),
        ("mysql://h", "d.t", "t"),
        ("hive://h", "d.t", "t"),
        ("elsewhere", "a/b", "t"),
    ],
)
def test_each_platform_needs_its_own_number_of_parts(namespace, complete, short):
    assert is_complete(address_of(namespace, complete))
    assert not is_complete(address_of(namespace, short))
