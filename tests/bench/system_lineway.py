"""Lineway's production processes, with Kafka or embedded."""

import json
import subprocess
import time

from lineway.base.config import KafkaConfig
from lineway.store.work import Kind
from lineway.stream.kafka import Names
from tests.bench.client import ShortfallError, accepted
from tests.bench.interpreters import lineway_python, released_python
from tests.bench.rig import PARTITIONS, SESSION_SECONDS, clean_environment, wait_until
from tests.bench.spark_events import METASTORE
from tests.bench.system import Stored, System
from tests.support.running import SECRET_KEY

_AFTER_TABLE_EDGES = {Kind.SQL, Kind.SCHEMA, Kind.FLOW}  # This work reads SQL, and derives from what it says.


class Lineway(System):
    name = "lineway"
    ingest_path = "/api/v1/lineage"
    python = staticmethod(lineway_python)
    program = ("-m", "lineway.cli")
    binder_count = 0  # This counts the processes that run only binders.
    kinds_of_work = "SELECT DISTINCT kind FROM work"

    def start(self):
        self.create_database()
        broker = self.rig.kafka.bootstrap_servers if self.uses_kafka else None
        kafka = KafkaConfig(bootstrap_servers=broker, prefix=self.prefix, partitions=PARTITIONS)
        variables = {
            "LINEWAY_DATABASE_URL": self.database_url,
            "LINEWAY_SECRET_KEY": SECRET_KEY,
            "LINEWAY_KAFKA_BOOTSTRAP_SERVERS": broker or "",
            "LINEWAY_KAFKA_PREFIX": self.prefix,
            "LINEWAY_KAFKA_PARTITIONS": str(PARTITIONS),
            "LINEWAY_KAFKA_SESSION_SECONDS": str(SESSION_SECONDS),
        }

        def run(*arguments):
            command = [self.python(), "-P", "-m", "lineway.cli", *arguments]
            done = subprocess.run(command, env=clean_environment() | variables, capture_output=True, text=True)
            if done.returncode:
                raise ShortfallError(done.stderr[-2000:])
            return done.stdout.strip()

        run("migrate")
        self.token = run("token", "create", "bench", "--scope", "admin")

        def spawn(role, count):
            command = [self.python(), "-P", *self.program, role]
            return self.spawn(role, count, lambda port: (command, variables | {"LINEWAY_PORT": str(port)}), "/readyz")

        resolvers = self.counts.consumers if self.uses_kafka else 0
        self.gateways, self.consumers = spawn("gateway", self.counts.gateways), spawn("resolver", resolvers)
        spawn("writer", min(resolvers, 1))
        self.binders = spawn("binder", self.binder_count)
        (self.api,) = spawn("api", 1)  # always, for `pending`
        self.wait_for_services()
        if resolvers:
            self.rig.wait_for_group(Names(kafka).resolver_group, resolvers)
            self.rig.wait_for_group(Names(kafka).writer_group, 1)

    def caught_up(self):
        """Far cheaper than /status. Events are archived in the transaction that queues the binder's work on them."""
        archived, work, dead = self.row(
            f"""
            SELECT (SELECT coalesce(sum(events), 0) FROM chunk), ARRAY({self.kinds_of_work}),
                (SELECT reason FROM dead_letter LIMIT 1)
            """
        )
        if dead:
            raise ShortfallError(f"Lineway dead-lettered an event: {dead}")
        if archived < self.sent:
            return False
        if not self.edges_stored_at and _AFTER_TABLE_EDGES.issuperset(work):
            self.edges_stored_at = time.perf_counter()
        return not work

    def stored(self):
        def pending():
            return self.api.http.get("/api/v1/status", headers={"Authorization": f"Bearer {self.token}"}).json()

        counts = """
            SELECT (SELECT count(*) FROM visible_run WHERE shown_state <> 'RUNNING'),
                (SELECT count(*) FROM visible_edge)
        """
        found = Stored(*self.row(counts))
        # Only a resolver's commit of its offsets may still be under way.
        wait_until(lambda: pending().get("pending") == 0, "`pending` to reach 0", seconds=15)
        return found

    def node_of(self, table):
        return f"{METASTORE}.default.{table}"

    async def lineage(self, client, node, depth, columns):
        query = {"asset": node, "upstream": depth, "downstream": depth, "columns": columns}
        reply = accepted(await client.get("/api/v1/graph", **query))
        graph = json.loads(reply.body)
        if graph["truncated"]:
            raise ShortfallError("Lineway cut its reply short")
        return reply.seconds, len(graph["nodes"]), sum(len(edge["columns"] or ()) for edge in graph["edges"])


class Embedded(Lineway):
    name = "embedded"
    uses_kafka = False


class Released(Lineway):
    """Lineway 0.1.0, from this repository's history. It reads no SQL."""

    name = "released"
    python = staticmethod(released_python)
    kinds_of_work = "SELECT 'any' FROM work LIMIT 1"
