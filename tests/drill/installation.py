"""Lineway as the port's admin sets it up: with sign-in, names, a crawl, a restricted schema and watches."""

import contextlib
import json
import os
import subprocess

import httpx

from lineway.local.ports import LOOPBACK, free_port
from tests.airflow.cluster import answers, service
from tests.drill.night import SPARK_PIPELINE
from tests.producers.graph import FOLDER
from tests.support.environments import virtual_environment
from tests.support.running import Lineway, eventually
from tests.support.up import LINEWAY, Up

GROUPS = {"admin": ["platform"], "analyst": ["staff"]}
PROVIDER = ["oidc-provider-mock==0.3.4", "authlib==1.6.5"]  # Later versions of Authlib lack a field that it reads.
RESTRICTED = "warehouse.port.customs."
WATCHED = ["reports.board_pack", "reports.lane_report", "reports.daily_boxes", "marts.haulier_rebates"]
UNREPORTED_EDGES = [
    ("terminal.hauliers", "live.haulier_visits"),
    ("terminal.containers", "gate.arrivals"),
    ("terminal.tariffs", "ops.box_charges"),
    ("ops.line_accounts", "science.line_risk"),
]
CONFIRMED_JOBS = [
    ("flink", "haulier_visits"),
    ("flink", "arrivals"),
    ("flink", "monitors"),
    ("airflow", "operations.box_charges"),
]


def fqn(table):
    schema = table.partition(".")[0]
    if schema in ("gate", "reefer"):
        return f'broker."{table}"'
    return f"lake.default.{table}" if schema == "yard" else f"warehouse.port.{table}"


@contextlib.contextmanager
def lineway_with_sign_in(folder):
    """Yields a client for each person of GROUPS, who has signed in at the provider and made a personal token."""
    port = free_port()
    issuer = f"http://{LOOPBACK}:{port}"
    people = [f"--user-claims={json.dumps({'sub': name, 'groups': groups})}" for name, groups in GROUPS.items()]
    provider = [virtual_environment(*PROVIDER) / "bin" / "oidc-provider-mock", f"--port={port}"]
    oidc = {"ISSUER": issuer, "CLIENT_ID": "lineway", "CLIENT_SECRET": "secret"}
    oidc |= {"ADMIN_GROUPS": "platform", "VIEWER_GROUPS": "staff"}
    variables = os.environ | {f"LINEWAY_OIDC_{name}": value for name, value in oidc.items()}
    with service([*provider, *people], os.environ, folder / "provider.log"):
        eventually(lambda: answers(f"{issuer}/.well-known/openid-configuration"))
        with Up(folder / "lineway", env=variables) as up:
            yield {name: _sign_in(up.lineway.url, name) for name in GROUPS}


def _sign_in(url, name):
    with httpx.Client(base_url=f"{url}/api/v1", headers={"X-Requested-With": "lineway"}, timeout=120) as browser:
        agreed = browser.post(browser.get("/sign-in").headers["location"], data={"sub": name})
        signed_in = browser.get(agreed.headers["location"])
        assert signed_in.status_code == 303, signed_in.text
        return Lineway(url, browser.post("/personal-tokens", json={"name": "drill"}).raise_for_status().json()["token"])


def set_names(admin):
    """Trino has its own names for the tables of Postgres and of Spark."""
    mapping = {"postgres://*": "warehouse", "kafka://*": "broker", "trino://*": "trino", f"file:{FOLDER}/lake": "lake"}
    aliases = {"trino.port": "warehouse.port", "trino.lake": "lake.default"}
    admin.configure(namespaceToServiceMapping=mapping, tableAliases=aliases)
    admin.call("PUT", "/restrictions", {"restrictions": [{"assets": f"{RESTRICTED}*", "groups": ["customs"]}]})


def crawl(admin, url):
    subprocess.run([*LINEWAY, "catalog", "crawl", url], env=os.environ | admin.env, check=True)
    admin.settle()


def add_watches(admin, receiver):
    """The first channel may see everything, and the second is in no group."""
    for name, groups in {"customs": ["customs"], "everyone": []}.items():
        admin.call("POST", "/channels", {"name": name, "url": f"{receiver.url}/{name}", "groups": groups})
        for table in WATCHED:
            admin.call("POST", "/watches", {"asset": fqn(table), "channel": name})


def close_blind_spots(admin):
    """Does what the blind spots of lookup joins, functions and dropped reads ask for."""
    for source, target in UNREPORTED_EDGES:
        admin.call("POST", "/corrections", {"kind": "add-edge", "source": fqn(source), "target": fqn(target)})
    for namespace, job in CONFIRMED_JOBS:
        admin.call("POST", "/corrections", {"kind": "confirm-job", "namespace": namespace, "job": job})
    admin.call("POST", "/corrections", {"kind": "confirm-pipeline", "pipeline": SPARK_PIPELINE})
    admin.settle()


def impact(person, table, column):
    """Gives None if Lineway refuses the question, as it does for a hidden table."""
    reply = person.http.get("/api/v1/impact", params={"asset": fqn(table), "column": column})
    return None if reply.status_code == 404 else reply.raise_for_status().json()
