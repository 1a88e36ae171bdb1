"""The SQL lane never holds up table edges, reads each statement once, and survives its analyser."""

import os
import signal
from datetime import timedelta

import pytest

from lineway.admin.retention import apply_retention
from lineway.binder import pieces
from lineway.binder.pieces import Stage, take_lease
from lineway.binder.sql import analyser as analysing
from lineway.binder.sql import queue
from lineway.binder.sql.analyser import Analyser
from lineway.rules.lineage.evidence import decode
from lineway.rules.reading.questions import Question
from lineway.rules.sql.results import TablesNamed
from lineway.store.database import connect_worker
from tests.support.events import event, model, schema, table, with_sql


@pytest.fixture
def asked(monkeypatch):
    """Lists the questions that reach the analyser."""
    questions, answer = [], analysing.analyser.answer

    def noting(new, *more):
        questions.extend(new)
        return answer(new, *more)

    monkeypatch.setattr(analysing.analyser, "answer", noting)
    return questions


async def without_sql_lane(graph):
    """Derives all that can be, and returns each edge's source, whether it stands, and whether it has columns."""
    while await graph.binder.take_turn(bulk=False):
        pass
    rows = await graph.connection.fetch(
        "SELECT fqn, current, length(columns) > 1 AS traced FROM visible_edge JOIN asset ON id = source"
    )
    return sorted((row["fqn"].rpartition(".")[2], row["current"], row["traced"]) for row in rows)


async def test_table_edges_do_not_wait_and_the_work_stays_pending(graph):
    await graph.send(model("b", "select v from dw.public.a", ["a"]))
    assert await without_sql_lane(graph) == [("a", True, False)]
    assert await graph.connection.fetchval("SELECT count(*) FROM work") > 0
    assert await graph.connection.fetchval("SELECT kind FROM gap") == "waiting sql"
    assert await graph.columns() == ["a.v>b.v"]
    assert await graph.connection.fetchval("SELECT count(*) FROM gap") == 0


async def test_sql_that_waits_supersedes_nothing(graph):
    query = "select a.v, hidden.{} from dw.public.a, dw.public.hidden"
    await graph.send(model("b", query.format("x"), ["a"]))
    await graph.drain()
    await graph.send(model("b", query.format("y"), ["a"], hour=1))
    assert await without_sql_lane(graph) == [("a", True, True), ("hidden", True, True)]
    await graph.send(model("b", "select v from dw.public.a", ["a"], hour=2))
    assert await graph.edges() == ["a>b"]


async def test_a_run_keeps_its_reading_while_its_next_event_waits(graph):
    facets = with_sql("insert into public.b (v) select v from public.hidden")
    await graph.send(event([], ["b"], "START", job_facets=facets))
    await graph.drain()
    await graph.send(event([], ["b", "log"], job_facets=facets))
    assert await without_sql_lane(graph) == [("hidden", True, True)]


async def test_a_statement_is_read_once_whatever_its_literals_and_job(graph, asked):
    for hour in range(3):
        await graph.send(
            model("b", f"select v from dw.public.a where day = 'd{hour}' -- do call r{hour}", ["a"], hour=hour)
        )
        await graph.drain()
        graph.forget()
    assert await graph.connection.fetchval("SELECT count(*) FROM variant") == 1
    await graph.send(model("b", "select v from dw.public.a where day = 'x'", ["a"], job="another"))
    await graph.drain()
    assert len(asked) == 2  # One question finds its tables, and the other its columns.


async def test_a_repeated_run_gives_the_lane_no_work(graph):
    def runs(hour):
        load = event([], [table("a", schema=schema("v"))], hour=hour)
        return load, model("b", "select * from dw.public.a", ["a"], hour=hour + 1)

    await graph.send(*runs(0))
    await graph.drain()
    await graph.send(*runs(2))
    await without_sql_lane(graph)
    assert await graph.connection.fetch("SELECT kind FROM work") == []


