"""A column edge ends when its target loses the column, and is broken when its source does."""

from datetime import datetime
from itertools import permutations

import pytest

from lineway.base.errors import NotFoundError
from tests.support.events import SPARK_ACTION, WAREHOUSE, at, column, event, fqn, lifecycle, mapped, schema, table


def copy(source, target, hour, *names, change=None, job=None):
    written = table(target, schema=schema(*names), **({"lifecycleStateChange": lifecycle(change)} if change else {}))
    lineage = {name: [column(table(source), name)] for name in names}
    return event([source], [mapped(written, lineage)], hour=hour, job=job or target, job_facets=SPARK_ACTION)


async def broken(graph):
    return [each["source"] for edge in await graph.export("edge") for each in edge["columns"] if each["broken"]]


@pytest.mark.parametrize("order", list(permutations(range(3))))
async def test_another_jobs_overwrite_ends_edges_into_the_column_and_breaks_those_from_it(graph, order):
    events = [
        copy("a", "x", 0, "id", "old"),
        copy("x", "y", 1, "old"),
        copy("b", "x", 2, "id", change="OVERWRITE", job="other"),
    ]
    for each in order:
        await graph.send(events[each])
        await graph.drain()
    assert await graph.columns() == ["a.id>x.id", "b.id>x.id", "x.old>y.old"]
    assert await broken(graph) == ["old"]

    for time, edges in (await graph.edges_at([datetime.fromisoformat(at(hour)) for hour in (1.5, 2.5)])).items():
        columns = sorted((edge["target"][-1], c["target"], c["broken"]) for edge in edges for c in edge["columns"])
        before = [("x", "id", False), ("x", "old", False), ("y", "old", False)]
        assert columns == (before if time.hour == 1 else [("x", "id", False), ("x", "id", False), ("y", "old", True)])

    removed = await graph.impact(fqn("x"), "OLD")
    assert [each["fqn"] for each in removed["assets"]] == [fqn("y")]
    assert datetime.fromisoformat(removed["removedAt"]) == datetime.fromisoformat(at(2))


def test_the_graph_around_a_table_shows_ended_and_broken_column_edges(lineway):
    overwrite = copy("b", "x", 2, "id", change="OVERWRITE", job="other")
    lineway.send(copy("a", "x", 0, "id", "old"), copy("x", "y", 1, "old"), overwrite)
    edges = lineway.get("/graph", asset=fqn("x"), columns=True)["edges"]
    columns = sorted((edge["source"][-1], c["source"], c["broken"]) for edge in edges for c in edge["columns"])
    assert columns == [("a", "id", False), ("b", "id", False), ("x", "old", True)]


async def test_a_job_may_use_a_column_until_it_has_run_without_it(graph):
    await graph.send(copy("a", "x", 0, "id", "old"), copy("b", "x", 1, "id", change="OVERWRITE", job="other"))
    assert [job["certainty"] for job in (await graph.impact(fqn("a"), "old"))["jobs"]] == ["may be affected"]
    await graph.send(copy("a", "x", 2, "id"))
    assert (await graph.impact(fqn("a"), "old"))["jobs"] == []


async def test_an_append_ends_nothing_and_a_column_can_come_back(graph):
    await graph.send(copy("a", "x", 0, "id", "old"), copy("b", "x", 1, "id", job="other"))
    assert "a.old>x.old" in await graph.columns()
    await graph.send(copy("b", "x", 2, "id", change="OVERWRITE", job="other"), copy("a", "x", 3, "id", "old"))
    assert "a.old>x.old" in await graph.columns()


async def test_the_catalog_ends_and_breaks_edges_too(graph):
    await graph.configure(namespaceToServiceMapping={WAREHOUSE: "wh"})
    await graph.send(copy("a", "x", 0, "id", "old"), copy("x", "y", 1, "old"))
    await graph.register({"fqn": "wh.dw.public.x", "columns": [{"name": "id"}]})
    assert await graph.columns() == ["a.id>x.id", "x.old>y.old"]
    assert await broken(graph) == ["old"]


async def test_a_column_that_only_an_engine_adds_is_not_broken_and_can_be_asked_about(graph):
    read = table("x", schema=schema("id", "_metadata"))
    await graph.send(copy("a", "x", 0, "id", "old"), copy("a", "x", 1, "id", change="OVERWRITE"))
    await graph.send(event([read], [mapped(table("y"), {"file": [column(read, "_metadata")]})], hour=2))
    assert await broken(graph) == []
    assert (await graph.impact(fqn("x"), "_metadata"))["assets"]
    with pytest.raises(NotFoundError):
        await graph.impact(fqn("x"), "typo")
