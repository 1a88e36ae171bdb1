import uuid
from unittest.mock import ANY
from urllib.parse import urlsplit

import pymysql
import pytest

from lineway.base.errors import LinewayError
from lineway.integrations.catalog.crawler import Database
from lineway.integrations.catalog.tables import Column, Table, View
from lineway.local.ports import free_port
from tests.producers.employee_job import HrDatabase
from tests.support.servers import fetch


def crawl(url, schemas=(), password=None):
    return Database(url, password).tables("wh", schemas, lambda schema: None)


@pytest.fixture
def shop(database_url):
    for statement in (
        'CREATE SCHEMA "Sales.EU"',
        'CREATE TABLE "Sales.EU"."Orders" (id bigint, total numeric(10,2), spot point)',
        """COMMENT ON TABLE "Sales.EU"."Orders" IS 'Placed orders'""",
        """COMMENT ON COLUMN "Sales.EU"."Orders".total IS 'With tax'""",
        'CREATE VIEW ids AS SELECT id FROM "Sales.EU"."Orders"',
    ):
        fetch(database_url, statement)
    return urlsplit(database_url)


def test_postgres_tables_and_views(shop):
    database = shop.path[1:]
    columns = [Column("id", "BIGINT"), Column("total", "NUMERIC(10, 2)", "With tax"), Column("spot")]
    definition = View(ANY, "postgresql")
    view = Table(f"wh.{database}.public.ids", [Column("id", "BIGINT")], view=definition)
    orders = Table(f'wh.{database}."Sales.EU".Orders', columns, description="Placed orders")
    assert crawl(shop.geturl()) == [orders, view]
    assert crawl(shop.geturl(), ["public"]) == [view]
    assert Database(shop.geturl()).namespace == f"postgres://{shop.hostname}:{shop.port}"
    with pytest.raises(LinewayError, match="has no schema 'sales'"):
        crawl(shop.geturl(), ["sales"])


def test_ways_to_give_a_password(shop):
    user, address = f"u{uuid.uuid4().hex}", f"{shop.hostname}:{shop.port}{shop.path}"
    fetch(shop.geturl(), f"CREATE ROLE {user} LOGIN PASSWORD 'p@s/s'")
    for url in (
        f"postgres://{user}:p@s/s@{address}",
        f"jdbc:postgresql://{address}?user={user}&password=p@s/s&sslmode=disable",
        f"postgres://{user}:p@s/s@{address}?connect_timeout=9&channel_binding=prefer&options=-c%20jit%3Doff",
    ):
        assert Database(url).namespace == f"postgres://{shop.hostname}:{shop.port}"
        assert len(crawl(url)) == 2
    assert len(crawl(f"postgresql://{user}@{address}", password="p@s/s")) == 2


def test_errors_never_show_the_password(shop):
    for url, message in (
        (f"postgresql://nobody:wombat@{shop.hostname}:{shop.port}/x", "password authentication failed"),
        (f"mysql://nobody:wombat@127.0.0.1:{free_port()}/x", "Cannot read mysql://127.0.0.1"),
        ("nosuch://nobody:wombat@127.0.0.1/x", "Install a SQLAlchemy driver for nosuch"),
        ("postgresql://nobody:wombat/x", "not a database URL"),
        ("nobody:wombat", "not a database URL"),
    ):
        with pytest.raises(LinewayError, match=message) as refusal:
            crawl(url)
        assert "wombat" not in str(refusal.value)


@pytest.mark.slow
def test_mysql_databases_are_schemas(tmp_path):
    with HrDatabase(tmp_path / "mysql") as server:
        with pymysql.connect(host="127.0.0.1", port=server.port, user="root", password=server.password) as connection:
            connection.query("CREATE DATABASE shop")
            connection.query("CREATE TABLE shop.orders (code varchar(8) COMMENT 'Printed') COMMENT 'Placed orders'")
            connection.query("CREATE VIEW shop.codes AS SELECT code FROM shop.orders")
            connection.query("CREATE USER reader IDENTIFIED BY 'reads'")
            connection.query("GRANT SELECT ON shop.* TO reader")
        url = f"mysql://root:{server.password}@127.0.0.1:{server.port}"
        columns = [Column("code", "varchar(8)", "Printed")]
        assert crawl(f"mysql://reader:reads@127.0.0.1:{server.port}/shop") == [
            Table("wh.default.shop.codes", columns),
            Table("wh.default.shop.orders", columns, description="Placed orders"),
        ]
        assert "`shop`.`orders`" in crawl(f"{url}/shop")[0].view.sql
        assert {table.fqn.split(".")[2] for table in crawl(url)} == {"hr", "shop"}
