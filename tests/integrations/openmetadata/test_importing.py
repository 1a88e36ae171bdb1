import os
import subprocess
import sys

import msgspec
import pytest

from lineway.integrations.openmetadata import client
from lineway.integrations.openmetadata.services import Service, namespaces_of
from lineway.local.postgres import programs
from tests.cli.commands import run
from tests.integrations.openmetadata.beside import add_warehouse, name
from tests.integrations.openmetadata.stand_in import PASSWORD, Refusal
from tests.support.events import dataset, event
from tests.support.running import eventually


def assets(lineway):
    return {asset["fqn"] for asset in lineway.export("asset")}


def settings(lineway):
    return lineway.get("/system/settings/openLineageSettings")["config_value"]


def test_every_kind_arrives_page_by_page_and_events_find_it_with_no_mapping(beside, catalog, lineway, monkeypatch):
    monkeypatch.setattr(client, "PAGE_SIZE", 2)
    add_warehouse(catalog, "a", "b", "Orders")
    catalog.add_table(name("lake"), "id", ("address", ["city"]), locationPath="s3a://lake/tables/lake")
    catalog.add_table(name("staged"), "id", locationPath="@stage")
    catalog.add_table("warehouse.too.short", "id")
    catalog.add_service("bus", "Kafka", bootstrapServers="PLAINTEXT://k1:9092, k2:9092")
    catalog.add_topic('bus."shop.clicks"', "url")
    catalog.add_container("store.raw.exports", "s3://raw/exports", "id")
    catalog.add_container("store.raw.exports.day", "s3://raw/exports/day=2026-03-01")
    catalog.add_service("custom", "CustomDatabase")

    output = beside.import_catalog()

    assert "Registered 2 services, 5 tables, 1 topic, 1 container" in output
    assert "Left out warehouse.too.short" in output
    assert "custom shows no address" in output
    sources = [
        dataset("kafka://k2", "shop.clicks"),
        dataset("s3://lake", "tables/lake"),
        dataset("s3://raw", "exports"),
    ]
    lineway.send(event(sources, ["orders"]))
    assert lineway.edges() == [
        (each, name("Orders")) for each in ('bus."shop.clicks"', "s3://raw/exports", name("lake"))
    ]
    assert "address.city" in lineway.http.get("/api/v1/asset", params={"fqn": name("lake")}).text


def test_no_password_or_token_is_stored_or_printed(beside, catalog):
    add_warehouse(catalog, "a")
    catalog.add_service("pasted", "Mysql", hostPort=f"jdbc:mysql://root:{PASSWORD}@db9/shop?password={PASSWORD}")
    catalog.add_service("bus", "Kafka", bootstrapServers="k1:9092")
    catalog.settings["namespaceToServiceMapping"] = {f"mysql://root:{PASSWORD}@db8": "pasted"}
    output = beside.import_catalog() + beside.publish()
    dump = subprocess.check_output([programs() / "pg_dump", beside.lineway.config.dsn], text=True)
    assert "mysql://db9:3306" in dump
    for secret in (PASSWORD, catalog.token):
        assert secret not in output + dump
        assert secret.encode().hex() not in dump


def test_settings_are_added_to_and_never_undone(beside, catalog, lineway):
    lineway.configure(
        pathRules=["s3://out/*"],
        tableAliases={"old": "new"},
        defaultPipelineService="ours",
        namespaceToServiceMapping={"mysql://db1:3306": "mine", "mysql://db2:3306": "extra"},
    )
    lineway.call(
        "PUT", "/catalog/services", {"services": [{"name": "warehouse", "namespaces": ["postgres://replica"]}]}
    )
    before = settings(lineway)
    add_warehouse(catalog)
    catalog.settings = {
        "enabled": False,
        "autoCreateEntities": False,
        "eventTypeFilter": ["COMPLETE"],
        "defaultPipelineService": "theirs",
        "namespaceToServiceMapping": {"mysql://DB1": "other", "mysql://db3": "third", "": "nothing"},
    }
    assert "Dry run" in beside.import_catalog("--dry-run")
    beside.import_catalog("--no-settings")
    assert settings(lineway) == before

    output = beside.import_catalog()

    mapping = before["namespaceToServiceMapping"] | {"mysql://db3:3306": "third"}
    assert settings(lineway) == before | {"autoCreateEntities": False, "namespaceToServiceMapping": mapping}
    assert "Kept mysql://db1:3306 mapped to mine; OpenMetadata has other" in output
    assert "Kept defaultPipelineService as ours" in output
    (service,) = lineway.get("/catalog/services")["services"]
    assert service["namespaces"] == ["postgres://replica:5432", "postgres://warehouse:5432"]


