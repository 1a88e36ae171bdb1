"""Settings, the catalog and admins' corrections repair stored lineage, and undoing them restores it."""

import pytest

from tests.support.events import WAREHOUSE, column, dataset, event, fqn, mapped, table, under

REPLICA = "postgres://replica:5432"
FUTURE = 24 * 365 * 50


async def test_a_mapping_decides_self_edges_and_superseding_and_can_be_undone(graph):
    copy = dataset(REPLICA, "dw.public.a")
    await graph.send(event("a", [copy], job="replicate"), event("a", "x", hour=1), event([copy], "x", hour=2))
    before = await graph.export()
    assert (await graph.edges(), await graph.edges(current=False)) == (["a>a", "a>x"], ["a>x"])
    await graph.configure(namespaceToServiceMapping={WAREHOUSE: "dw", REPLICA: "dw"})
    assert (await graph.edges(), await graph.edges(current=False)) == (["a>x"], [])
    assert await graph.names() == ["dw.dw.public.a", "dw.dw.public.x"]
    await graph.configure()
    assert await graph.export() == before


async def test_edges_wait_for_the_catalog_when_auto_creation_is_off(graph):
    await graph.configure(autoCreateEntities=False, namespaceToServiceMapping={WAREHOUSE: "dw"})
    await graph.send(event("a", "x"))
    await graph.register("dw.dw.public.a")
    assert (await graph.names(), await graph.edges()) == (["dw.dw.public.a"], [])
    await graph.register("dw.dw.public.X")
    assert await graph.edges() == ["a>X"]
    await graph.unregister("dw.dw.public.a")
    assert (await graph.names(), await graph.edges()) == (["dw.dw.public.X"], [])


async def test_columns_take_the_catalogs_spelling_unless_it_has_two(graph):
    await graph.configure(namespaceToServiceMapping={WAREHOUSE: "dw"})
    await graph.send(event("a", [mapped(table("x"), {"total": [column(table("a"), name) for name in ("v", "V")]})]))
    assert await graph.columns() == ["a.v>x.total"]
    await graph.register(
        {"fqn": "dw.dw.public.a", "columns": [{"name": "v"}, {"name": "V"}]},
        {"fqn": "dw.dw.public.x", "columns": [{"name": "Total"}]},
    )
    assert await graph.columns() == ["a.V>x.Total", "a.v>x.Total"]


@pytest.mark.parametrize(
    ("request_", "current", "past"),
    [
        ({"kind": "retire-job", "namespace": "jobs", "job": "one"}, ["b>y"], ["a>x"]),
        ({"kind": "retire-pipeline", "pipeline": "openlineage.jobs-dag"}, [], ["a>x", "b>y"]),
        ({"kind": "suppress-edge", "source": fqn("a"), "target": fqn("x")}, ["b>y"], []),
        (
            {"kind": "suppress-edge", "source": fqn("b"), "target": fqn("y"), "pipeline": "openlineage.jobs-dag"},
            ["a>x"],
            [],
        ),
        ({"kind": "add-edge", "source": fqn("b"), "target": fqn("x")}, ["a>x", "b>x", "b>y"], []),
    ],
)
async def test_a_correction_outlasts_later_events_and_renames_until_undone(graph, request_, current, past):
    def run(hour):
        return [
            event(a, b, job=job, hour=hour, run_facets=under("dag", str(hour)))
            for a, b, job in (("a", "x", "one"), ("b", "y", "two"))
        ]

    await graph.send(*run(0))
    correction = await graph.correct(**request_)
    assert (await graph.edges(), await graph.edges(current=False)) == (current, past)
    await graph.send(*run(FUTURE))
    await graph.configure(namespaceToServiceMapping={WAREHOUSE: "dw"})
    assert (await graph.edges(), await graph.edges(current=False)) == (current, past)
    await graph.undo(correction)
    assert (await graph.edges(), await graph.names("pipeline")) == (["a>x", "b>y"], ["openlineage.jobs-dag"])


@pytest.mark.parametrize(
    ("request_", "left"),
    [
        ({"kind": "delete-pipeline", "pipeline": "openlineage.jobs-load"}, "pipeline run edge"),
        ({"kind": "delete-asset", "asset": fqn("a")}, "edge"),
    ],
)
async def test_what_is_deleted_comes_back_only_with_a_newer_run(graph, request_, left):
    await graph.send(event("a", "x"))
    await graph.correct(**request_)
    await graph.send(event("a", "x"))
    assert not [record for record in await graph.export() if record["record"] in left.split()]
    assert (fqn("a") in await graph.names()) == ("asset" not in request_)
    await graph.send(event("a", "x", hour=FUTURE))
    assert (await graph.edges(), await graph.names()) == (["a>x"], [fqn("a"), fqn("x")])
