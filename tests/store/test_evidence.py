import pytest

from lineway.rules.lineage.facts import EVIDENCE_VERSION, Role
from lineway.rules.naming.ids import job_id, namespace_id, token_number
from tests.support.events import WAREHOUSE, at, dataset, event, schema, symlink, table, under
from tests.support.running import Lineway
from tests.support.servers import fetch

OBSERVERS = """
    SELECT name, role, version, o.namespace, job, token FROM observation o JOIN address ON id = subject ORDER BY 1
"""


def assert_that_the_token_is_kept(lineway, replay):
    issued = lineway.call("POST", "/tokens", {"name": "team", "scopes": ["ingest"]})
    sent = event(["a"], ["b"], run_facets=under("dag", "d1"))
    Lineway(lineway.url, issued["token"]).call("POST", "/lineage", sent)
    lineway.settle()
    token, dsn = token_number(issued["id"]), lineway.config.dsn
    sender = (EVIDENCE_VERSION, namespace_id("jobs"), job_id("jobs", "load"), token)
    for _ in range(2):
        assert list(map(tuple, fetch(dsn, OBSERVERS))) == [
            ("dw.public.a", Role.READER, *sender),
            ("dw.public.b", Role.WRITER, *sender),
        ]
        assert [tokens for (tokens,) in fetch(dsn, "SELECT tokens FROM run")] == [[token], [token]]
        fetch(dsn, "DELETE FROM observation")
        lineway.call("POST", "/replay", replay)
    assert lineway.get("/archive") == sent
    assert lineway.get("/run/events", namespace="jobs", runId="load-0")["events"] == [sent]


def test_evidence_keeps_its_sender_through_a_rebuild(lineway):
    assert_that_the_token_is_kept(lineway, {"rebuild": True})


@pytest.mark.slow
def test_the_sender_travels_through_kafka(lineway_kafka):
    assert_that_the_token_is_kept(lineway_kafka, {"source": "kafka"})


def test_a_dead_letter_keeps_its_sender_for_a_retry(lineway, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("lineway.rules.lineage.reports.MAX_ADDRESSES", 0)
        lineway.send(event(["retried"], ["b"]))
    (letter,) = lineway.get("/dead-letters")["items"]
    assert lineway.call("POST", f"/dead-letters/{letter['id']}/retry")["stored"]
    (issued,) = lineway.get("/tokens")
    assert fetch(lineway.config.dsn, "SELECT tokens FROM run") == [([token_number(issued["id"])],)]


async def test_a_run_keeps_every_token_that_sent_its_events(graph):
    for token in (7, -3, 7):
        await graph.send(event(["a"], ["b"]), token=token)
    assert await graph.connection.fetchval("SELECT tokens FROM run") == [-3, 7]


async def test_a_wrong_clock_hides_no_true_time(graph):
    await graph.send(event([], ["t"], hour=1), event([], ["t"], hour=2), event([], ["t"], hour=900_000))
    rows = await graph.connection.fetch("SELECT last_seen FROM observation ORDER BY 1")
    assert [row["last_seen"].isoformat() for row in rows] == [at(2), at(900_000)]


PATH = dataset("s3://lake", "t", symlinks=symlink(WAREHOUSE, "dw.public.t"))
ALIAS = table("alias", symlinks=symlink(WAREHOUSE, "dw.public.t"))


@pytest.mark.parametrize(
    ("later", "named"),
    [
        (event([table("u", schema=schema("id")), PATH], job="other", namespace="elsewhere"), set()),
        (event([ALIAS], ["u"], job="other"), set()),
        (event([], ["u"], namespace="elsewhere"), {"dw.public.u"}),
        (event([ALIAS], namespace="elsewhere"), {"dw.public.alias", "dw.public.t"}),
        (event(["v"]), {"dw.public.v"}),
    ],
)
async def test_only_what_can_change_a_name_is_queued_for_naming(graph, later, named):
    await graph.send(event([PATH, ALIAS], ["u"]))
    await graph.drain()
    await graph.send(later)
    queued = "SELECT name FROM address WHERE id IN (SELECT unnest(ids) FROM work WHERE kind = 'address')"
    assert {row["name"] for row in await graph.connection.fetch(queued)} == named
