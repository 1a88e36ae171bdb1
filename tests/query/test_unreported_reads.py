"""Some reads are in no event. Impact warns of them where they can be, until someone confirms the job."""

import pytest

from tests.support.events import (
    SPARK_ACTION,
    WAREHOUSE,
    by,
    column,
    dataset,
    event,
    fqn,
    mapped,
    schema,
    table,
    with_sql,
)

KAFKA = "kafka://bus:9092"
RATES, LAKE = table("rates", schema=schema("id", "price")), dataset("duckdb://lake", "d.s.t", schema=schema("id"))
FILL = event([], [RATES, LAKE], job="fill")


def flink_job(**facets):
    return event([dataset(KAFKA, "in", **facets)], [dataset(KAFKA, "out")], job_facets=by("FLINK", job_type="JOB"))


def sql_job(value):
    return event("a", "b", job_facets=with_sql(f"CREATE TABLE b AS SELECT {value} AS v FROM a"))


def spark_job(layer):
    lake = dataset("s3://lake", "b", storage={"storageLayer": layer})
    return event([table("a", schema=schema("id"))], [lake], job_facets=SPARK_ACTION)


async def spots(graph, asset, asked):
    return [(spot["kind"], spot["job"]) for spot in (await graph.impact(asset, asked))["blindSpots"]]


@pytest.mark.parametrize(
    ("sent", "kind"),
    [(flink_job(documentation={"description": ""}), "lookup join"), (sql_job("billing.price_of(id)"), "function")],
)
@pytest.mark.parametrize(
    "confirmation",
    [
        {"kind": "confirm-job", "namespace": "jobs", "job": "load"},
        {"kind": "confirm-pipeline", "pipeline": "openlineage.jobs-load"},
    ],
)
async def test_a_job_may_read_a_table_unseen_until_it_is_confirmed(graph, sent, kind, confirmation):
    await graph.send(FILL, sent)
    assert await spots(graph, fqn("rates"), "price") == [(kind, "load")]
    assert await spots(graph, "duckdb://lake.d.s.t", "id") == []
    made = await graph.correct(**confirmation)
    assert await spots(graph, fqn("rates"), "price") == []
    await graph.undo(made)
    assert await spots(graph, fqn("rates"), "price") == [(kind, "load")]


async def test_spark_with_delta_may_read_any_table_of_its_database_unseen(graph):
    await graph.send(FILL, spark_job("delta"))
    (spot,) = (await graph.impact(fqn("rates"), "price"))["blindSpots"]
    assert (spot["kind"], spot["commands"]) == (
        "dropped read",
        [["lineway", "correct", "confirm-pipeline", spot["pipeline"]]],
    )
    assert await spots(graph, "duckdb://lake.d.s.t", "id") == await spots(graph, "s3://lake/b", None) == []
    await graph.correct(kind="confirm-pipeline", pipeline=spot["pipeline"])
    assert await spots(graph, fqn("rates"), "price") == []


@pytest.mark.parametrize("sent", [flink_job(), spark_job("iceberg"), sql_job("pg_catalog.age(id)"), sql_job("age(id)")])
async def test_other_jobs_read_nothing_unseen(graph, sent):
    await graph.send(FILL, sent)
    assert await spots(graph, fqn("rates"), "price") == []


def spark_copy(source, name, **options):
    target = mapped(table("b", schema=schema("v")), {"v": [column(source, name)]})
    return event([source], [target], job_facets=SPARK_ACTION, **options)


@pytest.mark.parametrize("field", ["price", "timestamp"])
async def test_spark_may_take_any_field_from_a_message(graph, field):
    await graph.send(
        event([], [dataset(KAFKA, "in", schema=schema("price", "timestamp"))], job="fill"),
        spark_copy(dataset(KAFKA, "in", schema=schema("key", "value", "timestamp")), "value"),
    )
    assert [each["fqn"] for each in (await graph.impact(f"{KAFKA}.in", field))["assets"]] == [fqn("b")]


@pytest.mark.parametrize(("columns", "listed"), [(["id", "price"], 0), (["id", "price", "since"], 1)])
async def test_a_jdbc_query_may_filter_by_a_column_that_it_returns(graph, columns, listed):
    await graph.configure(namespaceToServiceMapping={WAREHOUSE: "wh"})
    await graph.register({"fqn": "wh.dw.public.rates", "columns": [{"name": name} for name in columns]})
    await graph.send(spark_copy(RATES, "id"))
    assert len((await graph.impact("wh.dw.public.rates", "price"))["assets"]) == listed
