"""Seeded streams of distinct events, and what the archive holds of them."""

import json
import random

from lineway.rules.lineage.archive import split_line, unpack
from tests.support.events import (
    SPARK_ACTION,
    SPARK_APPLICATION,
    column,
    event,
    lifecycle,
    mapped,
    schema,
    table,
    under,
)
from tests.support.servers import fetch

EVENTS_PER_APPLICATION = 4


def workload(count, seed=0, jobs=40):
    """Spark applications, shuffled. Some fail or change their source, so a lost event changes the graph."""
    rng = random.Random(seed)
    events = [
        each for number in range(count // EVENTS_PER_APPLICATION) for each in application(number, rng, seed, jobs)
    ]
    rng.shuffle(events)
    return events


def application(number, rng, seed, jobs):
    """Returns the events of one run of one of `jobs` Spark applications."""
    job, run, hour = rng.randrange(jobs), f"run-{seed}-{number}", number / 60
    source = table(f"t{job + rng.choice([1, 1, 1, 2])}", schema=schema("id", "total"))
    target = table(f"t{job}", lifecycleStateChange=lifecycle("OVERWRITE"))
    written = mapped(target, {"id": [column(source, "id")]})
    whole = {"job": f"app{job}", "run": run, "job_facets": SPARK_APPLICATION}
    action = {
        "job": f"app{job}.write",
        "run": f"{run}-write",
        "run_facets": under(f"app{job}", run),
        "job_facets": SPARK_ACTION | {"sql": {"query": f"SELECT {number}"}},
    }
    return [
        event(kind="START", hour=hour, **whole),
        event([source], [target], "START", hour=hour + 0.001, **action),
        event([source], [written], "FAIL" if rng.random() < 0.1 else "COMPLETE", hour=hour + 0.002, **action),
        event(hour=hour + 0.003, **whole),
    ]


def identities(events):
    return sorted((each["run"]["runId"], each["eventType"]) for each in events)


def archived(database_url):
    """The `identities` of the archive's events, with any repeats."""
    chunks = fetch(database_url, "SELECT body FROM chunk")
    return identities(json.loads(split_line(line)[0]) for (body,) in chunks for line in unpack(body))