async def test_binders_share_the_sql_once_table_edges_have_caught_up(graph, monkeypatch):
    connection = graph.connection
    monkeypatch.setattr(pieces, "BEHIND", timedelta(hours=1))
    monkeypatch.setattr(pieces, "LEASE", timedelta(hours=1))
    await graph.send(event(["a"], ["b"]))
    await connection.execute("UPDATE work SET accepted_at = now() - interval '2 hours'")
    await without_sql_lane(graph)
    queue_row = "INSERT INTO work (accepted_at, kind, ids, bulk) VALUES (now(), 'sql', $1, false)"
    await connection.executemany(queue_row, [(range(1000),)] * 3)

    async def takers():
        return sum([await take_lease(connection, Stage.SQL, bulk=False) is not None for _ in range(3)])

    assert await takers() == 1
    await connection.execute("UPDATE binder_state SET behind_at = '-infinity'")
    assert await takers() == 2


async def test_a_binder_follows_schemas_while_another_does_and_leaves_it_only_the_watches(graph, graph_url):
    await graph.send(
        model("b", "select * from dw.public.a", ["a"], hour=5), model("d", "select * from dw.public.c", ["c"])
    )
    await graph.drain()
    changing = [event([], [table("a", schema=schema(name))], hour=hour) for hour, name in enumerate("uv")]
    await graph.send(*changing, event([], [table("c", schema=schema("w"))]))
    await without_sql_lane(graph)
    async with connect_worker(graph_url) as other:
        await other.execute("SELECT pg_advisory_lock(hashtext('lineway.schemas'))")
        await graph.binder.run_piece(Stage.SCHEMAS, bulk=False)
    queued = await graph.connection.fetch("SELECT kind, size FROM work ORDER BY kind")
    assert list(map(tuple, queued)) == [("schema", 1), ("sql", 2)]
    assert await graph.connection.fetchval("SELECT count(*) FROM schema_watch") == 0
    assert await graph.columns() == ["a.v>b.v", "c.w>d.w"]
    assert await graph.connection.fetchval("SELECT count(*) FROM schema_watch") == 1


async def test_another_analysers_readings_are_made_again(graph):
    await graph.send(model("b", "select v from dw.public.a", ["a"]))
    await graph.drain()
    await queue.queue_outdated_readings(graph.connection)
    assert await graph.connection.fetchval("SELECT count(*) FROM work") == 0
    await graph.connection.execute("UPDATE sql_reading SET version = 1, fingerprint = 1; DELETE FROM sql_analysis")
    await queue.queue_outdated_readings(graph.connection)
    assert await graph.columns() == ["a.v>b.v"]
    assert await graph.connection.fetchval("SELECT version FROM sql_reading") == queue.READER_VERSION


async def test_retention_removes_the_analyses_that_nothing_uses(graph, graph_url):
    await graph.send(model("b", "select * from dw.public.a", ["a"]))
    await graph.drain()
    await graph.send(event([], [table("a", schema=schema("v"))]))
    await graph.drain()
    assert await graph.connection.fetchval("SELECT count(*) FROM sql_analysis") == 3
    await graph.connection.execute("UPDATE sql_analysis SET made = made - interval '2 days'")
    await apply_retention(graph_url, None, None)
    assert await graph.connection.fetchval("SELECT count(*) FROM sql_analysis") == 2
    assert await graph.columns() == ["a.v>b.v"]


@pytest.mark.slow
def test_a_script_that_overruns_costs_no_other_and_a_killed_analyser_costs_none():
    analyser, quick, slow = Analyser(cpu_seconds=0.1), Question((1,), "postgres"), Question((2,), "postgres")
    texts = {1: "select a from t", 2: ";".join(f"insert into t{n} select a + b * c from u{n}" for n in range(4000))}
    try:
        analyser.start()
        os.kill(analyser.process.pid, signal.SIGKILL)
        answers = analyser.answer([quick, slow, Question((1,), "mysql")], texts, 60)
    finally:
        analyser.stop()
    problems = [[each.reason for each in decode(answer, TablesNamed).problems] for answer in answers.values()]
    assert problems == [[], ["Reading the script takes over 0.1 s."], []]
