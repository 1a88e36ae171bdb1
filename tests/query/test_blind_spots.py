"""Impact names what it cannot see, and only what bears on the question."""

import json

import pytest

from lineway.store.dead_letters import add_dead_letters, give_up
from lineway.store.losses import record_loss
from tests.support.events import (
    SPARK_ACTION,
    WAREHOUSE,
    by,
    column,
    dataset,
    event,
    fqn,
    lifecycle,
    mapped,
    schema,
    symlink,
    table,
    under,
)
from tests.support.reading import short

A = table("a", schema=schema("id", "spare"))
ERROR = {"extractionError": {"failedTasks": 1}}


def copy(*columns, lineage=None, **facets):
    """Gives the table `b`, whose `id` is traced to `a`."""
    return mapped(table("b", schema=schema("id", *columns), **facets), {"id": [column(A, "id")]} | (lineage or {}))


WHOLE = event([A], [copy()], job="whole")


async def answer(graph, name="a", asked="spare", **options):
    """Gives the assets that are listed, and the kinds of the blind spots."""
    reply = await graph.impact(name if ":" in name else fqn(name), asked, **options)
    assert reply["complete"] == (not reply["blindSpots"])
    assert all(spot["text"] and spot["fix"] for spot in reply["blindSpots"])
    return [short(each["fqn"]) for each in reply["assets"]], sorted({spot["kind"] for spot in reply["blindSpots"]})


async def is_clear(graph, name="a", asked="spare"):
    return await answer(graph, name, asked) == ([], []) and not (await graph.impact(fqn(name), asked))["jobs"]


UNTRACED = {
    "a column with no source": event([A], [copy("extra")]),
    "a field with no source": event([A], [copy("s", "s.p", "s.q", lineage={"s.p": [column(A, "id")]})]),
    "no schema": event([A], [mapped(table("b"), {"id": [column(A, "id")]})]),
    "a source that is a CTE": event([A], [copy("v", lineage={"v": [column(dataset(WAREHOUSE, "cte"), "v")]})]),
    "a source with no name": event([A], [copy("v", lineage={"v": [column(A, "id"), {"field": "v"}]})]),
    "dbt's parser": event([A], [copy()], job_facets=by("DBT")),
    "Airflow's parser": event([A], [copy()], job_facets=by("AIRFLOW")),
    "Spark's MERGE": event([A], [copy()], job_facets=by("SPARK", "merge into dw.public.b")),
    "Delta's MERGE with no SQL": event([A], [copy()], job="app.execute_merge_into_command.b", job_facets=SPARK_ACTION),
    "Trino's empty list": event([A], [copy("v", lineage={"v": []})], job_facets=by("TRINO")),
}


@pytest.mark.parametrize("sent", UNTRACED.values(), ids=UNTRACED)
async def test_what_is_not_traced_may_come_from_any_column(graph, sent):
    await graph.send(sent)
    listed, kinds = await answer(graph)
    assert (set(listed), kinds[-1]) == ({"b"}, "untraced")


async def test_constants_and_whole_structs_are_traced(graph):
    await graph.send(event([A], [copy("flag", "s", "s.p", lineage={"flag": [], "S": [column(A, "id")]})]))
    assert await is_clear(graph)
    assert await answer(graph, asked="id") == (["b"], [])


async def test_the_catalog_gives_the_columns_that_the_event_does_not(graph):
    await graph.configure(namespaceToServiceMapping={WAREHOUSE: "wh"})
    await graph.send(UNTRACED["no schema"])
    await graph.register({"fqn": "wh.dw.public.b", "columns": [{"name": "ID"}]})
    assert (await graph.impact("wh.dw.public.a", "spare"))["complete"]


async def test_only_the_untraced_column_is_followed(graph):
    def reading(name):
        return event(
            "b", [mapped(table(f"from_{name}", schema=schema("v")), {"v": [column(table("b"), name)]})], job=name
        )

    await graph.send(event([A], [copy("extra")]), reading("id"), reading("extra"))
    assert await answer(graph) == (["b", "from_extra"], ["untraced"])
    assert (await graph.impact(fqn("a"), "spare"))["assets"][0]["columns"] == [{"name": "extra", "effect": "possible"}]


