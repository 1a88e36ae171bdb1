import json

import pytest

from lineway.ingest import stages
from lineway.stream.kafka import Names
from tests.support.events import event
from tests.support.poison import refusing, too_wide
from tests.support.topics import publish
from tests.support.workload import archived, identities


def good_events(name):
    return [event([f"{name}{n}"], [f"{name}{n + 1}"], job=name, run=f"{name}-{n}") for n in range(200)]


@pytest.mark.parametrize("mode", ["lineway", "lineway_kafka"])
def test_one_poisonous_event_among_200_is_the_only_dead_letter_whichever_stage_it_fails_in(mode, request, monkeypatch):
    lineway, resolve, sent = request.getfixturevalue(mode), stages.resolve, []

    def resolve_with_a_bug(events, *options):
        if any(b"trips-a-bug" in each.body for each in events):
            raise KeyError("password=opensesame")
        return resolve(events, *options)

    monkeypatch.setattr(stages, "resolve", resolve_with_a_bug)
    with refusing(lineway.config.dsn, "cursed"):
        for number, (name, poison, stage, reason) in enumerate(
            [
                ("load", too_wide(), "resolver", "501 inputs and 501 outputs"),
                ("bug", event(job="bug", run="trips-a-bug"), "resolver", "KeyError"),
                ("refused", event(job="refused", run="cursed"), "writer", "CheckViolationError"),
            ],
            start=1,
        ):
            good = good_events(name)
            lineway.send(*good[:77], poison, *good[77:])
            sent += good
            letters = lineway.get("/dead-letters")
            newest = lineway.get(f"/dead-letters/{letters['items'][0]['id']}")
            assert (letters["total"], newest["stage"], json.loads(newest["event"])) == (number, stage, poison)
            assert newest["reason"].startswith(reason)
            assert "opensesame" not in newest["reason"]
            assert len(lineway.export("run")) == len(lineway.edges()) == len(sent)
    assert set(archived(lineway.config.dsn)) == set(identities(sent))


def test_whatever_is_put_on_a_topic_is_scrubbed_and_stops_no_worker(lineway_kafka):
    kafka = lineway_kafka.config.kafka
    names, leaky = Names(kafka), event(["a"], ["b"], run_facets={"conf": {"password": "opensesame"}})
    garbage = [b'{"password": "opensesame", ', b"\xff\x00", b"", b"[" * 100_000, b'{"eventTime": 1}']
    publish(kafka, names.events, *garbage, json.dumps(leaky).encode())
    publish(kafka, names.resolved, b"not facts")
    publish(kafka, names.dead_letters, b"\x93\x01\x02\x03")
    assert len(lineway_kafka.edges()) == 1
    letters = [lineway_kafka.get(f"/dead-letters/{each['id']}") for each in lineway_kafka.get("/dead-letters")["items"]]
    assert sorted(each["stage"] for each in letters) == ["resolver"] * 5 + ["writer"] * 2
    assert all(each["origin"].startswith(kafka.prefix) for each in letters)
    assert "opensesame" not in json.dumps(letters) + lineway_kafka.http.get("/api/v1/archive").text
    assert not any(lineway_kafka.call("POST", f"/dead-letters/{each['id']}/retry")["stored"] for each in letters)
    assert lineway_kafka.get("/status")["deadLetters"] == 7
