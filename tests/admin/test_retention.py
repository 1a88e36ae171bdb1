import asyncio
from datetime import UTC, datetime, timedelta

from lineway.admin import run_expiry
from lineway.admin.retention import apply_retention
from tests.cli.commands import run
from tests.support.events import column, event, fqn, mapped, table, under
from tests.support.running import eventually, running
from tests.support.servers import fetch
from tests.support.workload import archived, identities, workload

WEEK = timedelta(days=7)


def age(dsn):
    """Everything stored so far arrived a month ago."""
    month = "interval '30 days'"
    fetch(dsn, f"UPDATE chunk SET arrived = arrived - {month}")
    fetch(dsn, f"UPDATE run SET first_arrived = first_arrived - {month}, last_arrived = last_arrived - {month}")
    fetch(dsn, f"UPDATE query SET last_arrived = last_arrived - {month}")


def graph(lineway):
    return [record for record in lineway.export() if record["record"] != "run"]


def test_the_api_deletes_what_is_old_and_the_graph_outlives_it(lineway):
    dsn, old, new = lineway.config.dsn, workload(200, jobs=2), workload(8, seed=1, jobs=2)
    lineway.send(*old)
    age(dsn)
    lineway.send(*new)
    before = graph(lineway)
    asyncio.run(apply_retention(dsn, None, None))
    assert (archived(dsn), len(lineway.export("run"))) == (identities(old + new), 104)

    with running(dsn, retain_events_days=7, retain_runs_days=7):
        eventually(lambda: fetch(dsn, "SELECT count(*) FROM query") < [(50,)])
    assert archived(dsn) == identities(new)
    assert {each["runId"] for each in lineway.export("run")} == {each["run"]["runId"] for each in new}
    used = fetch(dsn, "SELECT query FROM run UNION SELECT kept_query FROM variant")
    texts = {id for (id,) in fetch(dsn, "SELECT id FROM query")}
    assert texts == {int.from_bytes(stamped[9:], signed=True) for (stamped,) in used if stamped}
    run(lineway, "replay", "--rebuild")
    assert graph(lineway) == before


def test_a_rebuild_keeps_lineage_whose_events_have_expired(lineway):
    lineway.send(event(["a"], ["b"], "START", run="long"), event(["c"], ["d"], job="old"))
    age(lineway.config.dsn)
    lineway.send(event([], ["b"], run="long", hour=1))
    before = lineway.export()
    asyncio.run(apply_retention(lineway.config.dsn, WEEK, None))
    assert "rebuilt 0 runs.\n1 run not rebuilt, only added to" in run(lineway, "replay", "--rebuild")
    assert lineway.export() == before
    assert lineway.edges() == [(fqn("a"), fqn("b")), (fqn("c"), fqn("d"))]


def test_a_replay_brings_back_no_part_of_an_expired_run(lineway):
    outputs = [mapped(table(target), {"id": [column(table(source), "id")]}) for source, target in ("ax", "by")]
    lineway.send(event(["a", "b"], ["x", "y"], "START", run="r"), event(["a", "b"], outputs, run="r", hour=1))
    age(lineway.config.dsn)
    asyncio.run(apply_retention(lineway.config.dsn, None, WEEK))
    assert "1 event passed over" in run(lineway, "replay", "--until", "2026-03-01T00:30")
    assert "2 events passed over" in run(lineway, "replay", "--rebuild")
    assert (lineway.edges(), lineway.export("run")) == ([(fqn("a"), fqn("x")), (fqn("b"), fqn("y"))], [])


async def test_one_pass_over_many_pages_deletes_every_run_of_an_attempt(graph, monkeypatch):
    monkeypatch.setattr(run_expiry, "_PAGES_AT_A_TIME", 1)
    steps = [event(["a"], ["b"], hour=n, job="app.step", run_facets=under("app", f"app-{n % 3}")) for n in range(150)]
    await graph.send(*steps)
    assert await graph.edges() == ["a>b"]
    assert await run_expiry.expire_runs(graph.connection, datetime.now(UTC) + WEEK, 7) == 153
    assert (await graph.export("run"), await graph.edges()) == ([], ["a>b"])