async def test_a_jobs_other_statement_counts_until_the_job_replaces_the_table(graph):
    def write(hour, written):
        return event([A], [written], hour=hour, job_facets=SPARK_ACTION)

    await graph.send(write(0, table("b")), write(1, copy()))
    assert await is_clear(graph)
    await graph.send(write(2, copy("extra")), write(3, copy()))
    assert await answer(graph) == (["b"], ["untraced"])
    await graph.send(write(4, copy(lifecycleStateChange=lifecycle("OVERWRITE"))))
    assert await is_clear(graph)


async def test_trino_names_the_columns_that_a_query_uses(graph):
    def naming(*columns):
        return table("a", schema={"fields": [{"name": name} for name in columns]})

    await graph.send(
        event([], [table("a", schema=schema("id", "filter", "shown", "spare"))], job="fill"),
        event([naming("id", "filter")], [mapped(table("b"), {"v": []})], job="insert", job_facets=by("TRINO")),
        event([naming("shown")], job="select", job_facets=by("TRINO")),
    )
    assert await is_clear(graph)
    assert await answer(graph, asked="filter") == (["b"], ["untraced"])
    jobs = (await graph.impact(fqn("a"), "SHOWN"))["jobs"]
    assert [(job["name"], job["certainty"]) for job in jobs] == [("select", "affected")]


async def test_a_job_that_reads_its_target_may_carry_a_column_into_any_other(graph):
    onward = mapped(table("b", schema=schema("id")), {"id": [column(A, "id")]})
    await graph.send(event([A], [onward]), event([A], [A], job="update"))
    assert await answer(graph) == (["a", "b"], ["untraced"])
    assert await answer(graph, asked=None) == (["b"], [])


def step(name, inputs, outputs, hour, run="1", facets=SPARK_ACTION):
    return event(inputs, outputs, hour=hour, job=name, run_facets=under("app", run), job_facets=facets)


async def test_a_write_with_no_source_may_come_from_what_its_application_read(graph):
    await graph.send(step("app.one", [A], [copy()], 0), step("app.two", [], "c", 1), event("c", "d"))
    assert await answer(graph) == (["c", "d"], ["no source"])
    assert "app.two" in [job["name"] for job in (await graph.impact(fqn("a"), "spare"))["jobs"]]
    await graph.send(step("app.two", "e", "c", 2, run="2"))
    assert await is_clear(graph)


UNRELATED_WRITES = {
    "another application": step("app.two", [], "c", 2, run="2"),
    "before the read": step("app.two", [], "c", 0),
    "another task": step("dag.two", [], "c", 2, facets=by("AIRFLOW", job_type="TASK")),
    "a definition": step("app.two", [], "c", 2, facets=by("SPARK", "CREATE TABLE IF NOT EXISTS c (id int)")),
    "a definition with no SQL": step("app.create_table.c", [], "c", 2),
    "a drop": step("app.two", [], [table("c", lifecycleStateChange=lifecycle("DROP"))], 2),
}


@pytest.mark.parametrize("sent", UNRELATED_WRITES.values(), ids=UNRELATED_WRITES)
async def test_other_writes_with_no_source_are_no_blind_spot(graph, sent):
    await graph.send(step("app.one", [A], [copy()], 1), sent)
    assert await is_clear(graph)


@pytest.mark.parametrize(
    ("job", "sql", "matters"),
    [
        ("other", 'DO $$ INSERT INTO z SELECT * FROM "Public"."A" $$', True),
        ("other", "call load(a)", True),
        ("whole", "call load()", True),
        ("other", "select * from private.a, aa", False),
    ],
)
async def test_an_extraction_error_matters_if_its_job_is_reached_or_names_the_table(graph, job, sql, matters):
    await graph.send(WHOLE, event(hour=1, job=job, run_facets=ERROR, job_facets=by("AIRFLOW", sql)))
    assert await answer(graph) == ([], ["extraction error", "unread sql"] * matters)
    await graph.send(event(hour=2, job=job))
    assert await is_clear(graph)


