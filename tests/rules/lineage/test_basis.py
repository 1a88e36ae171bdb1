"""What an edge rests on, and how far each producer is taken at its word."""

from tests.support.events import SPARK_ACTION, by, column, dataset, event, fqn, lifecycle, mapped, schema, table

A, B, X = map(table, "abx")
COPY = mapped(table("x", schema=schema("v")), {"v": [column(A, "v")]})
FAILED_EXTRACTION = {"extractionError": {"totalTasks": 2, "failedTasks": 1}}


def topic(name):
    return dataset("kafka://bus:9092", name)


async def bases(graph):
    edges = await graph.export("edge")
    return {">".join(e[end].rpartition(".")[2] for end in ("source", "target")): e["basis"] for e in edges}


async def test_each_kind_of_evidence_has_its_basis(graph):
    declared = {"entries": [table("d") | {"inputs": [A]}]}
    await graph.send(
        event("ab", [COPY], job="traced"),
        event("a", "l", job="lone"),
        event("ab", [mapped(table("p"), {"v": [column(A, "v")]})], job="model", job_facets=by("DBT")),
        event("ab", "d", job="declaring", job_facets={"lineage": declared}),
        event("ab", "f", job="manual", namespace="lineway"),
    )
    await graph.correct(kind="add-edge", source=fqn("l"), target=fqn("d"))
    assert await bases(graph) == {
        **dict.fromkeys(["a>x", "a>l"], "reported"),
        **dict.fromkeys(["b>x", "b>p", "a>f", "b>f"], "assumed"),
        "a>p": "parsed",
        "a>d": "declared",
        "l>d": "manual",
    }


async def test_the_strongest_basis_stands_until_its_write_is_replaced(graph):
    await graph.send(event("a", "x"), event("ab", "x", "START", hour=1))
    assert (await bases(graph))["a>x"] == "reported"
    await graph.send(event("ab", "x", hour=1))
    assert (await bases(graph))["a>x"] == "assumed"


async def test_a_run_with_an_extraction_error_supersedes_nothing(graph):
    await graph.send(event("ab", "x"), event("a", "x", hour=1, run_facets=FAILED_EXTRACTION))
    assert await graph.edges() == ["a>x", "b>x"]
    await graph.send(event("a", "x", hour=2, run_facets={"extractionError": {"totalTasks": 2, "failedTasks": 0}}))
    assert await graph.edges() == ["a>x"]


async def test_debezium_pairs_tables_with_topics_and_connects_only_the_rest(graph):
    tables = [*map(table, ("orders", "users", "routed")), dataset("postgres://warehouse:5432", "dw.old.orders")]
    topics = [topic(f"cdc.{name}") for name in ("public.orders", "old.orders", "users", "everything_else")]
    common = {"run": "1", "job_facets": by("DEBEZIUM")}
    await graph.send(*(event([each], [], "RUNNING", **common) for each in tables))
    await graph.send(*(event([], [each], "RUNNING", **common) for each in topics))
    found = {
        (e["source"].partition(".dw.")[2], e["target"].split('"')[-2], e["basis"]) for e in await graph.export("edge")
    }
    assert found == {
        ("public.orders", "cdc.public.orders", "reported"),
        ("old.orders", "cdc.old.orders", "reported"),
        ("public.users", "cdc.users", "reported"),
        ("public.routed", "cdc.everything_else", "assumed"),
    }


async def test_a_large_debezium_connector_is_not_too_many_pairs(graph):
    common = {"run": "1", "job_facets": by("DEBEZIUM")}
    names = [f"t{number}" for number in range(501)]
    await graph.send(event(names, [], **common), event([], [topic(f"cdc.public.{name}") for name in names], **common))
    assert len(await graph.edges()) == len(names)


async def test_in_trino_only_making_a_table_replaces_its_sources(graph):
    def query(source, hour, sql):
        return event(source, "x", hour=hour, job_facets=by("TRINO", sql))

    await graph.send(query("a", 0, "INSERT INTO x TABLE a"), query("b", 1, "-- create\ninsert into x table b"))
    await graph.send(query("c", 2, "MERGE INTO x USING c"))
    assert await graph.edges() == ["a>x", "b>x", "c>x"]
    await graph.send(query("d", 3, "/* nightly */ CREATE OR REPLACE TABLE x AS TABLE d"))
    assert await graph.edges() == ["d>x"]


async def test_what_trinos_plan_scans_is_no_source(graph):
    scanned = {"namespace": B["namespace"], "name": B["name"], "field": "behind_the_view"}
    await graph.send(event("a", [mapped(X, {"v": [column(A, "v")]}, [scanned])], job_facets=by("TRINO")))
    assert await graph.columns() == ["a.v>x.v"]
    assert await graph.edges() == ["a>x"]


async def test_an_overwrite_that_gives_all_columns_ends_the_edges_of_all_but_the_untraced(graph):
    def overwrite(hour, columns, traced):
        target = table("x", schema=schema(*columns), lifecycleStateChange=lifecycle("OVERWRITE"))
        return event("a", [mapped(target, traced)], hour=hour, job_facets=SPARK_ACTION)

    before = {name: [column(A, name)] for name in ("kept", "gone", "constant", "untraced")}
    await graph.send(
        overwrite(1, ["kept", "constant", "untraced"], {"kept": before["kept"], "constant": []}),
        overwrite(0, before, before),
    )
    assert await graph.columns() == ["a.kept>x.kept", "a.untraced>x.untraced"]
