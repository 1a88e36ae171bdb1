import json
import os
import signal
import time

import pytest

from tests.faults.stack import Stack, frozen, killed
from tests.faults.storm import KINDS_OF_FAULT, storm
from tests.faults.traffic import Load, bodies
from tests.support.events import event
from tests.support.running import INGEST, eventually
from tests.support.topics import events_in_topic
from tests.support.workload import archived, identities, workload

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]


@pytest.fixture(scope="module")
def small(servers, tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("small"), *servers, workers=1) as stack:
        yield stack


def test_killing_freezing_and_cutting_off_each_process_loses_nothing(servers, tmp_path):
    with Stack(tmp_path, *servers, binders=1) as stack:
        outcome = storm(stack, event_count=8000, fault_count=KINDS_OF_FAULT, seed=7)
    assert outcome["replies"]["none"]  # The faults met requests.


def test_workers_come_and_go_under_load_and_nothing_is_archived_twice(servers, tmp_path):
    with Stack(tmp_path, *servers, workers=0) as stack:
        load, sent = Load(stack.ingest), []
        old = []
        for seed in range(3):
            new = [stack.add("resolver"), stack.add("writer")]
            events = workload(3000, seed)
            acknowledged = load.send(bodies(events), seconds=4)
            for worker in new:
                worker.wait_until_ready()
            assert [worker.terminate() for worker in old] == [0] * len(old)
            acknowledged()
            old, sent = new, sent + events
        stack.admin.settle()
        kept = archived(stack.database_url)
    assert sorted(set(kept)) == identities(sent)
    assert len(kept) == events_in_topic(stack.kafka)  # which has any repeats that were the client's


@pytest.mark.parametrize("fault", [frozen, killed])
def test_without_kafka_the_gateway_refuses_in_time_and_then_recovers(small, fault):
    def refusal_seconds():
        began = time.monotonic()
        reply = small.ingest.http.post(INGEST, json=event())
        assert (reply.status_code, reply.headers["retry-after"]) == (503, "1")
        return time.monotonic() - began

    with fault(small.brokers[0]):
        eventually(lambda: refusal_seconds() < 4, seconds=40)  # tried again only for a busy test machine's sake
        eventually(lambda: small.gateway.get("/readyz").status_code == 503)
        assert small.gateway.get("/healthz").status_code == 200
    Load(small.ingest).send(bodies([event(run=fault.__name__)]), seconds=0.1)()
    assert fault.__name__ in {run["runId"] for run in small.admin.export("run")}
    small.wait_until_ready()


def test_without_postgres_the_gateway_accepts_and_the_workers_wait(small):
    events = workload(200, seed=9)
    with killed(small.postgres):
        Load(small.ingest).send(bodies(events), seconds=0.5)()
        assert small.gateway.get("/readyz").status_code == 200
        for service in (small.api, *small.resolvers, *small.writers):
            eventually(lambda service=service: service.get("/readyz").status_code == 503)
        assert 'lineway_worker_up{worker="writer"} 0.0' in small.writers[0].get("/metrics").text
    small.wait_until_ready()
    small.admin.settle()
    assert set(archived(small.database_url)) >= set(identities(events))


def test_sigterm_lets_a_request_finish(small):
    gateway = small.add("gateway")
    gateway.wait_until_ready()

    def slowly():
        body = json.dumps(event(run="drained")).encode()
        yield body[:10]
        time.sleep(1)
        os.kill(gateway.pid, signal.SIGTERM)
        time.sleep(0.5)
        yield body[10:]

    assert small.ingest.http.post(gateway.url + INGEST, content=slowly()).status_code == 200
    assert gateway.terminate() == 0
    assert "drained" in {run["runId"] for run in small.admin.export("run")}