@pytest.mark.parametrize("sql", ["DO $$ BEGIN INSERT INTO z TABLE public.a; END $$", "CALL copy_table('a', 'z')"])
async def test_sql_that_cannot_be_read_may_name_the_table_in_a_literal(graph, sql):
    await graph.send(WHOLE, event(job="other", job_facets=by("AIRFLOW", sql)))
    assert await answer(graph) == ([], ["unread sql"])
    assert await answer(graph, "b", None) == ([], [])


@pytest.mark.parametrize(
    ("namespace", "name", "sql", "matters"),
    [
        (WAREHOUSE, "crm.public.x", "call load(a)", True),
        ("postgres://replica", "dw.other.x", "call load(a)", True),
        ("postgres://crm", "crm.public.x", "call load(public.a)", True),
        ("postgres://crm", "crm.public.x", "call load(a)", False),
    ],
)
async def test_a_bare_name_is_no_table_of_another_service_and_database(graph, namespace, name, sql, matters):
    await graph.send(WHOLE, event([dataset(namespace, name)], job="other", job_facets=by("AIRFLOW", sql)))
    assert await answer(graph) == ([], ["unread sql"] * matters)


async def test_a_query_for_another_server_may_read_what_it_names(graph):
    sql = "insert into z select * from dblink('dw', 'select spare from a') as t (v text)"
    output = dataset("postgres://crm", "crm.public.z")
    await graph.send(WHOLE, event([], [output], job="other", job_facets=by("AIRFLOW", sql)))
    assert await answer(graph) == ([], ["remote sql"])
    assert await answer(graph, "b", None) == ([], [])


async def test_a_wildcard_table_may_read_each_table_that_it_covers(graph):
    names = {"p.ga.events_20260101": ["wildcard"], "p.ga.users": [], "p.test.events_20260101": []}
    reading = by("DBT", "select id from `p.ga.events_*`")
    await graph.send(
        event([], [dataset("bigquery", name) for name in names], job="load"),
        event([], [dataset("bigquery", "p.mart.visits")], job="visits", job_facets=reading),
    )
    for name, kinds in names.items():
        assert [spot["kind"] for spot in (await graph.impact(f"bigquery.{name}", None))["blindSpots"]] == kinds


async def test_retiring_a_job_closes_its_gaps(graph):
    await graph.send(WHOLE, event(job="old", run_facets=ERROR, job_facets=by("AIRFLOW", "call load(a)")))
    await graph.correct(kind="retire-job", namespace="jobs", job="old")
    assert await is_clear(graph)


async def test_a_source_with_no_name_may_be_any_in_its_service(graph):
    topics = [dataset(f"kafka://{host}:9092", "clicks") for host in ("bus", "other")]
    await graph.send(event([], topics, job="fill"), event([{"namespace": "kafka://bus"}], "b"))
    assert await answer(graph, "kafka://bus:9092.clicks", None) == ([], ["unnamed source"])
    assert await answer(graph, "kafka://other:9092.clicks", None) == ([], [])


LETTERS = {
    "names the table": (json.dumps(event("a", job="other")), True),
    "names it in SQL": (json.dumps(event(job="other", job_facets=by("DBT", "select *\nfrom\na"))), True),
    "is of a reached job": (json.dumps(event(job="whole")), True),
    "is cut off": (json.dumps(event("a", job="other"))[:-30], True),
    "is unrelated": (json.dumps(event("z", job="other") | {"a": 1}), False),
}


@pytest.mark.parametrize(("body", "matters"), LETTERS.values(), ids=LETTERS)
async def test_a_dead_letter_matters_if_its_job_is_reached_or_it_names_the_table(graph, body, matters):
    await graph.send(WHOLE)
    await add_dead_letters(graph.connection, [give_up(body.encode(), "resolver", ValueError())] * 2)
    assert await answer(graph, failing=True) == ([], ["dead letter"] * matters)
    await graph.connection.execute("DELETE FROM dead_letter")
    assert await is_clear(graph)


async def test_a_variant_that_was_set_aside_matters_to_the_assets_that_it_names(graph):
    await graph.send(WHOLE, event([], "z", job="other"))
    await graph.drain()
    await graph.connection.execute("UPDATE variant SET set_aside = true WHERE job_name = 'whole'")
    await graph.connection.execute("DELETE FROM asset_use")
    assert await answer(graph) == ([], ["set aside"])
    assert await answer(graph, "z", None) == ([], [])


