"""Marquez, as the runnable jar that Maven Central serves."""

import json
import secrets
from urllib.parse import urlsplit

from lineway.local import conda
from lineway.local.ports import LOOPBACK, free_port
from tests.bench.client import accepted
from tests.bench.spark_events import FILES
from tests.bench.system import Stored, System
from tests.support.spark import jar

COORDINATE = "io.github.marquezproject:marquez-api:0.50.0"


class Marquez(System):
    name = "marquez"
    ingest_path = "/api/v1/lineage"
    uses_kafka = False

    def start(self):
        java = [conda.environment(["openjdk=17"]) / "bin" / "java", "-Xmx2g", "-jar", jar(COORDINATE)]
        self.create_database()
        user, password = f"marquez_{secrets.token_hex(4)}", secrets.token_hex()
        self.row("SET scram_iterations = 4096")  # the least that its driver accepts
        self.row(f"CREATE ROLE {user} SUPERUSER LOGIN PASSWORD '{password}'")
        database = f"jdbc:postgresql://{LOOPBACK}:{self.rig.postgres.port}{urlsplit(self.database_url).path}"

        def launch(port):
            listener = {"type": "http", "bindHost": LOOPBACK}
            settings = {
                "server": {
                    "applicationConnectors": [listener | {"port": port}],
                    "adminConnectors": [listener | {"port": free_port()}],
                    "requestLog": {"appenders": []},
                },
                "db": {"driverClass": "org.postgresql.Driver", "url": database, "user": user, "password": password},
                "migrateOnStartup": True,
                "logging": {"level": "WARN"},
                "search": {"enabled": False},
                "graphql": {"enabled": False},
            }
            file = self.rig.folder / f"{user}.json"
            file.write_text(json.dumps(settings))
            return [*java, "server", file], {}

        (self.api,) = self.gateways = self.spawn("marquez", 1, launch, "/api/v1/namespaces")
        self.wait_for_services()

    def caught_up(self):
        return True  # it answers after it has written

    def stored(self):
        counts = """
            SELECT (SELECT count(DISTINCT run_uuid) FROM run_states WHERE state = 'COMPLETED'),
                (SELECT count(DISTINCT (i.dataset_uuid, o.dataset_uuid))
                FROM job_versions_io_mapping i JOIN job_versions_io_mapping o USING (job_uuid)
                WHERE i.io_type = 'INPUT' AND o.io_type = 'OUTPUT')
        """
        return Stored(*self.row(counts))

    def node_of(self, table):
        schema, name = table.split(".")
        return f"dataset:{FILES}:/lake/{schema}.db/{name}"

    async def lineage(self, client, node, depth, columns):
        """Its depth counts jobs, and its walk also turns sideways. Columns have a route of their own, not timed."""
        reply = accepted(await client.get("/api/v1/lineage", nodeId=node, depth=depth))
        return reply.seconds, sum(each["type"] == "DATASET" for each in json.loads(reply.body)["graph"]), 0
