"""The work that one more run causes does not grow with its job's history."""

import pytest

from tests.support.events import SPARK_ACTION, column, dataset, event, mapped, symlink, under
from tests.support.graph import open_graph

HIVE, LAKE = "hive://metastore", "s3://lake"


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
    "a new target, replaced once": twice_into_a_new_target,
    "a new sibling under a path rule": lambda hour: daily(hour, [f"merged/file{hour}"]),
    "a new location of a table": lambda hour: [
        event("a", [dataset(LAKE, f"v{hour}", symlinks=symlink(HIVE, "db.t"))], hour=hour)
    ],
}


async def rows_read(connection):
    """Postgres counts them. Tables that are empty at rest are queues, whose dead rows depend on vacuum's timing."""
    await connection.execute("SELECT pg_stat_force_next_flush()")
    return await connection.fetchval(
        "SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_user_tables WHERE n_tup_ins > n_tup_del"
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
        await graph.drain()
        before = await rows_read(graph.connection)
        for each in HISTORIES[history](last):
            await graph.send(each)
            await graph.drain()
        costs.append(await rows_read(graph.connection) - before)
    assert 0 < costs[1] < costs[0] + 100
