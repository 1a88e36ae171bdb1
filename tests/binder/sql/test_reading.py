"""What a job's SQL adds to the graph, on real Postgres and with the real analyser process."""

import pytest

from tests.support.events import (
    WAREHOUSE,
    column,
    dataset,
    event,
    fqn,
    mapped,
    model,
    schema,
    symlink,
    table,
    under,
    with_sql,
)


def typed(name, *columns):
    return table(name, schema=schema(*columns))


def task(query, inputs=(), outputs=(), **more):
    return event(inputs, outputs, job_facets=with_sql(query), **more)


def guessed(name, **columns):
    """An output with the column lineage of a parser that has no schemas. A value is `table.column`."""
    cited = {target: source.split(".") for target, source in columns.items()}
    return mapped(
        table(name), {target: [column(table(t), c) | {"transformations": []}] for target, (t, c) in cited.items()}
    )


async def gaps(graph):
    await graph.drain()
    return sorted((row["kind"], row["detail"]) for row in await graph.connection.fetch("SELECT * FROM gap"))


async def test_sql_overrides_guessed_columns_and_keeps_expressions(graph):
    query = "with recent as (select * from public.people) select upper(mail) || 'x' as address from recent where active"
    await graph.send(task(query, ["people"], [guessed("contacts", address="recent.mail")]))
    assert await graph.names() == [fqn("contacts"), fqn("people")]
    assert await graph.columns() == ["people.active~contacts.*", "people.mail>contacts.address"]


async def test_statements_connect_only_their_own_tables(graph):
    query = "insert into x select b, a from one; insert into y (v) select v from two"
    await graph.send(task(query, [typed("one", "a", "b"), "two"], [typed("x", "p", "q"), "y"]))
    assert await graph.edges() == ["one>x", "two>y"]
    assert await graph.columns() == ["one.a>x.q", "one.b>x.p", "two.v>y.v"]
    assert {edge["basis"] for edge in await graph.connection.fetch("SELECT basis FROM edge")} == {1}


async def test_tables_that_only_sql_names_join_the_service_of_the_others(graph):
    await graph.send(task("insert into mart.out (v) select v from public.seen join ref.hidden using (v)", ["seen"]))
    assert await graph.names() == [f"{WAREHOUSE}.dw.{name}" for name in ("mart.out", "public.seen", "ref.hidden")]
    assert await graph.edges() == ["hidden>out", "seen>out"]


async def test_a_name_whose_schema_nothing_shows_is_a_gap_and_no_asset(graph):
    await graph.send(task("insert into public.out (v) select v from somewhere", [], ["out"]))
    assert await graph.names() == [fqn("out")]
    assert ("unread sql", "Lineway cannot tell which asset is meant by somewhere.") in await gaps(graph)


@pytest.mark.parametrize(
    "source", ["information_schema.tables", "pg_catalog.pg_class", "generate_series(1, 3) v", "pg_temp.scratch"]
)
async def test_what_is_no_table_is_no_asset(graph, source):
    await graph.send(task(f"insert into public.out (v) select v from {source}; drop table public.old", [], ["out"]))
    assert await graph.names() == [fqn("out")]


async def test_a_listed_temporary_table_is_an_asset_only_if_another_job_uses_it(graph):
    query = "create temp table work as select v from a; insert into b (v) select v from work"
    await graph.send(task(query, ["a", "work"], ["b", "work"]))
    assert (await graph.edges(), await graph.names()) == (["a>b"], [fqn("a"), fqn("b")])
    await graph.send(event(["work"], ["report"], job="other"))
    assert await graph.edges() == ["a>b", "work>report"]
    assert fqn("work") in await graph.names()


async def test_a_table_that_is_built_and_swapped_in_is_passed_through(graph):
    query = """create table public.board_new as select n from public.scores;
        alter table public.board rename to board_old; alter table public.board_new rename to board;
        drop table public.board_old"""
    await graph.send(task(query, ["scores", "board"]))
    assert await graph.names() == [fqn("board"), fqn("scores")]
    assert await graph.columns() == ["scores.n>board.n"]


async def test_a_rename_with_no_datasets_finds_its_table_whenever_that_is_listed(graph):
    rename = with_sql("ALTER TABLE geo.draft RENAME TO geo.final", "SPARK", "SQL_JOB")
    await graph.send(event(job="app.rename", hour=1, job_facets=rename))
    assert await graph.edges() == []
    draft = dataset("s3://lake", "geo/draft", symlinks=symlink("hive://meta:9083", "geo.draft"), schema=schema("id"))
    await graph.send(event([], [draft], namespace="strangers"))
    assert await graph.edges() == []
    await graph.send(event([], [draft]))
    assert await graph.columns() == ["draft.id>final.id"]
    assert all(kind != "unread sql" for kind, _ in await gaps(graph))


