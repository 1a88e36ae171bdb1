"""The graph depends on the set of events and on today's settings and catalog, and on nothing else."""

import os
import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta

import pytest

from lineway.admin.run_expiry import expire_runs
from lineway.binder.edges import LONG_UNIT
from lineway.store.history import Unit, edges_at
from tests.support.events import (
    BEGINNING,
    SPARK_ACTION,
    SPARK_APPLICATION,
    column,
    dataset,
    event,
    lifecycle,
    mapped,
    schema,
    symlink,
    under,
)

SEEDS = range(int(os.environ.get("LINEWAY_TEST_SEEDS", "12")))
HIVE, LAKE = "hive://metastore", "s3://lake"
SETTINGS = [
    {},
    {"namespaceToServiceMapping": {"postgres://main": "pg", "postgres://replica": "pg", HIVE: "lake"}},
    {"namespaceToServiceMapping": {"postgres://*": "pg", "file#east": "east"}, "pathRules": ["s3://lake/out/*"]},
    {"namespaceToServiceMapping": {"postgres://main": "pg", HIVE: "lake"}, "autoCreateEntities": False},
    {"namespaceToServiceMapping": {HIVE: "lake", "trino://": "trino"}, "tableAliases": {"trino.hive": "lake.default"}},
]
CATALOG = [
    {"fqn": "pg.shop.public.A", "columns": [{"name": "X"}, {"name": "y"}, {"name": "Y"}]},
    {"fqn": "pg.shop.sales.b"},
    {"fqn": "pg.shop.other.b"},
    {"fqn": "lake.main.db.t", "location": "s3://lake/wh/t"},
    {"fqn": "lake.main.db.t", "location": "s3://lake/wh/u", "columns": [{"name": "x"}]},
    {"fqn": "lake.main.db.u", "location": "s3://lake/wh/u"},
]


def some_dataset(rng):
    name, path = rng.choice("tu"), f"wh/{rng.choice('tu')}"
    return rng.choice(
        [
            dataset(
                f"postgres://{rng.choice(['main', 'replica'])}", rng.choice(["shop.public.a", "SHOP.A", "shop.b", "b"])
            ),
            dataset("postgres://main", f"shop.public.{rng.choice('abc')}", schema=schema(*rng.sample("xyz", 2))),
            dataset(LAKE, f"{path}/dt={rng.randrange(3)}"),
            dataset(LAKE, path, symlinks=symlink(rng.choice([HIVE, "s3://lake/wh"]), f"db.{name}")),
            dataset(LAKE, path, symlinks=rng.choice([{"_deleted": True}, None])),
            dataset(
                HIVE, f"db.{name}", symlinks=rng.choice([None, symlink(LAKE, path, "LOCATION"), symlink(HIVE, "db.t")])
            ),
            dataset("trino://query", f"hive.db.{name}"),
            dataset(LAKE, f"out/{rng.randrange(3)}"),
            dataset("file", "/tmp/scratch"),
        ]
    )


def some_history(rng):
    events = []
    for number in range(rng.randrange(10, 25)):
        namespace, job, hour = rng.choice(["east", "east", "west"]), rng.choice(["load", "clean"]), rng.randrange(30)
        application = f"application-{hour // 8}"
        parent = rng.choice(
            [{}, under("app", application, namespace=namespace), under("app", application, "dag", "d", namespace)]
        )
        spark = rng.random() < 0.3
        inputs = [some_dataset(rng) for _ in range(rng.randrange(4))]
        outputs = [some_dataset(rng) for _ in range(rng.choice([0, 1, 1, 1, 2]))]
        for kind in rng.choice(
            [
                ["COMPLETE"],
                ["START", "COMPLETE"],
                ["START", "RUNNING", "COMPLETE"],
                ["START", "FAIL", "COMPLETE"],
                ["START"],
            ]
        ):
            listed = []
            for output in outputs:
                if rng.random() < 0.3:
                    output = output | {
                        "facets": output["facets"]
                        | {"lifecycleStateChange": lifecycle(rng.choice(["OVERWRITE"] * 5 + ["DROP"]))}
                    }
                cite = [*inputs, some_dataset(rng)]
                columns = {
                    rng.choice("xyY"): [column(rng.choice(cite), rng.choice("xXy"), rng.choice(["IDENTITY", "JOIN"]))]
                    for _ in range(2)
                }
                listed.append(mapped(output, columns) if rng.random() < 0.5 else output)
            options = {"run_facets": parent if rng.random() < 0.9 else {}, "job_facets": SPARK_ACTION if spark else {}}
            made = event(
                inputs[: rng.randrange(1, 5)],
                listed,
                kind,
                hour=hour,
                run=str(number),
                job=job,
                namespace=namespace,
                **options,
            )
            events.append(made if rng.random() < 0.95 else made | {"run": None})
            hour += rng.randrange(3)
        if rng.random() < 0.2:
            events.append(
                event(hour=hour, run=application, job="app", namespace=namespace, job_facets=SPARK_APPLICATION)
            )
    return events


