"""A Trino server with its bundled listener runs statements on a Postgres and an Iceberg catalog."""

import contextlib
import os
import subprocess

import httpx
from jgo.maven import MavenContext

from lineway.local import conda
from lineway.local.ports import LOOPBACK, free_port
from lineway.local.postgres import USER
from tests.airflow.cluster import service
from tests.producers.graph import FOLDER
from tests.producers.recorder import recorder
from tests.producers.recording.saving import JOBS, save
from tests.producers.recording.sources import warehouse
from tests.support.environments import cached
from tests.support.running import eventually

VERSION = "476"
PLUGINS = ["postgresql", "openlineage", "geospatial"]  # The first needs the types of the last.
# These are the listener's default types, and SELECT.
QUERY_TYPES = "ALTER_TABLE_EXECUTE,DATA_DEFINITION,DELETE,INSERT,MERGE,UPDATE,SELECT"
JAVA_OPTIONS = ["-Xmx2g", "-XX:TieredStopAtLevel=1", "-Djdk.attach.allowAttachSelf=true", "-Dfile.encoding=UTF-8"]
ICEBERG = {
    "connector.name": "iceberg",
    "iceberg.catalog.type": "TESTING_FILE_METASTORE",
    "hive.metastore.catalog.dir": "local:///",
    "fs.native-local.enabled": "true",
    "local.location": FOLDER / "lake",
}


def unpack(folder):
    project = MavenContext(repo_cache=FOLDER / "maven", timeout=600).project("io.trino", "trino-server")
    archive = project.at_version(VERSION).artifact(packaging="tar.gz").resolve()
    folder.mkdir()
    subprocess.run(["tar", "-xzf", archive, "--strip-components=1", "-C", folder], check=True)


def postgres_catalog(postgres, database):
    return {
        "connector.name": "postgresql",
        "connection-url": f"jdbc:postgresql://{LOOPBACK}:{postgres.port}/{database}",
        "connection-user": USER,
        "connection-password": postgres.password,
    }


def configure(port, catalogs, lineage_url, token):
    listener = "openlineage-event-listener"
    files = {
        "config": {
            "node.environment": "capture",
            "node.bind-ip": LOOPBACK,
            "node.internal-address": LOOPBACK,
            "http-server.http.port": port,
            "discovery.uri": f"http://{LOOPBACK}:{port}",
        },
        "event-listener": {
            "event-listener.name": "openlineage",
            f"{listener}.trino.uri": f"http://{LOOPBACK}:{port}",
            f"{listener}.trino.include-query-types": QUERY_TYPES,
            f"{listener}.transport.type": "HTTP",
            f"{listener}.transport.url": lineage_url,
            f"{listener}.transport.endpoint": "/api/v1/openlineage/lineage",
            f"{listener}.transport.api-key": token,
        },
        **{f"catalog/{name}": values for name, values in catalogs.items()},
    }
    for folder in ["etc/catalog", "plugin", "lake"]:
        (FOLDER / folder).mkdir(parents=True, exist_ok=True)
    for name, values in files.items():
        (FOLDER / "etc" / f"{name}.properties").write_text("".join(f"{key}={value}\n" for key, value in values.items()))


def execute(client, statement):
    """Follow Trino's client protocol to the statement's end, and return its error, if any."""
    reply = client.post("/v1/statement", content=statement)
    while True:
        for setting in ["Catalog", "Schema"]:
            if value := reply.headers.get(f"X-Trino-Set-{setting}"):
                client.headers[f"X-Trino-{setting}"] = value
        if "nextUri" not in reply.json():
            return reply.json().get("error")
        reply = client.get(reply.json()["nextUri"])


@contextlib.contextmanager
def trino_server(catalogs, plugins, lineage_url, token="unused"):
    """Yields a client of a running server."""
    home, port, log = cached(f"trino-{VERSION}", unpack), free_port(), FOLDER / "trino.log"
    java = conda.environment(["openjdk=25"]) / "bin" / "java"
    program = ["-cp", f"{home}/lib/*", "-Dconfig=etc/config.properties", "io.trino.server.TrinoServer"]
    headers = {"X-Trino-User": "analyst", "X-Trino-Source": "nightly-script"}
    configure(port, catalogs, lineage_url, token)
    for plugin in [*PLUGINS, *plugins]:
        (FOLDER / "plugin" / plugin).symlink_to(home / "plugin" / plugin)
    with (
        service([java, *JAVA_OPTIONS, *program], os.environ, log) as server,
        httpx.Client(base_url=f"http://{LOOPBACK}:{port}", headers=headers, timeout=120) as client,
    ):
        eventually(lambda: server.poll() is not None or "SERVER STARTED" in log.read_text(), 600)
        assert server.poll() is None, log.read_text()[-6000:]
        yield client


def capture():
    statements = (JOBS / "trino_bikes.sql").read_text().removesuffix(";\n").split(";\n\n")
    with warehouse() as postgres, recorder() as received:
        catalogs = {"warehouse": postgres_catalog(postgres, "warehouse"), "lake": ICEBERG}
        with trino_server(catalogs, ["iceberg"], received.url) as client:
            for statement in statements:
                error = execute(client, statement)
                assert bool(error) == statement.startswith("-- This one fails"), (statement, error and error["message"])
            eventually(lambda: len(received.posts) == 2 * len(statements))
    save(f"trino-{VERSION}/trino_bikes", received.posts)
