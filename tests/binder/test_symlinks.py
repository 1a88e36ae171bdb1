"""Where paths and tables land."""

from tests.support.events import column, dataset, event, mapped, symlink, table

HIVE, LAKE = "hive://meta:9083", "s3://lake"
BARE = dataset("s3a://lake", "/wh/t/dt=2026-01-01")


def stored_as(name, namespace=HIVE):
    return dataset("s3://lake", "wh/t", symlinks=symlink(namespace, name))


async def sources(graph):
    return {edge["target"][-1]: edge["source"] for edge in await graph.export("edge")}


async def test_two_tables_at_one_location_stay_two_and_the_bare_path_follows_the_newest(graph):
    await graph.send(event([BARE], "z", job="z"), event([stored_as("db.old")], "x", job="x", hour=1))
    assert (await sources(graph))["z"] == f"{HIVE}.default.db.old"
    await graph.send(event([stored_as("db.new")], "y", job="y", hour=2))
    assert await sources(graph) == {
        "x": f"{HIVE}.default.db.old",
        "y": f"{HIVE}.default.db.new",
        "z": f"{HIVE}.default.db.new",
    }
    await graph.send(event([stored_as("db.old")], "x", job="x", hour=3))
    assert (await sources(graph))["z"] == f"{HIVE}.default.db.old"


async def test_a_metastore_beats_a_warehouse_for_the_same_table(graph):
    await graph.send(
        event([stored_as("db.t")], "x", job="x"), event([stored_as("DB.T", "s3://lake/wh")], "y", job="y", hour=1)
    )
    assert await sources(graph) == dict.fromkeys("xy", f"{HIVE}.default.db.t")
    assert len(await graph.names()) == 3


async def test_a_location_symlink_claims_the_path_until_deleted(graph):
    await graph.send(
        event([BARE], "x"),
        event([], [dataset(HIVE, "db.t", symlinks=symlink("s3://lake", "wh/t", "LOCATION"))], hour=1),
    )
    assert await sources(graph) == {"x": f"{HIVE}.default.db.t"}
    await graph.send({"eventTime": "2026-04-01", "dataset": BARE | {"facets": {"symlinks": {"_deleted": True}}}})
    assert await sources(graph) == {"x": "s3://lake/wh/t"}


async def test_a_run_cites_its_own_table_whoever_claims_the_path_later(graph):
    await graph.send(
        event([stored_as("db.old")], [], "START", run="1"),
        event([], [mapped(table("x"), {"v": [column(BARE, "v")]})], run="1", hour=1),
        event([], [stored_as("db.new")], job="other", hour=2),
    )
    assert await graph.columns() == ["old.v>x.v"]


async def test_tables_that_name_each_other_are_one(graph):
    one, other = (dataset(HIVE, a, symlinks=symlink(HIVE, b)) for a, b in (("db.a", "db.b"), ("db.b", "db.a")))
    await graph.send(event([one], "x", job="x"), event([other], "y", job="y"))
    assert len(set((await sources(graph)).values())) == 1


async def test_a_catalog_location_moves_with_its_entry_and_two_are_a_tie(graph):
    await graph.send(event([BARE], "x"))
    await graph.register({"fqn": "lake.main.db.t", "location": "s3a://lake/wh/t/"})
    assert await sources(graph) == {"x": "lake.main.db.t"}
    await graph.register({"fqn": "lake.main.db.u", "location": "s3://lake/wh/t"})
    assert await sources(graph) == {"x": "s3://lake/wh/t"}
    assert await graph.connection.fetchval("SELECT tied FROM asset WHERE kind = 'path'") == [
        "lake.main.db.t",
        "lake.main.db.u",
    ]
    await graph.register({"fqn": "lake.main.db.t", "location": "s3://lake/elsewhere"})
    assert await sources(graph) == {"x": "lake.main.db.u"}


def many_spellings(table):
    """This event makes sure that the table keeps its asset, and the addresses that join it have to move."""
    return event(
        [dataset(HIVE, f"{schema}.{name}") for schema in ("db", "dB", "Db", "DB") for name in (table, table.upper())]
    )


async def test_many_siblings_under_a_path_rule_all_follow_a_new_symlink(graph):
    await graph.configure(pathRules=[f"{LAKE}/merged/*"])
    await graph.send(*(event([dataset(LAKE, f"merged/file{n}")], "x", hour=n, job=f"job{n}") for n in range(20)))
    await graph.send(many_spellings("t"))
    await graph.drain()
    await graph.send(event([dataset(LAKE, "merged/new", symlinks=symlink(HIVE, "db.t"))], hour=21))
    assert await graph.edges() == ["t>x"] * 20


async def test_many_locations_all_follow_their_table(graph):
    for n in range(20):
        await graph.send(event([dataset(LAKE, f"v{n}", symlinks=symlink(HIVE, "db.t"))], hour=n))
        await graph.send(event([dataset(LAKE, f"v{n}")], "x", hour=n, job=f"job{n}"))
    await graph.send(many_spellings("u"))
    await graph.drain()
    await graph.send(event([dataset(HIVE, "db.t", symlinks=symlink(HIVE, "db.u"))], hour=31))
    assert await graph.edges() == ["u>x"] * 20
    assert len(await graph.names()) == 2
