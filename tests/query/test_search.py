import pytest

from tests.support.events import dataset, event, fqn, schema, table
from tests.support.reading import Reader, short

HOSTILE = ["<img onerror=alert(1)>", "=cmd()", 'a"b.c', "a/b?c#d", "100%_\\", "naïve 名前"]


@pytest.fixture(scope="module", autouse=True)
def graph(api):
    other = dataset("mysql://shop:3306", "store.orders", schema=schema("Order_Id", "total"))
    api.send(
        event(["orders_archive", "old_orders", other], [table("orders", schema=schema("order_id"))], job="load_orders"),
        event([dataset("s3://lake", "/raw/clicks")], [dataset("kafka://broker:9092", "web.clicks")], job="stream"),
        event([table("shrunk", schema=schema("kept", "gone_now"))], job="shrink", hour=1),
        event([table("shrunk", schema=schema("kept"))], job="shrink", hour=2),
    )


def found(api, route="/search", **params):
    return [
        short(hit["fqn"]) + (f":{hit['column']}" if hit["column"] else "") for hit in api.get(route, **params)["hits"]
    ]


SHOP = "mysql://shop:3306.default.store.orders"


def test_whole_names_come_first_then_those_that_start_so(api):
    assert found(api, q="ORDERS", type="asset") == [SHOP, "orders", "orders_archive", "old_orders"]
    assert found(api, q="load_ord") == ["openlineage.jobs-load_orders"]
    assert found(api, q="shop orders", type="asset") == found(api, q=SHOP, type="asset") == [SHOP]
    assert found(api, q=" ") == found(api, q="%") == found(api, q="or_ers") == found(api, q='"') == []


def test_columns_are_found_as_today_s_schema_spells_them(api):
    assert sorted(found(api, q="order_id")) == [f"{SHOP}:Order_Id", "orders:order_id"]
    assert found(api, q="store.orders.tot") == found(api, q="orders total") == [f"{SHOP}:total"]
    assert found(api, q="gone_now") == []


@pytest.mark.parametrize(
    ("ending", "names"),
    [
        ("orders", [SHOP, "orders"]),
        ("PUBLIC.orders", ["orders"]),
        ("rders", []),
        ("old_orders.unheard_of", []),
        ("orders.total", [f"{SHOP}:total"]),
        ("TOTAL", [f"{SHOP}:total"]),
        ("mysql://db.example.com:3306.default.shop.riders", ['"mysql://db.example.com:3306".default.shop.riders']),
        ("raw/clicks", ["s3://lake/raw/clicks"]),
        ("lake/raw/clicks", ["s3://lake/raw/clicks"]),
        ("web.clicks", ['kafka://broker:9092."web.clicks"']),
        ("load_orders", ["openlineage.jobs-load_orders"]),
        ("", []),
    ],
)
def test_endings(api, ending, names):
    api.send(event([dataset("mysql://db.example.com", "shop.riders")], job="pasted"))
    assert found(api, "/names", ending=ending) == names


def test_an_ending_may_be_long_or_come_from_an_alias(lineway):
    api, long = Reader(lineway), "x" * 70
    lineway.configure(tableAliases={fqn("before"): fqn("after")})
    api.send(event(["before", f"a{long}", f"b{long}", long, "here_after"]))
    for name in ("after", f"a{long}", long):
        assert found(api, "/names", ending=name) == found(api, "/names", ending=f"public.{name}") == [name]


def test_a_large_catalog_is_searched_by_index_and_paged_without_gaps(lineway):
    api = Reader(lineway)
    tables = [
        {"fqn": f"lake.db.sales.t{n}_{'x' * 150}", "columns": [{"name": f"c{n}_{'y' * 150}"}]} for n in range(1400)
    ]
    lineway.register(*tables)
    for n in (3, 700, 1399):
        assert found(api, q=f"t{n}_xx") == found(api, q=f"lake t{n}_x") == [tables[n]["fqn"]]
        assert found(api, q=f"c{n}_yy") == [f"{tables[n]['fqn']}:{tables[n]['columns'][0]['name']}"]
    api.send(event([dataset("s3://cold-store", "a/b")], [dataset("mysql://ledger-host:3306", "books.entries")]))
    assert found(api, q="cold-st") == found(api, q="s3://cold-store") == ["s3://cold-store/a/b"]
    assert found(api, q="LEDGER") == ["mysql://ledger-host:3306.default.books.entries"]
    assert len({hit["fqn"] for hit in api.every("/search", "hits", q="lake", type="asset", limit=700)}) == 1400
    hits = api.every("/search", "hits", q="7_x", limit=45)
    assert sorted(hit["fqn"] for hit in hits) == sorted(each["fqn"] for each in tables[7::10])


@pytest.mark.parametrize("name", HOSTILE)
def test_any_name_stays_text_and_stays_reachable(api, name):
    quoted = '"' + name.replace('"', '""') + '"'
    target = table(quoted, schema=schema(name))
    api.send(event(["origin"], [target], job=name, run=name, namespace=name))
    hits = {hit["type"]: hit for hit in api.get("/search", q=name)["hits"]}
    asset, pipeline = hits["asset"]["fqn"], hits["pipeline"]["fqn"]
    assert hits["column"]["column"] == name
    assert api.get("/asset", fqn=asset)["addresses"][0]["namespace"] == target["namespace"]
    assert [hit["fqn"] for hit in api.get("/names", ending=name)["hits"]] == [asset]
    assert api.get("/graph", asset=asset, column=name)["nodes"][0]["columns"] == [name]
    assert api.get("/graph", pipeline=pipeline)["edges"][0]["target"] == asset
    assert api.get("/edge", source=fqn("origin"), target=asset)["edges"][0]["run"]["runId"] == name
    assert api.get("/run", namespace=name, runId=name)["pipeline"] == pipeline
    assert api.get("/pipelines", q=name.replace('"', '""'))["pipelines"][0]["name"] == name


def test_a_search_that_is_too_short_to_reach_every_name_says_so(api):
    assert not api.get("/search", q="t0")["tooShort"]
    api.send(event([f"t0_{number}_{'long' * 100}" for number in range(700)], job="many"))
    assert api.get("/search", q="t0")["tooShort"]
    assert not api.get("/search", q="t0_")["tooShort"]
