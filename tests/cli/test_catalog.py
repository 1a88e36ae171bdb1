from urllib.parse import urlsplit

from lineway.cli import catalog
from lineway.rules.lineage.evidence import Profile, decode
from tests.cli.commands import run
from tests.support.events import dataset, event
from tests.support.servers import fetch, fresh_database

PROFILES = """
    SELECT body FROM observation JOIN address ON address.id = subject JOIN content ON content.id = profile
    WHERE registered
"""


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


def test_a_source_replaces_only_what_it_speaks_of(lineway, migrated_url):
    def load(text):
        run(lineway, "catalog", "import", "-", stdin=text)

    def stored():
        [(body,)] = fetch(migrated_url, PROFILES)
        profile = decode(body, Profile)
        return [column.name for column in profile.columns], profile.description, lineway.edges()[0][1]

    lineway.send(event(["a"], [dataset("s3://lake", "t")]))
    load("fqn,columns,description\ns.d.p.t,a; b,Totals")
    load("fqn,location\ns.d.p.t,s3://lake/t")
    run(lineway, "catalog", "add", "s.d.p.t")
    assert stored() == (["a", "b"], "Totals", "s.d.p.t")
    load("fqn,columns\ns.d.p.t,c")
    assert stored() == (["c"], "Totals", "s.d.p.t")
    load("fqn,location\ns.d.p.t,\ns.d.p.other,s3://lake/other")
    assert stored() == (["c"], "Totals", "s3://lake/t")


def test_importing_the_same_again_rewrites_nothing(lineway, migrated_url):
    versions = []
    for _ in range(2):
        run(lineway, "catalog", "import", "-", stdin="fqn,columns,location\ns.d.p.t,a,s3://lake/t\ns.d.p.u,,")
        versions.append(fetch(migrated_url, "SELECT subject, xmin::text FROM observation ORDER BY 1"))
    assert len(versions[0]) == 2
    assert versions[0] == versions[1]


def test_a_file_without_databases_is_refused_where_events_name_them(lineway):
    lineway.configure(namespaceToServiceMapping={"snowflake://acme": "dw", "mysql://db": "shop"})
    command, rows = ["catalog", "import", "-", "--service"], "schema,table\nsales,orders"
    assert "name one with --database" in run(lineway, *command, "dw", stdin=rows, status=1)
    assert "dw.prod.sales.orders" in run(lineway, *command, "dw", "--database", "prod", stdin=rows)
    assert "shop.default.sales.orders" in run(lineway, *command, "shop", stdin=rows)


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
    tables = fetch(migrated_url, "SELECT relid::regclass::text FROM pg_stat_user_tables")
    dump = str(fetch(migrated_url, " UNION ALL ".join(f"SELECT t::text FROM {name} t" for (name,) in tables)))
    assert namespace in dump
    assert address.password not in output + dump
    run(lineway, "catalog", "services", "--forget", "shop")
    assert lineway.edges()[0][0].startswith(f'"{namespace}".')
