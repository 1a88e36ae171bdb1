import pytest

from lineway.query import browse
from lineway.query.paging import write_cursor
from tests.support.events import WAREHOUSE, dataset, event, fqn, schema, table
from tests.support.running import eventually

ODD = ["a", "a b", "a-b", "a!", "100%_\\", "naïve 名前", "x" * 3000 + "1", "x" * 3000 + "2"]
OWNED = {"ownership": {"owners": [{"name": "team:money"}]}, "tags": {"tags": [{"key": "gold", "value": "true"}]}}


@pytest.fixture(scope="module", autouse=True)
def graph(api):
    files = [dataset("s3://lake", name) for name in ("/raw", "/raw/clicks", "/raw/v1.2/views", "/raw-old/clicks")]
    others = [dataset("kafka://broker.example.com:9092", "web.clicks"), dataset("file", "/tmp/out")]
    api.send(
        event([*files, *others], [table("orders", schema=schema("email"), **OWNED)]),
        event([dataset(WAREHOUSE, f"dw.odd.{name}") for name in ODD], job="odd"),
        event(["orders"], ["totals", "sums"], "FAIL", job="sum", hour=1),
    )


def children(api, under=None, **params):
    return api.every("/browse", "children", under=under, **params)


def outline(api, under=None):
    return [(each["name"], each["kind"], each["assets"]) for each in children(api, under)]


def test_services_lead_to_databases_schemas_and_assets_and_buckets_to_folders(api):
    assert outline(api) == [
        ("kafka://broker.example.com:9092", "service", 1),
        (WAREHOUSE, "service", 11),
        ("file:/tmp", "folder", 1),
        ("s3://lake", "folder", 4),
    ]
    assert outline(api, children(api)[0]["fqn"]) == [("web.clicks", "topic", None)]
    assert outline(api, WAREHOUSE) == [("dw", "database", 11)]
    assert outline(api, f"{WAREHOUSE}.dw") == [("odd", "schema", 8), ("public", "schema", 3)]
    assert outline(api, "s3://lake") == [("raw", "path", None), ("raw-old", "folder", 1), ("raw", "folder", 2)]
    assert outline(api, "s3://lake/raw/") == [("clicks", "path", None), ("v1.2", "folder", 1)]


@pytest.mark.parametrize("limit", [1, 100])
def test_walking_the_tree_finds_each_asset_once(api, limit):
    def walk(under):
        for child in children(api, under, limit=limit):
            yield from walk(child["fqn"]) if child["assets"] else [child["fqn"]]

    assert sorted(walk(None)) == sorted(each["fqn"] for each in api.lineway.export("asset"))


def test_an_asset_has_no_children_and_other_names_are_refused(api):
    assert children(api, fqn("orders")) == []
    for under in ("nowhere", f"{WAREHOUSE}.d", "%", ".", "/", "x" * 5000):
        assert api.refusal("/browse", under=under)[0] == 404
    for cursor in ("nonsense", write_cursor(("\0", 0)), write_cursor(("", 2**63))):
        assert api.refusal("/browse", cursor=cursor)[0] == 400


def test_a_count_that_was_cut_says_so(api, monkeypatch):
    monkeypatch.setattr(browse, "MOST_COUNTED", 6)
    assert [(each["assets"], each["moreAssets"]) for each in children(api, f"{WAREHOUSE}.dw")] == [
        (3, True),
        (3, False),
    ]


def test_owners_tags_and_states_show_and_trouble_is_listed_until_it_clears(api):
    api.lineway.call("PUT", "/tags", {"asset": fqn("orders"), "column": "email", "tag": "pii"})
    orders, sums, _ = children(api, f"{WAREHOUSE}.dw.public")
    assert (orders["owners"], orders["tags"], orders["state"]) == (["team:money"], ["gold", "pii"], "ok")
    assert sums["state"] == "failed"
    eventually(lambda: children(api, WAREHOUSE)[0]["troubled"] == 2)
    api.send(event(["sums"], [dataset("s3://lake", "/raw")], "FAIL", job="copy", hour=1.5))  # It only follows.
    eventually(lambda: children(api)[-1]["troubled"] == 1)
    [trouble] = api.get("/troubles")["troubles"]
    assert (trouble["cause"]["job"], trouble["cause"]["state"], trouble["otherAssets"]) == ("sum", "failed", 1)

    api.send(event(["orders"], ["totals", "sums"], job="sum", hour=2))
    assert [each["cause"]["job"] for each in api.get("/troubles")["troubles"]] == ["copy"]
    api.send(event(["sums"], [dataset("s3://lake", "/raw")], job="copy", hour=3))
    assert api.get("/troubles") == {"troubles": [], "count": 0, "complete": True}
