"""A pass derives only what has changed, gets what deriving everything would, and reads no more as history grows."""

import random

import pytest

from lineway.binder.edges import LONG_UNIT
from lineway.rules.lineage.edges import Edge
from lineway.store.corrections import Corrections
from lineway.store.history import Unit, derive
from lineway.store.work import Work, enqueue
from tests.binder.test_any_order import SEEDS
from tests.support.events import BEGINNING, SPARK_ACTION, column, dataset, event, lifecycle, mapped, symlink, under
from tests.support.graph import open_graph

HIVE, LAKE = "hive://metastore", "s3://lake"


def some_run(rng, number):
    """Events as (hour of arrival, event). Most come on time; runs overlap, and say more as they go."""
    hour, late = number + rng.randrange(3), rng.choice([0] * 8 + [5, 40])
    sources = [dataset(LAKE, name) for name in rng.sample(["a", "a", "b", f"file{number}", f"file{number // 3}"], 2)]
    target, options = dataset(LAKE, rng.choice("xxxxy")), {}
    if rng.random() < 0.3:
        options["job_facets"] = SPARK_ACTION
        target = dataset(LAKE, target["name"], lifecycleStateChange=lifecycle(rng.choice(["OVERWRITE", "ALTER"])))
    options |= {
        "run": str(number),
        "job": rng.choice(["one"] * 5 + ["two", f"job{number // 2}"]),
        "run_facets": under("dag", rng.choice([f"day{number // 4}", f"alone{number}", f"alone{number}"])),
    }
    columns = {name: [column(rng.choice(sources), rng.choice("pq"))] for name in rng.sample("uvw", rng.randrange(3))}
    outputs = [
        mapped(target, columns),
        *rng.choice([[]] * 4 + [[mapped(dataset(LAKE, "z"), {"u": [column(sources[0], "p")]})]]),
    ]
    events = [(hour, event(sources[: rng.randrange(3)], [target], "START", hour=hour, **options))]
    for kind in rng.choice([["COMPLETE"]] * 6 + [[], ["FAIL"], ["COMPLETE", "FAIL"], ["COMPLETE", "OTHER"]]):
        hour += rng.choice([0, 0, 0, 1, 6])
        events.append((hour, event(sources, outputs, kind, hour=hour, **options)))
    return [(hour + rng.choice([0, late]), each) for hour, each in events]


async def correct_something(connection, rng):
    """Dated within the history, which a real correction, dated now, never is in a test."""
    kind, subjects = rng.choice(
        [("retire-job", "SELECT job FROM variant"), *[("delete-asset", "SELECT address FROM binding")] * 2]
    )
    if rng.random() < 0.3:
        changed = await connection.fetch("DELETE FROM correction RETURNING subject")
    else:
        changed = await connection.fetch(
            "INSERT INTO correction (kind, subject, made_at, made_by, description, reason)"
            " VALUES ($1, $2, $3::timestamptz + $4 * interval '1 hour', '', '', '') RETURNING subject",
            kind,
            rng.choice(sorted(subject for (subject,) in await connection.fetch(subjects))),
            BEGINNING,
            rng.randrange(50),
        )
    await enqueue(connection, Work(corrected={subject for (subject,) in changed}))


async def assert_as_if_derived_afresh(connection):
    units = {Unit(*row) for row in await connection.fetch("SELECT asset, pipeline FROM asset_use")}
    derived = await derive(connection, units, await Corrections.load(connection))
    stored = await connection.fetch(f"SELECT target, pipeline, {', '.join(Edge._fields)} FROM edge")
    assert {tuple(row) for row in stored} == {(*unit, *edge) for unit in derived for edge in derived[unit].edges}


