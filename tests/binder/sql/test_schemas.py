"""SQL is read with the schemas of its run's time, whenever and in whatever order those become known."""

import os
import random

import pytest

from tests.support.events import WAREHOUSE, dataset, event, model, schema, table

SEEDS = range(6 * int(os.environ.get("LINEWAY_TEST_SCALE", 1)))


def load(name, columns, hour, job="load"):
    written = table(name, schema=schema(*columns), lifecycleStateChange={"lifecycleStateChange": "OVERWRITE"})
    return event([], [written], hour=hour, job=job)


def copy(hour, source="a", target="b"):
    return model(target, f"select * from dw.public.{source}", [source], hour=hour)


async def sent(graph, *events):
    await graph.send(*events)
    return " ".join(each.split(".")[1].split(">")[0] for each in await graph.columns())


async def test_a_star_takes_the_schema_of_its_last_run(graph):
    assert await sent(graph, copy(5)) == ""
    assert await sent(graph, load("a", "xy", 8)) == "x y"  # This is the nearest.
    assert await sent(graph, load("a", "x", 1)) == "x"
    assert await sent(graph, copy(9)) == "x y"
    assert await sent(graph, load("a", "x", 10, job="again")) == "x y"
    assert await sent(graph, copy(11)) == "x"
    assert await sent(graph, copy(13)) == "x"
    assert await sent(graph, load("a", "xy", 12)) == "x y"  # This repeats an observation, at another time.


async def test_a_readers_schema_counts_until_there_is_a_whole_one(graph):
    assert await sent(graph, copy(5), event([table("a", schema=schema("x"))], job="scan")) == "x"
    await graph.configure(namespaceToServiceMapping={WAREHOUSE: "wh"})
    await graph.register({"fqn": "wh.dw.public.a", "columns": [{"name": "x"}, {"name": "z"}]})
    assert await sent(graph) == "x z"


async def test_a_merge_of_assets_brings_its_schema(graph):
    replica = dataset("postgres://replica:5432", "dw.public.a", schema=schema("x"))
    assert await sent(graph, copy(5), event([], [replica])) == ""
    await graph.configure(namespaceToServiceMapping={WAREHOUSE: "wh", "postgres://replica:5432": "wh"})
    assert await sent(graph) == "x"
    await graph.configure()
    assert await sent(graph) == ""


async def test_result_columns_pass_down_a_chain_that_arrives_backwards(graph):
    for each in (copy(3, "b", "c"), copy(2), model("a", "select id as key from dw.public.raw", ["raw"], hour=1)):
        await graph.send(each)
        await graph.drain()
    assert await graph.columns() == ["a.key>b.key", "b.key>c.key", "raw.id>a.key"]


async def test_in_a_cycle_only_earlier_results_count(graph):
    first = model("b", "select *, 1 as one from dw.public.a", ["a"], hour=1)
    await graph.send(first, model("a", "select *, 2 as two from dw.public.b", ["b"], hour=2))
    assert await graph.columns() == ["b.one>a.one"]


def history(chance):
    """Jobs run several times over four tables, so cycles, ties and changes of schema are common."""
    jobs = []
    for number in range(chance.randint(3, 6)):
        source, target = chance.choice("abcd"), chance.choice("abcd")
        listed = chance.choice(["*", "*", f"*, 1 as n{number}", "x, y as z", "x"])
        query = f"select {listed} from dw.public.{source}"
        jobs.append(lambda hour, q=query, s=source, t=target, n=number: model(t, q, [s], hour=hour, run=f"{n}-{hour}"))
    for number in range(chance.randint(1, 4)):
        name, columns = chance.choice("abcd"), chance.sample("xyzw", chance.randint(1, 3))
        if chance.random() < 0.7:
            jobs.append(lambda hour, t=name, c=columns, n=number: load(t, c, hour, f"load{n}"))
        else:
            read = table(name, schema=schema(*columns))
            jobs.append(lambda hour, t=read, n=number: event([t], hour=hour, job=f"scan{n}"))
    return [job(hour) for job in jobs for hour in chance.sample(range(8), chance.randint(1, 3))]


@pytest.mark.parametrize("seed", SEEDS)
async def test_the_graph_depends_on_the_set_of_events_alone(graph, seed):
    chance = random.Random(seed)
    events = history(chance)
    await graph.send(*events)
    expected = await graph.export("edge"), await graph.names()
    await graph.clear()
    for each in chance.sample(events, len(events)) + chance.sample(events, 2):
        await graph.send(each)
        if chance.random() < 0.7:
            await graph.drain()
        elif chance.random() < 0.5:
            await graph.binder.take_turn(bulk=False)
            await graph.binder.read_sql()
    assert (await graph.export("edge"), await graph.names()) == expected