async def test_sql_fills_in_what_an_engine_left_out(graph):
    fixes, rides = (dataset("hive://meta:9083", f"db.{name}", schema=schema("id", "fare", "ok")) for name in ("f", "r"))
    query = "MERGE INTO db.r USING db.f ON r.id = f.id WHEN MATCHED AND f.ok THEN UPDATE SET fare = f.fare * 2"
    output = mapped(rides, {"id": [column(fixes, "id")]})
    await graph.send(event([fixes, rides], [output], job_facets=with_sql(query, "SPARK", "SQL_JOB")))
    assert {"f.id>r.id", "f.fare>r.fare", "f.id~r.*"} < set(await graph.columns())
    assert any(each.startswith("f.ok~") for each in await graph.columns())


async def test_a_query_that_trino_could_not_plan_makes_no_asset(graph):
    facets = with_sql("INSERT INTO lake.s.t SELECT * FROM lake.s.missing", "TRINO", "QUERY")
    await graph.send(event([dataset("trino://t:8080", "lake.s.t")], job="read"), event(kind="FAIL", job_facets=facets))
    assert await graph.names() == ["trino://t:8080.lake.s.t"]


async def test_a_job_that_only_reads_knows_its_columns(graph):
    await graph.send(task("select count(a) from public.t where b > 1", [typed("t", "a", "b", "c")]))
    await graph.drain()
    assert await graph.connection.fetchval("SELECT columns_read FROM asset_use") == ["a", "b"]


async def test_sql_that_cannot_be_read_costs_the_event_nothing_else(graph):
    await graph.send(task("insert into {{ b }} selec ((( v", ["a"], [guessed("b", v="a.v")]))
    assert await graph.columns() == ["a.v>b.v"]
    ((kind, reason),) = await gaps(graph)
    assert (kind, reason[:45]) == ("unread sql", "Statement 1: The statement cannot be parsed n")


@pytest.mark.parametrize("order", [1, -1])
async def test_dbt_statements_make_one_script_of_their_model(graph, order):
    statements = [
        "BEGIN",
        'create temporary table "m__dbt_tmp1201" as (select id, cents / 100 as total from "dw"."public"."real")',
        'insert into "dw"."public"."m" ("id", "total") (select "id", "total" from "m__dbt_tmp1201")',
    ]
    steps = [
        event(
            job=f"m.sql.{n}", run_facets=under("m", "m-0"), job_facets=with_sql(text, "DBT", "SQL", dialect="postgres")
        )
        for n, text in enumerate(statements, 9)
    ]
    node = event(["alias"], ["m"], job="m", job_facets={"jobType": {"integration": "DBT", "jobType": "MODEL"}})
    for each in [node, *steps][::order]:
        await graph.send(each)
        await graph.drain()
    assert await graph.columns() == ["real.cents>m.total", "real.id>m.id"]
    assert await graph.names() == [fqn("m"), fqn("real")]


async def test_an_ephemeral_model_is_no_asset(graph):
    ephemeral = table("middle", dbt_model={"config": {"materialized": "ephemeral"}})
    query = "with __dbt__cte__middle as (select id from dw.raw.base) select * from __dbt__cte__middle"
    await graph.send(model("top", query, [ephemeral]))
    assert await graph.columns() == ["base.id>top.id"]
    assert len(await graph.names()) == 2


async def test_a_name_that_a_table_has_only_before_it_is_dropped_is_no_asset(graph):
    query = "create table new as select v from a;"
    query += "alter table b rename to old; alter table new rename to b; drop table old"
    await graph.send(task(query, ["a"], ["new", "b", "old"]))
    assert await graph.edges() == ["a>b"]
    assert await graph.names() == [fqn("a"), fqn("b")]


@pytest.mark.parametrize("other", ["drop table if exists old", "alter table old add column z int"])
async def test_an_output_that_is_only_dropped_or_altered_has_no_source(graph, other):
    query = f"{other}; insert into b (v) select v from a; alter table b add column w int"
    await graph.send(task(query, ["a"], ["b", "old"]))
    assert await graph.edges() == ["a>b"]
    assert await gaps(graph) == []


async def test_a_cte_that_airflow_lists_is_no_asset_unless_it_is_a_table_too(graph):
    query = "insert into b (v) with a as (select v from public.a), c as (select v from a) select v from c"
    await graph.send(task(query, ["a", "c"], ["b"]))
    assert await graph.edges() == ["a>b"]
    assert await graph.names() == [fqn("a"), fqn("b")]


async def test_a_filter_ends_when_the_query_no_longer_has_it(graph):
    source = typed("a", "v", "active")
    await graph.send(model("b", "select v from public.a where active", [source]))
    assert await graph.columns() == ["a.active~b.*", "a.v>b.v"]
    await graph.send(model("b", "select v from public.a", [source], hour=1))
    assert await graph.columns() == ["a.v>b.v"]