@pytest.mark.parametrize("seed", SEEDS)
async def test_order_repetition_batching_caches_and_past_settings_leave_no_trace(graph, seed, monkeypatch):
    rng = random.Random(seed)
    events, settings = some_history(rng), rng.choice(SETTINGS)
    tables = rng.sample(CATALOG, rng.randrange(len(CATALOG)))
    await graph.configure(**settings)
    await graph.register(*tables)
    await graph.send(*events)
    expected = await graph.export()
    assert any(record["record"] == "run" for record in expected)

    await graph.clear()
    monkeypatch.setattr("lineway.binder.neighbourhood.SAMPLE", 1 + seed % 2)
    monkeypatch.setattr("lineway.binder.edges.LONG_UNIT", seed % 3 or LONG_UNIT)
    shuffled = events + rng.sample(events, len(events) // 3)
    rng.shuffle(shuffled)
    steps = []
    while shuffled:
        size = rng.choice([1, 1, 2, 8])
        steps.append(lambda batch=shuffled[:size]: graph.send(*batch))
        del shuffled[:size]
    detours = [
        lambda: graph.configure(**rng.choice(SETTINGS)),
        lambda: graph.register(*rng.sample(CATALOG, 2)),
        lambda: graph.unregister(rng.choice(CATALOG)),
    ]
    last_change = rng.randrange(len(steps))
    for number, step in enumerate(steps):
        await step()
        if number < last_change and rng.random() < 0.3:
            await rng.choice(detours)()
        if number == last_change:
            await graph.unregister(*CATALOG)
            await graph.register(*tables)
            await graph.configure(**settings)
        if rng.random() < 0.7:
            await graph.binder.run_pass()
        if rng.random() < 0.2:
            graph.forget()
    assert await graph.export() == expected


def plain_runs(rng):
    """Runs of two jobs that overlap freely, in attempts that do too."""
    return [
        {
            "id": str(number),
            "job": rng.choice(["one", "one", "two"]),
            "attempt": rng.choice([None, None, "p", "q", "r", "s"]),
            "start": (start := rng.randrange(60)),
            "end": start + rng.choice([0, 1, 1, 9]),
            "state": rng.choice(["COMPLETE"] * 4 + ["FAIL"]),
            "sources": rng.choice(["a", "b", "c", "ab", "a", ""]),
            "target": rng.choice("xxy"),
        }
        for number in range(rng.randrange(5, 30))
    ]


def superseded_by_the_rule(runs, until=1000):
    """{(source, target): hour or None}, straight from the wording of the rule."""
    runs = [run for run in runs if run["start"] <= until]
    last_seen = defaultdict(int)
    for run in runs:
        for source in run["sources"]:
            key = (source, run["target"], run["job"])
            last_seen[key] = max(last_seen[key], min(run["end"], until))

    def began(run):
        return min(
            o["start"]
            for o in runs
            if o is run or (run["attempt"] and (o["job"], o["attempt"]) == (run["job"], run["attempt"]))
        )

    by_job = defaultdict(list)
    for (source, target, job), seen in last_seen.items():
        replacing = [
            run
            for run in runs
            if (run["job"], run["target"], run["state"]) == (job, target, "COMPLETE") and run["sources"]
        ]
        by_job[source, target].append(
            min((run["end"] for run in replacing if began(run) > seen and run["end"] <= until), default=None)
        )
    return {pair: None if None in hours else max(hours) for pair, hours in by_job.items()}


def hour_of(time):
    time = datetime.fromisoformat(time) if isinstance(time, str) else time
    return time and (time - BEGINNING) // timedelta(hours=1)


@pytest.mark.parametrize("seed", SEEDS)
async def test_superseding_follows_the_rule_now_in_the_past_and_after_retention(graph, seed, monkeypatch):
    monkeypatch.setattr("lineway.binder.edges.LONG_UNIT", seed % 3 or LONG_UNIT)
    rng = random.Random(seed)
    runs = plain_runs(rng)
    events = [
        event(
            run["sources"],
            run["target"],
            kind,
            hour=hour,
            run=run["id"],
            job=run["job"],
            run_facets=under("dag", run["attempt"]),
        )
        for run in runs
        for kind, hour in (("START", run["start"]), (run["state"], run["end"]))
    ]
    rng.shuffle(events)
    for start in range(0, len(events), 3):
        await graph.send(*events[start : start + 3])
        await graph.binder.drain()
    edges = await graph.export("edge")
    assert {(e["source"][-1], e["target"][-1]): hour_of(e["supersededAt"]) for e in edges} == superseded_by_the_rule(
        runs
    )

    names = dict(await graph.connection.fetch("SELECT id, right(fqn, 1) FROM asset"))
    units = {Unit(*row) for row in await graph.connection.fetch("SELECT target, pipeline FROM edge")}
    hour = rng.randrange(70)
    then = await edges_at(graph.connection, units, BEGINNING + timedelta(hours=hour))
    current_then = {
        (names[e.source], names[unit.target]) for unit in then for e in then[unit] if e.superseded_at is None
    }
    assert current_then >= {pair for pair, ending in superseded_by_the_rule(runs, hour).items() if ending is None}

    while await expire_runs(graph.connection, datetime.now(UTC) + timedelta(hours=1), 4):
        pass
    for settings in ({"autoCreateEntities": False}, {}):  # makes the binder derive every edge again
        await graph.configure(**settings)
        await graph.binder.drain()
    assert await graph.export("run") == []
    assert await graph.export("edge") == edges
