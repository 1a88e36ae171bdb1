import contextlib
import json
import re
import subprocess
from functools import partial
from pathlib import Path

import httpx
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from lineway.api import status
from lineway.local import conda
from lineway.local.ports import LOOPBACK, free_port
from tests.support.events import event
from tests.support.poison import too_wide
from tests.support.running import eventually, running

ROOT = Path(__file__).parents[2]
ALERTS, DASHBOARD = ROOT / "deploy/monitoring/alerts.yaml", ROOT / "deploy/monitoring/dashboard.json"
MANUAL = (ROOT / "docs/operations.md").read_text()


@pytest.fixture
def lineway(migrated_url, monkeypatch):
    monkeypatch.setattr(status, "GAUGE_SECONDS", 0.1)
    with running(migrated_url) as server:
        yield server


def test_every_metric_that_is_named_exists_and_the_gauges_are_true(lineway):
    def samples():
        families = list(text_string_to_metric_families(lineway.http.get("/metrics").text))
        return {sample.name: sample.value for family in families for sample in family.samples}

    lineway.configure(autoCreateEntities=False)
    lineway.send(event(["a"], ["b"]), too_wide())
    gauges = {"lineway_dead_letters_held": 1, "lineway_unresolved_datasets": 2, "lineway_lag": 0}
    eventually(lambda: gauges.items() <= samples().items())
    served = samples().keys() | set(re.findall(r"# TYPE (\w+)", lineway.http.get("/metrics").text))
    named = set(re.findall(r"\b(?:lineway|process)_\w+", ALERTS.read_text() + DASHBOARD.read_text() + MANUAL))
    assert len(named) > 10
    assert named - served == set()


def test_the_runbook_has_every_alert():
    (group,) = yaml.safe_load(ALERTS.read_text())["groups"]
    assert {rule["alert"] for rule in group["rules"]} == set(re.findall(r"`(Lineway\w+)`", MANUAL))


@pytest.mark.slow
def test_prometheus_loads_the_rules_and_has_data_for_every_panel(lineway, tmp_path):
    def answers(query):
        assert prometheus.poll() is None, "Prometheus refused the rules"
        with contextlib.suppress(httpx.TransportError):
            reply = httpx.get(f"http://{address}/api/v1/query", params={"query": query}, verify=False)
            assert reply.status_code != 400, reply.text
            return reply.is_success and reply.json()["data"]["result"]
        return None

    scrape = {"job_name": "lineway", "static_configs": [{"targets": [lineway.url.removeprefix("http://")]}]}
    every = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config = {"global": every, "rule_files": [str(ALERTS)], "scrape_configs": [scrape]}
    (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(config))
    address, program = f"{LOOPBACK}:{free_port()}", conda.environment(["prometheus=2"]) / "bin" / "prometheus"
    lineway.send(too_wide())
    with subprocess.Popen([program, f"--web.listen-address={address}"], cwd=tmp_path) as prometheus:
        try:
            for panel in json.loads(DASHBOARD.read_text())["panels"]:
                for target in panel["targets"]:
                    eventually(partial(answers, target["expr"].replace("$__rate_interval", "1m")))
            eventually(partial(answers, 'ALERTS{alertname="LinewayDeadLetters"}'))
        finally:
            prometheus.kill()
