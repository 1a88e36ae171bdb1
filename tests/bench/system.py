"""A system under test: its processes on an empty database, and the tally of what it must have stored."""

import contextlib
import os
import secrets
import signal
import time
from collections import Counter
from typing import NamedTuple

import asyncpg

from tests.bench.client import Client, ShortfallError, post_flat_out
from tests.bench.rig import Service, cpu_seconds, wait_until
from tests.support.servers import fresh_database


class Counts(NamedTuple):
    consumers: int = 1  # Lineway's resolvers
    gateways: int = 1


class Stored(NamedTuple):
    finished_runs: int
    edges: int


class System(contextlib.ExitStack):
    """Subclasses give `start`, `caught_up`, `stored` and `lineage`. With `api`, they also start what serves reads."""

    name: str
    ingest_path: str
    poll_seconds = 0.03
    uses_kafka = True
    token = ""

    def __init__(self, rig, counts, api=False):
        super().__init__()
        self.rig, self.counts, self.with_api = rig, counts, api
        self.prefix = f"bench-{secrets.token_hex(4)}"
        self.topic = f"{self.prefix}.events"
        self.consumers, self.gateways, self.services = [], [], []
        self.sent = self._finished_runs = 0
        self._edges = {}
        self.edges_stored_at = None  # `caught_up` sets this if table edges are queryable before all else is.

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def create_database(self, template="template1"):
        self.database_url = self.enter_context(fresh_database(self.rig.postgres.url, template))
        self.connection = self.rig.run(asyncpg.connect(self.database_url))
        self.callback(lambda: self.rig.run(self.connection.close()))

    def row(self, statement, *arguments):
        return self.rig.run(self.connection.fetchrow(statement, *arguments))

    def spawn(self, role, count, launch, ready_path):
        services = [Service(self.rig.folder, role, launch, ready_path) for _ in range(count)]
        for service in services:
            self.callback(service.stop)
            service.start(wait=False)
        self.services += services
        return services

    def wait_for_services(self):
        for service in self.services:
            service.wait_until_ready()

    def ingest_client(self):
        return Client([gateway.port for gateway in self.gateways], self.token, self.ingest_path)

    def read_client(self):
        return Client([self.api.port], self.token)

    def expect(self, load):
        self.sent += len(load.messages)
        self._finished_runs += load.finished_runs
        self._edges |= load.edges

    def expect_as_first(self, workload):
        """Systems read real captures differently, so each later round must leave what this system's first one did."""
        workload.finished_runs, workload.edges = self.stored()
        self._finished_runs = workload.finished_runs
        if not workload.edges:
            raise ShortfallError("The captures left no edge")

    def wait(self):
        def done():
            for service in self.services:
                if not service.running:
                    raise service.failure("died")
            return self.caught_up()

        wait_until(done, f"{self.name} to store {self.sent:,} events", every=self.poll_seconds)

    def verify(self):
        expected, stored = Stored(self._finished_runs, sum(self._edges.values())), self.stored()
        if stored != expected:
            raise ShortfallError(f"{self.name} holds {stored}, not {expected}")

    def drain(self, load):
        """Times a backlog from the moment that its consumers, frozen while Kafka took it, are let go."""
        self.expect(load)
        self._signal_consumers(signal.SIGSTOP)
        try:
            self.rig.produce(self.topic, load.messages)
            stop = self._start_timing(load)
        finally:
            self._signal_consumers(signal.SIGCONT)
        self.wait()
        return stop()

    def post(self, load, **options):
        """Times events from the first request until reads show them, or with no consumers until the last answer."""
        self.expect(load)
        stop = self._start_timing(load)
        latencies = self.rig.run(post_flat_out(self.ingest_client(), load, **options))
        if self.counts.consumers:
            self.wait()
        return stop(), latencies

    def fill(self, load):
        if self.uses_kafka:
            self.drain(load)
        else:
            self.post(load)

    def vacuumed_bytes(self):
        self.row("VACUUM ANALYZE")
        return self.row("SELECT pg_database_size(current_database())")[0]

    def _signal_consumers(self, number):
        for consumer in self.consumers:
            os.kill(consumer.pid, number)

    def _cpu(self):
        used = Counter(postgres=cpu_seconds(self.rig.postgres.pid), harness=time.process_time())
        if self.uses_kafka:
            used["kafka"] = cpu_seconds(self.rig.kafka.pid)
        for service in self.services:
            used[service.name] += cpu_seconds(service.pid)
        return used

    def _start_timing(self, load):
        before, began, events = self._cpu(), time.perf_counter(), len(load.messages)
        self.edges_stored_at = None

        def stop():
            seconds = time.perf_counter() - began
            edges_seconds = self.edges_stored_at - began if self.edges_stored_at else seconds
            cpu = {role: 1e6 * (used - before[role]) / events for role, used in self._cpu().items()}
            rates = {"rate": events / seconds, "edges_rate": events / edges_seconds}
            return {"events": events, "seconds": seconds, **rates, "cpu_us": cpu}

        return stop
