"""OpenMetadata's own client and models, against the stand-in, the publisher's requests and Lineway's replies."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.integrations.openmetadata.beside import add_warehouse, column_pairs, name
from tests.support.environments import pinned_environment, uv
from tests.support.events import column, dataset, event, mapped, table

HERE = Path(__file__).parent
# Installed without their dependencies, among which is dbt, which downloads from GitHub while it installs.
CLIENT = ["openmetadata-ingestion==2.0.7.0", "collate-data-diff==0.11.18"]


@pytest.mark.slow
def test_the_real_client_agrees(beside, catalog, lineway):
    add_warehouse(catalog, "a", "b", "c")
    catalog.add_service("bus", "Kafka", bootstrapServers="k1:9092")
    catalog.add_topic("bus.clicks", "id")
    catalog.add_container("store.raw", "s3://raw/in", "id")
    beside.import_catalog()
    total = mapped(table("b"), {"total": [column(table("a"), "id", "AGGREGATION")]})
    summing = event(["a"], [total], job="sum.daily", job_facets={"sql": {"query": "SELECT count(id) FROM a"}})
    lineway.send(summing, event([dataset("kafka://k1", "clicks"), dataset("s3://raw", "in")], ["a"]))
    beside.publish()
    task = {
        "catalog": [catalog.url, catalog.token],
        "lineway": [lineway.url, lineway.token],
        "tables": [name(each) for each in "abc"],
        "requests": list(catalog.bodies),
        "event": summing,
    }

    python = pinned_environment(HERE / "openmetadata-client.txt") / "bin" / "python"
    uv("pip", "install", "--python", python, "--no-deps", *CLIENT)
    done = subprocess.run([python, HERE / "real_client.py"], input=json.dumps(task), capture_output=True, text=True)

    assert done.returncode == 0, done.stderr[-6000:]
    found = json.loads(done.stdout.splitlines()[-1])
    assert {kind: sorted(names) for kind, names in found["listed"].items()} == {
        "Table": task["tables"],
        "Topic": ["bus.clicks"],
        "Container": ["store.raw"],
        "Pipeline": ['openlineage."jobs-sum.daily"', "openlineage.jobs-load"],
        "DatabaseService": ["warehouse"],
        "MessagingService": ["bus"],
    }
    assert column_pairs(found["published"]) == ["id>total"]
    assert beside.edge("c", "a")["source"] == "Manual"
    assert len({path for path, _ in task["requests"]}) == 3
    assert found["requests"] == [body for _, body in task["requests"]]
    assert found["repliesAsRead"] == found["replies"]
    by_name, by_id, of_pipeline = found["replies"]
    assert by_id == by_name
    assert sorted(node["type"] for node in by_name["nodes"]) == ["container", "table", "topic"]
    assert of_pipeline["upstreamEdges"] == by_name["upstreamEdges"][:1]
    assert found["accepted"]["status"] == "success"
