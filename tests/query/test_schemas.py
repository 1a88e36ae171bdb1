"""Schemas as several producers report them, and what counts as a change."""

import pytest

from tests.support.events import SPARK_ACTION, at, column, event, fqn, lifecycle, mapped, schema, table
from tests.support.reading import short


def typed(name, **types):
    return table(name, schema={"fields": [{"name": field, "type": kind} for field, kind in types.items()]})


def changes(api, name, start=0, **more):
    found = api.every("/changes/schemas", "changes", asset=fqn(name), limit=1, **{"from": at(start)}, **more)
    return [(short(each["fqn"]), each["removed"], each["added"]) for each in found]


def test_a_renamed_column_is_one_change_although_two_producers_report_it(api):
    api.send(
        event([], [typed("people", id="integer", mail="string")], job="spark", hour=1),
        event([typed("people", ID="int4", MAIL="text")], job="sql", hour=2),
        event([], [typed("people", id="integer", address="string")], job="spark", hour=3),
        event([typed("people", ID="int4", ADDRESS="text")], job="sql", hour=4),
    )
    assert changes(api, "people") == [("people", ["mail"], ["address"])]
    assert changes(api, "people", start=3) == changes(api, "people", to=at(2)) == []
    everywhere = api.every("/changes/schemas", "changes", limit=1, **{"from": at(2)})
    assert [each["at"] for each in everywhere if each["fqn"] == fqn("people")] == ["2026-03-01T03:00:00Z"]


@pytest.mark.parametrize(
    ("before", "after", "changed"),
    [
        ("string", "VARCHAR(20)", False),
        ("decimal(10, 2)", "numeric(10,2)", False),
        ("varchar(10)", "varchar(20)", True),
        ("int4", "long", True),
        ("array<int>", "array<string>", True),
    ],
)
def test_a_type_changes_only_if_it_means_something_else(api, before, after, changed):
    name = f"type_{before}_{after}"
    api.send(*(event([], [typed(name, a=kind)], job=name, hour=hour) for hour, kind in enumerate([before, after], 1)))
    assert bool(changes(api, name)) == changed


def test_the_columns_that_dbt_documents_are_not_the_whole_table(api):
    documented = table("model", schema={"fields": [{"name": "id", "description": "The key"}]})
    built = mapped(documented, {name: [column(table("staged"), name)] for name in ("id", "total")})

    def columns():
        return [tuple(each.values())[:3] for each in api.get("/asset", fqn=fqn("model"))["columns"]]

    api.send(event(["staged"], [built], job="dbt", hour=1))
    assert columns() == [("id", None, "The key"), ("total", None, None)]
    api.send(
        event([table("model", schema=schema("id", "total", "constant"))], job="reader", hour=2),
        event(["staged"], [built], job="dbt", hour=3),
    )
    assert columns() == [("id", "text", "The key"), ("total", "text", None), ("constant", "text", None)]
    assert changes(api, "model") == []


def test_a_drop_is_a_change_until_the_table_is_back(api):
    def write(hour, change):
        api.send(event([], [table("gone", lifecycleStateChange=lifecycle(change))], job="ddl", hour=hour))
        return [
            each["dropped"] for each in api.get("/changes/schemas", asset=fqn("gone"), **{"from": at(0)})["changes"]
        ]

    assert [write(1, "CREATE"), write(2, "DROP"), write(3, "CREATE")] == [[], [True], []]


def test_a_change_that_was_undone_does_not_show_anew_with_each_run(api):
    api.send(*(event([], [typed("undone", **{name: "text"})], job="undo", hour=n) for n, name in enumerate("abaaa", 1)))
    assert changes(api, "undone") == [("undone", ["a"], ["b"]), ("undone", ["b"], ["a"])]
    assert changes(api, "undone", start=3) == []


def names(api, name):
    return [each["name"] for each in api.get("/asset", fqn=fqn(name))["columns"]]


def test_a_reader_s_projection_and_facets_change_nothing(api):
    def described(owner, *columns):
        return {"schema": schema(*columns), "ownership": {"owners": [{"name": owner}]}}

    theirs = table("pay", **described("team-a", "id", "_metadata"), lifecycleStateChange=lifecycle("DROP"))
    api.send(event([], [table("pay", **described("team-b", "id", "total"))]), event([theirs], job="scan", hour=1))
    asset = api.get("/asset", fqn=fqn("pay"))
    assert (asset["owners"], asset["dropped"], names(api, "pay")) == (["team-b"], False, ["id", "total"])
    assert changes(api, "pay") == []


@pytest.mark.parametrize(("change", "columns"), [(None, ["a", "b"]), ("CREATE", ["a", "b"]), ("OVERWRITE", ["a"])])
def test_spark_removes_a_column_only_by_overwriting(api, change, columns):
    name, facets = f"spark_{change}", {"lifecycleStateChange": change and lifecycle(change)}
    for hour, listed in enumerate(["ab", "a"]):
        written = table(name, schema=schema(*listed), **facets)
        api.send(event([], [written], job=name, hour=hour, job_facets=SPARK_ACTION))
    assert names(api, name) == columns


def test_a_column_is_no_longer_seen_once_the_last_of_many_readers_goes_without_it(api):
    def reads(jobs, hour, *columns):
        return [event([table("source", schema=schema(*columns))], job=f"r{job}", hour=hour) for job in jobs]

    api.send(*reads(range(20), 1, "a", "b"), *reads(range(19), 2, "a"))
    assert (names(api, "source"), changes(api, "source")) == (["a", "b"], [])
    api.send(*reads([19], 3, "a"))
    (change,) = api.get("/changes/schemas", asset=fqn("source"), **{"from": at(0)})["changes"]
    assert (names(api, "source"), change["removed"], change["noLongerSeen"]) == (["a"], [], ["b"])
    assert change["at"] == "2026-03-01T03:00:00Z"


def test_a_wrong_clock_pins_no_schema_and_hides_none(api):
    listed = {1: "a", 2: "b", 3: "a", 700_000: "a", 700_001: "j"}
    api.send(*(event([], [table("clock", schema=schema(name))], job="clock", hour=n) for n, name in listed.items()))
    assert names(api, "clock") == ["a"]


def test_crawls_show_a_dropped_column_and_a_dropped_table(api):
    def crawl(**tables):
        entries = [
            {"fqn": f"erp.shop.public.{name}", "columns": [{"name": each, "type": "text"} for each in columns]}
            for name, columns in tables.items()
        ]
        began = api.lineway.call("PUT", "/catalog/tables", {"tables": entries}, crawled=True)["at"]
        api.lineway.call("POST", "/catalog/crawls", {"places": ["erp.shop"], "began": began})
        api.lineway.settle()
        found = api.every("/changes/schemas", "changes", **{"from": began})
        found += api.every("/changes/schemas", "changes", **{"from": at(1000), "to": began})
        return sorted((each["fqn"].rpartition(".")[2], each["dropped"], each["removed"]) for each in found)

    api.lineway.register("erp.shop.public.typed_in", "erp.shopping.public.elsewhere")
    assert crawl(orders="ab", carts="a") == crawl(orders="ab", carts="a") == []
    assert crawl(orders="a") == crawl(orders="a") == [("carts", True, []), ("orders", False, ["b"])]
    assert api.get("/asset", fqn="erp.shop.public.carts")["dropped"]
    assert crawl(orders="a", carts="a") == [("orders", False, ["b"])]