@pytest.mark.parametrize("seed", SEEDS)
async def test_each_pass_gives_what_deriving_everything_would(graph, seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr("lineway.binder.edges.LONG_UNIT", rng.choice([0, 2, 6, LONG_UNIT]))
    monkeypatch.setattr("lineway.store.work.PASS_WEIGHT", rng.choice([1, 1000]))  # 1 puts evidence ahead of the queue
    arrivals = sorted((each for number in range(30) for each in some_run(rng, number)), key=lambda each: each[0])
    while arrivals:
        for _ in range(rng.choice([1, 1, 3])):
            size = rng.choice([1, 1, 3])
            await graph.send(*(each for _, each in arrivals[:size]))
            del arrivals[:size]
        await graph.binder.drain()
        if rng.random() < 0.06:
            await correct_something(graph.connection, rng)
        elif rng.random() < 0.04:
            await graph.configure(pathRules=rng.choice([[], [f"{LAKE}/file*"]]))
        await graph.binder.drain()
        await assert_as_if_derived_afresh(graph.connection)


async def test_an_edge_that_comes_back_finds_what_replaced_its_columns_meanwhile(graph, monkeypatch):
    monkeypatch.setattr("lineway.binder.edges.LONG_UNIT", 0)
    for hour, (name, target_column) in enumerate([("a", "u"), ("b", "v"), ("c", "u"), ("d", "v"), ("a", "v")]):
        source = dataset(LAKE, name)
        await graph.send(
            event([source], [mapped(dataset(LAKE, "x"), {target_column: [column(source, "p")]})], hour=hour)
        )
        await graph.binder.drain()
    assert await graph.columns() == ["a.p>x.v"]


def many_spellings(table):
    """So that the table keeps its asset, and the addresses that join it have to move."""
    return event(
        [dataset(HIVE, f"{schema}.{name}") for schema in ("db", "dB", "Db", "DB") for name in (table, table.upper())]
    )


async def test_siblings_that_a_survey_passes_over_still_follow_a_new_symlink(graph):
    await graph.configure(pathRules=[f"{LAKE}/merged/*"])
    await graph.send(*(event([dataset(LAKE, f"merged/file{n}")], "x", hour=n, job=f"job{n}") for n in range(20)))
    await graph.send(many_spellings("t"))
    await graph.binder.drain()
    await graph.send(event([dataset(LAKE, "merged/new", symlinks=symlink(HIVE, "db.t"))], hour=21))
    assert await graph.edges() == ["t>x"] * 20


async def test_locations_that_a_survey_passes_over_still_follow_their_table(graph):
    for n in range(20):
        await graph.send(event([dataset(LAKE, f"v{n}", symlinks=symlink(HIVE, "db.t"))], hour=n))
        await graph.send(event([dataset(LAKE, f"v{n}")], "x", hour=n, job=f"job{n}"))
    await graph.send(many_spellings("u"))
    await graph.binder.drain()
    await graph.send(event([dataset(HIVE, "db.t", symlinks=symlink(HIVE, "db.u"))], hour=31))
    assert await graph.edges() == ["u>x"] * 20
    assert len(await graph.names()) == 2


def daily(hour, sources, target="table", job="load", **options):
    sources, target = [dataset(LAKE, name) for name in sources], dataset(LAKE, target)
    options |= {"run": str(hour), "job": job, "run_facets": under("dag", f"day{hour}")}
    return [
        event(sources, [target], "START", hour=hour, **options),
        event(sources, [mapped(target, {"u": [column(each, "p") for each in sources]})], hour=hour, **options),
    ]


def twice_into_a_new_target(hour):
    return daily(2 * hour, ["a"], f"out{hour}") + daily(2 * hour + 1, ["b"], f"out{hour}")


HISTORIES = {
    "a new file replaces": lambda hour: daily(hour, [f"file{hour}", "lookup"]),
    "a new file is appended": lambda hour: daily(hour, [f"file{hour}", "lookup"], job_facets=SPARK_ACTION),
    "a new job name": lambda hour: daily(hour, ["a", "b"], job=f"load{hour}"),
    "two sources in turn": lambda hour: daily(hour, ["ab"[hour % 2]]),
    "micro-batches of one attempt": lambda hour: [
        event("ab"[hour % 2], "x", hour=hour, run_facets=under("stream", "the only one"))
    ],
    "a new contested target": twice_into_a_new_target,
    "a new sibling under a path rule": lambda hour: daily(hour, [f"merged/file{hour}"]),
    "a new location of a table": lambda hour: [
        event("a", [dataset(LAKE, f"v{hour}", symlinks=symlink(HIVE, "db.t"))], hour=hour)
    ],
}


async def rows_read(connection):
    await connection.execute("SELECT pg_stat_force_next_flush()")
    return await connection.fetchval(
        "SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_user_tables WHERE relname <> 'work'"
    )


@pytest.fixture
async def own_graph(migrated_url):
    """Statistics that autovacuum took of another test's few rows would mislead the planner until its next round."""
    async with open_graph(migrated_url) as graph:
        yield graph


@pytest.mark.parametrize("history", HISTORIES)
async def test_a_run_reads_no_more_rows_after_a_longer_history(own_graph, history):
    graph = own_graph
    await graph.configure(pathRules=[f"{LAKE}/merged/*"])
    costs = []
    for first, last in ((0, 50), (51, 450)):
        await graph.send(*(each for hour in range(first, last) for each in HISTORIES[history](hour)))
        await graph.binder.drain()
        before = await rows_read(graph.connection)
        for each in HISTORIES[history](last):
            await graph.send(each)
            await graph.binder.drain()
        costs.append(await rows_read(graph.connection) - before)
    assert 0 < costs[1] < costs[0] + 100
