"""The ingest contract, with and without Kafka."""

import gzip
import json
import random

import pytest

from lineway.base.config import KafkaConfig
from lineway.rules.lineage import archive
from tests.support.events import dataset, event, fqn
from tests.support.running import INGEST, eventually, running
from tests.support.servers import fetch

NOISE = random.Random(1).randbytes(2 << 20).hex()


@pytest.fixture(scope="module", params=["embedded", "kafka"])
def server(request, new_database):
    kafka = None
    if request.param == "kafka":
        kafka = KafkaConfig(
            bootstrap_servers=request.getfixturevalue("kafka").bootstrap_servers, prefix="routes", partitions=2
        )
    with new_database() as url, running(url, kafka) as lineway:
        yield lineway


@pytest.fixture
def own(request):
    """An event whose edge no other test makes."""
    name = f"t{random.Random(request.node.name).getrandbits(48)}"
    return event(["a"], [name], job=name)


def post(server, body, path=INGEST, **headers):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return eventually(
        lambda: (reply := server.http.post(path, content=body, headers=headers)).status_code != 503 and reply
    )


def arrived(server, own):
    return (fqn("a"), fqn(own["job"]["name"])) in server.edges()


def archived(server):
    return b"\n".join(
        archive.split_line(line)[0]
        for (body,) in fetch(server.config.dsn, "SELECT body FROM chunk")
        for line in archive.unpack(body)
    )


def with_run_facets(own, **facets):
    return own | {"run": own["run"] | {"facets": facets}}


@pytest.mark.parametrize(
    "change",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"00+00:00", b"00.123456789"),
        lambda text: text.replace(b'"facets": {}', b'"facets": {"x": [NaN, -Infinity, "\\ud83d", "\xff"]}'),
    ],
    ids=["windows", "no zone", "not quite JSON"],
)
def test_what_real_producers_send_is_taken(server, own, change):
    reply = post(
        server,
        change(json.dumps(own, indent=1).encode()),
        "/api/v1/lineage",
        authorization=f"Bearer Bearer {server.token}",
    )
    assert (reply.status_code, reply.json()["status"]) == (200, "success")
    assert arrived(server, own)


def test_gzip_in_several_members(server, own):
    text = json.dumps(own).encode()
    assert (
        post(server, gzip.compress(text[:50]) + gzip.compress(text[50:]), **{"content-encoding": "gzip"}).status_code
        == 200
    )
    assert arrived(server, own)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"eventTime": "soon"}, "eventTime"),
        ({"eventType": "DONE"}, "eventType"),
        ({"job": None}, "`job`"),
        ({"job": {"namespace": "n", "name": ""}}, "$.job.name"),
        ({"inputs": [{"name": "t"}]}, "$.inputs[0]"),
        ({"run": {}}, "runId"),
    ],
)
def test_a_malformed_event_is_refused_with_the_field(server, own, change, cause):
    reply = post(server, own | change)
    assert reply.status_code == 400
    assert cause in reply.json()["message"]


@pytest.mark.parametrize(
    ("body", "encoding", "status"),
    [
        (b"", "", 400),
        (b'{"eventTime": "2026', "", 400),
        (b'{"x":' + b"[" * 100_000, "", 400),
        (b"{}", "gzip", 400),
        (b"{}", "br", 415),
        (gzip.compress(b" " * (33 << 20)), "gzip", 413),
    ],
    ids=["empty", "cut off", "deep", "not gzip", "brotli", "bomb"],
)
def test_a_body_that_is_no_event_is_refused(server, body, encoding, status):
    assert post(server, body, **{"content-encoding": encoding}).status_code == status


@pytest.mark.parametrize(
    ("wrap", "failures"), [(list, "failed_events"), (lambda events: {"events": events}, "failedEvents")]
)
def test_a_batch_lists_its_failures_and_keeps_the_rest(server, own, wrap, failures):
    reply = post(server, wrap([3, own, {"job": {}}]), f"{INGEST}/batch").json()
    assert (reply["status"], reply["summary"]) == ("partial_success", {"received": 3, "successful": 1, "failed": 2})
    assert [failure["index"] for failure in reply[failures]] == [0, 2]
    assert arrived(server, own)


@pytest.mark.parametrize("shape", [b"[%b]", b'{"before": [{}], "events": [%b], "after": {"a": [1]}}'])
def test_an_event_that_is_nested_too_deeply_costs_its_batch_nothing(server, own, shape):
    deep = b'{"x": %b}' % (b"[" * 100_000 + b"]" * 100_000)
    own["job"]["facets"] = {"documentation": {"description": 'Brackets ]} and a quote " in text [\\'}}
    reply = post(server, shape % b", ".join([deep, b"7", json.dumps(own).encode(), b"[0]"]), f"{INGEST}/batch").json()
    failures = reply.get("failed_events") or reply["failedEvents"]
    assert [failure["index"] for failure in failures] == [0, 1, 3]
    assert "nested too deeply" in failures[0]["reason"]
    assert arrived(server, own)


@pytest.mark.parametrize("end", [b"", b"]" * 99_999, b"]" * 100_001, b"]" * 100_000 + b"x", b'"open'], ids=len)
def test_a_deep_batch_that_is_also_broken_is_refused(server, end):
    assert post(server, b"[" * 100_000 + end, f"{INGEST}/batch").status_code == 400


def test_a_batch_has_a_limit_and_a_wrong_path_is_no_redirect(server, own):
    assert post(server, [{}] * 10_001, f"{INGEST}/batch").status_code == 413
    assert post(server, own, f"{INGEST}/").status_code in (404, 405)


def test_a_huge_logical_plan_gets_in(server, own):
    assert (
        post(
            server, with_run_facets(own, **{"spark.logicalPlan": {"plan": [NOISE] * 5 + [NOISE[: 2 << 20]]}})
        ).status_code
        == 200
    )
    assert arrived(server, own)


def test_what_cannot_fit_the_broker_is_refused(server, own):
    expected = 413 if server.config.kafka.bootstrap_servers else 200
    assert post(server, with_run_facets(own, custom=NOISE)).status_code == expected


def test_secrets_reach_neither_graph_nor_archive(server, own):
    own["inputs"].append(dataset("sqlserver://h;UID=sa;PWD=hunter2", "d.dbo.t"))
    own["job"]["facets"] = {"sql": {"query": "CREATE USER u IDENTIFIED BY 'hunter2'"}}
    assert post(server, own).status_code == 200
    assert ("mssql://h:1433.d.dbo.t", fqn(own["job"]["name"])) in server.edges()
    stored = archived(server) + str(fetch(server.config.dsn, "SELECT text FROM query")).encode()
    assert b"IDENTIFIED BY" in stored
    assert b"hunter2" not in stored


def test_switching_ingest_off_asks_producers_to_retry(server, own):
    server.configure(enabled=False)
    try:
        reply = eventually(lambda: (reply := server.http.post(INGEST, json=own)).status_code == 503 and reply)
        assert reply.headers["retry-after"] == "1"
    finally:
        server.configure(enabled=True)
    assert post(server, own).status_code == 200
