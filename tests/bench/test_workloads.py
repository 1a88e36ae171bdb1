import json
import uuid
from datetime import datetime

import pytest

from lineway.ingest.stages import admit
from tests.bench.workloads import TODAY, Captures, Churn, Flood, SqlCaptures, Warehouse

WORKLOADS = {
    "warehouse": lambda seed: Warehouse(width=2, layers=3, seed=seed),
    "wide": lambda seed: Warehouse(width=1, layers=1, columns=1000, seed=seed),
    "churn": lambda seed: Churn(width=2, layers=3, seed=seed),
    "flood": lambda seed: Flood(batches=20, seed=seed),
    "captures": Captures,
    "sql": SqlCaptures,
}


def events_of(load):
    return [json.loads(body) for _, body in load.messages]


def names(events):
    datasets = [each for event in events for each in event["inputs"] + event["outputs"]]
    return {(each["namespace"], each["name"]) for each in datasets + [event["job"] for event in events]}


@pytest.mark.parametrize("make", WORKLOADS.values(), ids=WORKLOADS)
def test_a_workload_is_seeded_valid_and_counts_what_it_must_leave(make):
    workload = make(1)
    load = workload.next_rounds([0, 0])
    assert load == make(1).next_rounds([0, 0]) != make(2).next_rounds([0, 0])
    events = events_of(load)
    for (_, body), event in zip(load.messages, events, strict=True):
        admit(body)
        assert uuid.UUID(event["run"]["runId"]).version == 7
        assert datetime.fromisoformat(event["eventTime"]).date() == TODAY.date()
    finished = {event["run"]["runId"] for event in events if event["eventType"] in ("COMPLETE", "FAIL")}
    assert len(finished) == load.finished_runs
    if workload.edges:
        edges = {
            (event["job"]["name"], source["name"], target["name"])
            for event in events
            for source in event["inputs"]
            for target in event["outputs"]
        }
        assert len(edges) == sum(load.edges.values())
    assert not names(events) & names(events_of(workload.next_rounds([1])))
