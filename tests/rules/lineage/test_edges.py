"""Which edges a run gives, and when they stop being current."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.events import SPARK_ACTION, WAREHOUSE, column, dataset, event, lifecycle, mapped, table, under

A, B, X, Y = map(table, "abxy")
OVERWRITTEN = table("x", lifecycleStateChange=lifecycle("OVERWRITE"))


def ref(source, **more):
    return {"type": "DATASET", "namespace": source["namespace"], "name": source["name"], **more}


async def test_a_run_adds_up_across_its_events(graph):
    await graph.send(event("a", [], "START", run="1"), event("b", [], "RUNNING", run="1", hour=1))
    await graph.send(event([], "x", run="1", hour=2))
    assert await graph.edges() == ["a>x", "b>x"]


async def test_column_lineage_narrows_what_the_start_implied(graph):
    await graph.send(event("abc", "xyz", "START", run="1"))
    assert len(await graph.edges()) == 9
    await graph.send(
        event([], [mapped(X, {"v": [column(A, "v")]}), mapped(Y, {"v": [column(B, "v")]})], run="1", hour=1)
    )
    assert await graph.edges() == ["a>x", "a>z", "b>y", "b>z", "c>x", "c>y", "c>z"]
    assert await graph.edges(current=False) == []


async def test_a_misshapen_item_costs_column_lineage_nothing_else(graph):
    odd = [column(B, 0), "text", column(B, "w") | {"transformations": 1}]
    await graph.send(event("ab", [mapped(X, {"v": [column(A, "v")]}), mapped(Y, {"v": [column(B, "v"), *odd]})]))
    assert await graph.edges() == ["a>x", "b>y"]
    assert await graph.columns() == ["a.v>x.v", "b.v>y.v", "b.w>y.v"]


async def test_a_job_of_the_same_name_in_another_namespace_is_another_job(graph):
    other = {"type": "JOB", "namespace": "elsewhere", "name": "load", "inputs": [ref(A)]}
    entries = [other, {"type": "JOB", "inputs": [ref(B)]}, ref(X, inputs=[{"type": "JOB"}])]
    await graph.send(event(job_facets={"lineage": {"entries": entries}}))
    assert await graph.edges() == ["b>x"]


async def test_a_source_only_in_column_lineage_is_an_input_unless_it_abbreviates_one(graph):
    cited = [column(dataset(WAREHOUSE, "public.a"), "v"), column(B, "v")]
    await graph.send(event("a", [mapped(X, {"v": cited})]))
    assert await graph.columns() == ["a.v>x.v", "b.v>x.v"]
    assert len(await graph.names()) == 3


async def test_dbt_on_postgres_cites_tables_of_the_models_own_database(graph):
    model = event([], [mapped(X, {"v": [column(dataset(WAREHOUSE, "public.a"), "v")]})])
    await graph.send(event("b", "a", job="fill"), model | {"producer": "https://example.com/1.54.0/integration/dbt"})
    assert await graph.columns() == ["a.v>x.v"]
    assert len(await graph.names()) == 3


async def test_an_abbreviation_of_two_inputs_gives_no_column_edge(graph):
    inputs = [dataset(WAREHOUSE, "dw.one.a"), dataset(WAREHOUSE, "dw.two.a")]
    await graph.send(event(inputs, [mapped(X, {"v": [column(dataset(WAREHOUSE, "a"), "v")]})]))
    assert (await graph.edges(), await graph.columns()) == (["a>x", "a>x"], [])


async def test_the_lineage_facet_decides(graph):
    entries = [
        ref(X, fields={"v": {"inputs": [ref(A, field="v")]}}, inputs=[ref(A, field="day")]),
        ref(Y, inputs=[{"type": "JOB"}]),
        {"type": "JOB", "inputs": [ref(B)]},
    ]
    await graph.send(event("abc", "xyz", job_facets={"lineage": {"entries": entries}}))
    assert await graph.edges() == ["a>x", "b>y"]
    assert await graph.columns() == ["a.day~x.*", "a.v>x.v"]


async def test_job_and_dataset_events_need_no_run(graph):
    declared = table("y", lineage={"inputs": [ref(B)]})
    await graph.send(
        event("a", "x") | {"run": None}, *({"eventTime": "2026-03-01", "dataset": d} for d in (declared, table("z")))
    )
    assert await graph.edges() == ["a>x", "b>y"]
    assert (len(await graph.names()), await graph.export("run")) == (5, [])


async def test_no_edge_leads_to_itself_or_into_a_dropped_table(graph):
    await graph.send(
        event(["a", dataset(WAREHOUSE, "DW.X")], ["x", table("y", lifecycleStateChange=lifecycle("DROP"))])
    )
    assert await graph.edges() == ["a>x"]


async def test_a_filter_repeated_under_every_column_affects_the_whole_table(graph):
    columns = {
        "v": [column(A, "v", masking=True), column(A, "day", "FILTER"), column(A, "flag", "CONDITIONAL")],
        "day": [column(A, "day"), column(A, "day", "FILTER")],
    }
    await graph.send(event("a", [mapped(X, columns, [column(A, "key")])]))
    assert await graph.columns() == ["a.day>x.day", "a.day~x.*", "a.flag~x.v", "a.key~x.*", "a.v>x.v"]
    (edge,) = await graph.export("edge")
    masked = [(each["source"], each["target"], each["subtypes"]) for each in edge["columns"] if each["masking"]]
    assert masked == [("v", "v", ["IDENTITY"])]


async def test_a_column_is_masked_only_if_every_job_masks_it(graph):
    for job, masking in (("hash", True), ("copy", False)):
        await graph.send(
            event("a", [mapped(X, {"v": [column(A, "v", masking=masking)]})], job=job, run_facets=under("dag", "1"))
        )
        assert (await graph.export("edge"))[0]["columns"][0]["masking"] == masking


@pytest.mark.parametrize(
    ("later", "past"),
    [
        ([event("b", "x", hour=5)], ["a>x"]),
        ([event("b", [OVERWRITTEN], hour=5, job_facets=SPARK_ACTION)], ["a>x"]),
        ([event("b", "x", hour=5, job_facets=SPARK_ACTION)], []),
        ([event("b", "x", "RUNNING", hour=5)], []),
        ([event("b", "x", hour=5), event([], [], "ABORT", hour=4, run="load-5")], []),
        ([event("bx", "x", hour=5)], []),
        ([event([], "x", hour=5)], []),
        ([event([], [table("x", lifecycleStateChange=lifecycle("RENAME", previousIdentifier=B))], hour=5)], []),
        ([event("b", "x", hour=5) | {"run": None}], []),
        ([event("b", "x", "START", hour=0, run="long"), event("b", "x", hour=5, run="long")], []),
        ([event("b", "x", hour=5, job="other", run_facets=under("load", "p"))], []),
        (
            [
                event("b", "x", hour=5, run_facets=under("load", "p")),
                event("b", "y", hour=0, run_facets=under("load", "p")),
            ],
            [],
        ),
    ],
)
async def test_only_a_completed_replacement_by_the_same_job_supersedes(graph, later, past):
    for each in (event("a", "x", hour=1), *later):
        await graph.send(each)
        await graph.drain()
    assert await graph.edges(current=False) == past


async def test_a_column_edge_is_superseded_when_its_target_gets_other_sources(graph):
    await graph.send(
        event("a", [mapped(X, {"v": [column(A, "old")], "w": [column(A, "w")]})], hour=1),
        event("a", [mapped(X, {"V": [column(A, "new")]})], hour=2),
        event("a", "x", hour=3),
    )
    assert await graph.columns() == ["a.new>x.V", "a.w>x.w"]


@pytest.mark.parametrize(("hours_ahead", "past"), [(1, ["a>x"]), (30, [])])
async def test_an_event_far_ahead_supersedes_nothing_yet(graph, hours_ahead, past):
    ahead = (datetime.now(UTC) + timedelta(hours=hours_ahead)).replace(microsecond=0)
    await graph.send(
        event("a", "x") | {"eventTime": "1999-01-01T00:00:00"},
        event("b", "x", hour=1) | {"eventTime": ahead.isoformat()},
    )
    assert await graph.edges(current=False) == past
    assert {datetime.fromisoformat(edge["lastSeen"]).year for edge in await graph.export("edge")} == {1999, ahead.year}


async def test_filtered_events_are_archived_but_do_not_count(graph):
    await graph.configure(eventTypeFilter=["COMPLETE"])
    await graph.send(event("a", "x", "START"), event("b", "y", hour=1))
    assert await graph.edges() == ["b>y"]
    assert await graph.connection.fetchval("SELECT sum(events) FROM chunk") == 2
