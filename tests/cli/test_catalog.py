from urllib.parse import urlsplit

from lineway.cli import catalog
from tests.cli.commands import run
from tests.support.events import dataset, event
from tests.support.servers import fetch, fresh_database


def test_import_completes_names_and_remove_undoes_it(lineway, monkeypatch):
    monkeypatch.setattr(catalog, "BATCH_TABLES", 2)
    lineway.configure(namespaceToServiceMapping={"hive://metastore": "lake"})
    lineway.send(event([dataset("hive://metastore", "sales.orders")], [dataset("s3://lake", "report")]))
    before = lineway.edges()
    rows = "schema;table;location\nsales;Orders;\nsales;unused;\nsales;report;s3://lake/report\n"
    command = ["catalog", "import", "-", "--service", "lake", "--database", "prod"]

    assert "lake.prod.sales.report () at s3://lake/report" in run(lineway, *command, "--dry-run", stdin=rows)
    assert lineway.edges() == before
    assert "Registered 3 tables" in run(lineway, *command, stdin=rows)
    assert lineway.edges() == [("lake.prod.sales.Orders", "lake.prod.sales.report")]

    assert run(lineway, "catalog", "remove", "lake.prod.sales.Orders", "lake.prod.sales.report") == "Removed 2 tables\n"
    assert lineway.edges() == before
    assert "Not in the catalog: 1" in run(lineway, "catalog", "remove", "lake.prod.sales.report", status=1)


def test_topics_and_paths_can_be_added(lineway):
    lineway.configure(autoCreateEntities=False, namespaceToServiceMapping={"kafka://broker": "bus"})
    lineway.send(event([dataset("kafka://broker", "clicks")], [dataset("s3://lake", "clicks")]))
    assert lineway.edges() == []
    run(lineway, "catalog", "add", "--kind", "topic", "bus.clicks")
    run(lineway, "catalog", "add", "--kind", "path", "s3://lake/clicks")
    assert lineway.edges() == [("bus.clicks", "s3://lake/clicks")]


def test_crawled_tables_resolve_with_no_mapping_and_no_password_is_kept(lineway, postgres, migrated_url):
    with fresh_database(postgres.url) as url:
        fetch(url, "CREATE SCHEMA sales CREATE TABLE orders (id int) CREATE TABLE totals (n int)")
        address = urlsplit(url)
        name, namespace = address.path[1:], f"postgres://{address.hostname}:{address.port}"
        lineway.send(event([dataset(namespace, f"{name}.orders")], [dataset("postgres://alias", f"{name}.totals")]))
        output = run(lineway, "catalog", "crawl", url, "--service", "shop", "--namespace", "postgres://alias")
        output += run(lineway, "catalog", "crawl", url)
        assert lineway.edges() == [(f"shop.{name}.sales.orders", f"shop.{name}.sales.totals")]
        assert "belongs to shop" in run(lineway, "catalog", "crawl", url, "--service", "other", status=1)

    assert namespace in run(lineway, "catalog", "services")
    dump = "SELECT database_to_xml(true, false, '')::text"
    assert address.password not in output + fetch(migrated_url, dump)[0][0]
    run(lineway, "catalog", "services", "--forget", "shop")
    assert lineway.edges()[0][0].startswith(f'"{namespace}".')
