"""Binders share the work with each other, and large work takes turns with small."""

import asyncio
import contextlib

import pytest

from lineway.binder import assets, edges, job_edges, units
from lineway.binder.binder import Binder
from lineway.store.database import connect_worker
from tests.binder.test_placing import DAG
from tests.support.events import WAREHOUSE, dataset, event, fqn, symlink, table, under
from tests.support.servers import fetch
from tests.support.workload import workload

WIDTH = 80


def wide_run(hour):
    """One input is new on each run."""
    inputs = [*(f"in{n}" for n in range(WIDTH)), f"day{hour}"]
    return event(inputs, [f"out{n}" for n in range(WIDTH)], hour=hour, job="wide")


async def stored_edges(graph):
    return await graph.connection.fetchval("SELECT count(*) FROM visible_edge")


@contextlib.asynccontextmanager
async def another_binder_about_to_commit(url, monkeypatch):
    """It has derived the edges of what was queued, and goes on when the block ends."""
    store, derived, released = edges.store_edges, asyncio.Event(), asyncio.Event()

    async def slowly(*arguments):
        await store(*arguments)
        derived.set()
        await released.wait()

    async with connect_worker(url) as connection:
        with monkeypatch.context() as slowed:
            slowed.setattr(units, "store_edges", slowly)
            slow = asyncio.create_task(Binder(connection).drain())
            await derived.wait()
        yield
        released.set()
        await slow


async def test_a_small_job_is_derived_while_a_wide_one_waits_in_the_bulk_lane(graph):
    await graph.send(wide_run(0), event(["a"], ["x"]))
    while await graph.binder.take_turn(bulk=False):
        pass
    assert await stored_edges(graph) == 1
    await graph.drain()
    assert await stored_edges(graph) == 1 + WIDTH * (WIDTH + 1)


async def test_a_small_job_need_not_wait_for_the_many_names_that_came_in_its_batch(graph):
    files = [dataset("s3://lake", f"file{n}") for n in range(10_001)]
    await graph.send(event(files[::2], ["y"], job="files"), event(files[1::2], ["z"], job="more"), event(["a"], ["x"]))
    while await graph.binder.take_turn(bulk=False):
        pass
    assert await stored_edges(graph) == 1


async def test_a_wide_run_costs_what_changed_and_not_its_pairs(graph):
    async def row_versions():
        queries = (f"SELECT '{name}', ctid::text FROM {name}" for name in ("edge", "job_edge", "asset_use", "unit"))
        return set(map(tuple, await graph.connection.fetch(" UNION ALL ".join(queries))))

    await graph.send(*map(wide_run, range(4)))
    await graph.drain()
    before = await row_versions()
    await graph.send(wide_run(4) | {"eventType": "START"})
    await graph.drain()
    await graph.send(wide_run(4))
    await graph.drain()
    assert len(await row_versions() - before) < 10 * WIDTH
    rows = await graph.connection.fetch(
        "SELECT current, max(last_seen), count(*) FROM visible_edge GROUP BY 1 ORDER BY 1"
    )
    assert [(row["count"], row["max"].hour) for row in rows] == [(4 * WIDTH, 3), (WIDTH * (WIDTH + 1), 4)]


async def test_a_wide_job_that_reads_one_of_its_outputs_has_no_edge_from_that_to_itself(graph):
    names = [f"t{n}" for n in range(20)]
    await graph.send(event(names, names))
    assert await graph.edges() == sorted(f"{a}>{b}" for a in names for b in names if a != b)


@pytest.mark.parametrize("change", ["merge", "correction"])
async def test_a_change_while_another_binder_derives_is_not_missed(graph, graph_url, monkeypatch, change):
    await graph.send(
        event(["a"], ["x"], job="first"), event([dataset("postgres://replica", "dw.public.a")], job="copy")
    )
    await graph.drain()
    await graph.send(event([dataset("postgres://replica", "dw.public.a"), "a"], ["x"], job="second"))
    async with another_binder_about_to_commit(graph_url, monkeypatch):
        if change == "merge":
            await graph.configure(namespaceToServiceMapping={"postgres://replica": "dw", WAREHOUSE: "dw"})
        else:
            await graph.correct(kind="suppress-edge", source=fqn("a"), target=fqn("x"))
        await graph.drain()
    assert await graph.edges() == (["a>x", "a>x"] if change == "merge" else ["a>x"])


async def test_a_variant_that_loses_its_run_while_another_binder_adds_it_leaves_no_edge(graph, graph_url, monkeypatch):
    await graph.send(event(["a"], ["b"], job="second.load", run_facets=under("second", "s", "first", "f")))
    async with another_binder_about_to_commit(graph_url, monkeypatch):
        await graph.send(event(job="second", run="s", job_facets=DAG))
        for _ in range(5):
            await graph.binder.take_turn(bulk=False)
    assert [each["pipeline"] for each in await graph.export("edge")] == ["openlineage.jobs-second"]


async def test_several_binders_at_once_give_the_graph_of_one(graph, graph_url, monkeypatch):
    monkeypatch.setattr(job_edges, "MAX_PLAIN_WRITES", 2)
    merges = [
        event([table(f"t{n}", symlinks=symlink(WAREHOUSE, f"dw.public.t{n + 1}"))], hour=n) for n in range(0, 9, 2)
    ]
    events = workload(600, jobs=12)
    events[50::120] = [*merges]
    await graph.send(*events)
    expected = await graph.export()
    await graph.clear()

    async def work(connection, bulk):
        binder = Binder(connection)
        while not sent.is_set():
            await binder.take_turn(bulk)
            await asyncio.sleep(0.002)

    sent = asyncio.Event()
    async with contextlib.AsyncExitStack() as stack, asyncio.TaskGroup() as binders:
        for bulk in (False, False, False, True):
            binders.create_task(work(await stack.enter_async_context(connect_worker(graph_url)), bulk))
        for start in range(0, len(events), 10):
            await graph.send(*events[start : start + 10])
        sent.set()
    assert await graph.export() == expected


def test_rows_that_go_to_postgres_whole_have_the_columns_of_their_tables(migrated_url):
    shapes = {"asset": assets.Asset, "binding": assets.Binding, "edge": edges.EdgeRow, "unit": edges.UnitRow}
    for name, shape in (shapes | {"contest": edges.ContestRow}).items():
        columns = f"SELECT attname FROM pg_attribute WHERE attrelid = '{name}'::regclass AND attnum > 0 ORDER BY attnum"
        assert tuple(column for (column,) in fetch(migrated_url, columns)) == shape._fields