async def test_lost_events_matter_until_they_are_acknowledged(graph):
    await graph.send(WHOLE)
    await graph.drain()
    await record_loss(graph.connection, 1, "a test", exact=True)
    assert await answer(graph) == ([], ["lost events"])
    await graph.connection.execute("UPDATE loss SET acknowledged_at = now()")
    assert await is_clear(graph)


async def test_a_namesake_matters_until_both_are_mapped(graph):
    elsewhere = "postgres://replica:5432"
    await graph.send(WHOLE, event([dataset(elsewhere, "dw.public.a"), dataset(elsewhere, "dw.other.b")], job="other"))
    assert await answer(graph) == ([], ["namesake"])
    assert await answer(graph, "b", None) == ([], [])
    for mapping, complete in (({WAREHOUSE: "wh"}, False), ({WAREHOUSE: "wh", elsewhere: "staging"}, True)):
        await graph.configure(namespaceToServiceMapping=mapping)
        assert (await graph.impact("wh.dw.public.a", "spare"))["complete"] == complete


async def test_a_readers_refused_symlink_matters_to_the_table_that_it_would_rename(graph):
    renamed = table("b", symlinks=symlink(WAREHOUSE, "dw.public.z"))
    await graph.send(WHOLE, event([renamed], namespace="other"))
    assert await answer(graph, "b", None) == ([], ["refused symlink"])
    assert await is_clear(graph)


async def test_an_edge_that_waits_for_the_catalog_is_a_blind_spot(graph):
    await graph.configure(namespaceToServiceMapping={WAREHOUSE: "wh"}, autoCreateEntities=False)
    await graph.register("wh.dw.public.a")
    await graph.send(WHOLE)
    assert [spot["kind"] for spot in (await graph.impact("wh.dw.public.a"))["blindSpots"]] == ["unresolved"]


async def test_a_reply_that_is_cut_short_is_not_complete(graph):
    await graph.send(event("a", "b", job="one"), event("b", "c", job="two"))
    assert await answer(graph, asked=None, depth=1) == (["b"], ["cut short"])
    assert await answer(graph, asked=None, limit=1) == (["b"], ["cut short"])
    assert await answer(graph, asked=None, depth=2, limit=2) == (["b", "c"], [])


async def test_events_in_flight_matter_only_when_they_are_late_but_a_change_of_names_at_once(graph):
    await graph.send(WHOLE)
    await graph.drain()
    await graph.send(event("y", "z"))
    assert await answer(graph, drained=False) == ([], [])
    await graph.connection.execute("UPDATE work SET accepted_at = now() - interval '2 minutes'")
    assert await answer(graph, drained=False) == ([], ["pending"])
    await graph.drain()
    await graph.configure(tableAliases={fqn("y"): fqn("a")})
    assert await answer(graph, drained=False) == ([], ["pending"])


async def test_a_column_that_nobody_has_named_is_not_clear(graph):
    await graph.send(event("a", [copy()]))
    assert await answer(graph, asked="typo") == ([], ["unknown column"])


@pytest.mark.parametrize("name", ["id", "Straße", "a,b", "100%", "back\\slash", "x" * 300, "nul\0"])
async def test_the_search_for_a_column_among_edges_misses_no_name(graph, name):
    source = table("a", schema=schema(name, "spare"))
    await graph.send(
        event([source], [mapped(table("b", schema=schema("v")), {"v": [column(source, f"{name}.Field")]})])
    )
    assert await answer(graph, asked=name.title() if name.isascii() else name) == (["b"], [])
    assert await is_clear(graph)


@pytest.mark.parametrize(("engine", "cleared"), [("SPARK", False), ("HIVE", True)])
async def test_a_column_that_spark_did_not_fetch_from_a_database_may_be_in_its_query(graph, engine, cleared):
    whole = table("a", schema=schema("id", "spare", "status"))
    await graph.send(event("z", [whole], job="fill"), event([A], [copy()], job_facets=by(engine)))
    assert await is_clear(graph, asked="spare")
    assert await answer(graph, asked="id") == (["b"], [])
    assert await answer(graph, asked="status") == (([], []) if cleared else (["b"], ["untraced"]))