def test_an_outage_and_forbidden_settings_do_not_stop_it_and_deleted_tables_leave(beside, catalog, lineway):
    add_warehouse(catalog, "a", "b")
    outages = iter([503, 502])

    def obstruct(method, path):
        if path.endswith("Settings"):
            raise Refusal(403, "Not an admin")
        if path.endswith("/tables") and (status := next(outages, None)):
            raise Refusal(status, None)

    catalog.before = obstruct
    assert "Left out the settings. OpenMetadata answered 403" in beside.import_catalog()
    assert assets(lineway) == {name("a"), name("b")}
    catalog.entities["table"][name("b")]["deleted"] = True
    beside.import_catalog()
    assert assets(lineway) == {name("a")}


def test_on_a_schedule_it_outlasts_a_failed_import(beside, catalog, lineway):
    add_warehouse(catalog, "a")
    failures = iter([True])

    def fail_once(method, path):
        if path.endswith("/tables") and next(failures, False):
            raise Refusal(500, "Out of memory")

    catalog.before = fail_once
    command = [sys.executable, "-m", "lineway.cli", "catalog", "import", "--openmetadata", catalog.url, "--every", "1"]
    with subprocess.Popen(command, env=os.environ | beside.env, stderr=subprocess.PIPE, text=True) as process:
        try:
            eventually(lambda: name("a") in assets(lineway))
        finally:
            process.terminate()
        assert "Out of memory. The next import is in 1 s." in process.stderr.read()


def test_mistakes_are_named(beside, catalog):
    assert "either a FILE or --openmetadata" in run(beside, "catalog", "import", status=2)
    with_password = catalog.url.replace("//", f"//me:{PASSWORD}@")
    output = run(beside, "catalog", "import", "--openmetadata", with_password, status=1)
    assert "with no password" in output
    assert PASSWORD not in output
    beside.env["LINEWAY_OPENMETADATA_TOKEN"] = ""
    assert "Set LINEWAY_OPENMETADATA_TOKEN" in beside.import_catalog(status=1)


@pytest.mark.parametrize(
    ("service_type", "config", "expected"),
    [
        ("MariaDB", {"hostPort": "DB1"}, ["mysql://db1:3306"]),
        ("Timescale", {"hostPort": "[fd00::1]:6432"}, ["postgres://[fd00::1]:6432"]),
        ("AzureSQL", {"hostPort": "sql.example.com,1444"}, ["mssql://sql.example.com:1444"]),
        ("Hive", {"hostPort": "h:10000"}, ["hive2://h:10000", "hive://h:10000"]),
        ("Snowflake", {"account": "Acme-EU"}, ["snowflake://acme-eu"]),
        ("BigQuery", {"hostPort": "bigquery.googleapis.com"}, ["bigquery"]),
        ("Athena", {"awsConfig": {"awsRegion": "eu-west-1"}}, ["awsathena://athena.eu-west-1.amazonaws.com"]),
        ("Glue", {"awsConfig": {"awsRegion": "eu-west-1"}}, ["arn:aws:glue:eu-west-1:123456789012"]),
        ("Kafka", {"bootstrapServers": "b,a:9093"}, ["kafka://a:9093", "kafka://a:9093,b:9092", "kafka://b:9092"]),
        (
            "Redshift",
            {"hostPort": "dw.c1.us-east-2.redshift.amazonaws.com:5439"},
            ["redshift://dw.c1.us-east-2.redshift.amazonaws.com:5439", "redshift://dw.us-east-2:5439"],
        ),
        ("Mysql", {"hostPort": "me:a/b,c?d@db1:3307"}, ["mysql://db1:3307"]),
        ("Mysql", {"hostPort": "db1/shop?password=hunter@two"}, []),
        ("Mysql", {}, []),
    ],
)
def test_addresses_of_services(service_type, config, expected):
    fields = {"name": "s", "fullyQualifiedName": "s", "serviceType": service_type, "connection": {"config": config}}
    assert namespaces_of(msgspec.convert(fields, Service), ["123456789012", "sales"]) == expected
