"""schemathesis sends each route what its OpenAPI allows and forbids. None may answer with a server error."""

import json
import os
import subprocess
import sys

import pytest

from lineway.local.demo import demo_events
from tests.support.poison import too_wide
from tests.support.running import eventually
from tests.support.servers import fetch

EXAMPLES = os.environ.get("LINEWAY_TEST_EXAMPLES", "15")
SEED = os.environ.get("LINEWAY_TEST_SEED", "1")


def real_values(lineway):
    """schemathesis's configuration: most parameters name things that exist, so that requests get past the 404s."""
    assets, pipelines = ([record["fqn"] for record in lineway.export(kind)] for kind in ("asset", "pipeline"))
    runs = lineway.export("run")
    runs = [run for run in runs if run["namespace"] == runs[0]["namespace"]]
    values = {
        **dict.fromkeys(("query.asset", "query.source", "query.target", "path.fqn"), assets),
        "query.fqn": assets[: len(pipelines)] + pipelines,
        "query.pipeline": pipelines,
        "query.namespace": [runs[0]["namespace"]],
        "query.runId": [run["runId"] for run in runs],
        "path.id": [letter["id"] for letter in lineway.get("/dead-letters")["items"]],
    }
    dictionaries = [f"d{number} = {{ values = {json.dumps(each)} }}" for number, each in enumerate(values.values())]
    uses = [f'"{name}" = {{ dictionary = "d{number}", probability = 0.7 }}' for number, name in enumerate(values)]
    return "\n".join(["[dictionaries]", *dictionaries, "[parameters]", *uses])


def fuzz(lineway, folder, *options):
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{lineway.url}/openapi.json", *options]
    command += ["--checks=not_a_server_error", "--phases=fuzzing", f"--max-examples={EXAMPLES}", f"--seed={SEED}"]
    command += ["--suppress-health-check=all", "--generation-database=none", "--request-timeout=120", "--no-color"]
    command += ["--header", f"Authorization: Bearer {lineway.token}"]
    return subprocess.run(command, cwd=folder).returncode


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_no_request_gives_a_server_error(lineway, tmp_path):
    lineway.send(*demo_events(), too_wide())
    (tmp_path / "schemathesis.toml").write_text(real_values(lineway))
    # These come last: they can switch ingest off, whose 503 is no fault, and revoke the token.
    statuses = [
        fuzz(lineway, tmp_path, *(f"--{side}-tag={tag}" for tag in ("settings", "tokens")))
        for side in ("exclude", "include")
    ]
    assert statuses == [0, 0]
    eventually(lambda: fetch(lineway.config.dsn, "SELECT FROM work") == [])  # the binder has survived it all
