"""What every system under test shares: one Postgres, one Kafka, and the way its processes are run and watched."""

import asyncio
import contextlib
import os
import signal
import tempfile
import time
from functools import cached_property
from pathlib import Path

import httpx
import psutil
import uvloop
from confluent_kafka import Consumer, ConsumerGroupState, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient

from lineway.local.kafka import LocalKafka
from lineway.local.ports import LOOPBACK, free_port
from lineway.local.postgres import LocalPostgres
from lineway.local.server import LocalServer
from tests.bench.client import ShortfallError

PARTITIONS = 2
# Longer than any preloading, during which consumers are frozen and must keep their partitions.
SESSION_SECONDS = 25


def wait_until(condition, what, every=0.05, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise ShortfallError(f"Waited {seconds} s for {what}")
        time.sleep(every)


def wait_until_quiet(seconds):
    """Keeps one system's background work out of the next one's slice."""
    for _ in range(int(10 * seconds)):
        if psutil.cpu_percent(0.1) < 15:
            return


def clean_environment():
    unwanted = ("LINEWAY_", "DATA_RENTGEN", "PYTHONDONTWRITEBYTECODE")
    return {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}


def cpu_seconds(pid):
    """With its children's, living or ended: Postgres works in those."""
    total, parent = 0, psutil.Process(pid)
    for process in [parent, *parent.children()]:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


class Service(LocalServer):
    """One process. `launch(port)` gives its command and its own variables."""

    stop_signal = signal.SIGKILL  # its database and topics are thrown away

    def __init__(self, folder, role, launch, ready_path):
        self.name, self.port = role, free_port()
        super().__init__(folder / f"{role}-{self.port}")
        self.url, self._ready_path = f"http://{LOOPBACK}:{self.port}", ready_path
        self._command, self._variables = launch(self.port)
        self.http = httpx.Client(base_url=self.url, trust_env=False, verify=False, timeout=120)

    def _launch(self):
        self._spawn(self._command, env=clean_environment() | self._variables, cwd=self.data_dir)

    def _is_ready(self):
        with contextlib.suppress(httpx.TransportError):
            return self.http.get(self._ready_path).is_success

    def memory_mb(self):
        """Resident now, and at its peak."""
        status = dict(line.split(":", 1) for line in Path(f"/proc/{self.pid}/status").read_text().splitlines())
        return tuple(int(status[name].split()[0]) * 1024 / 1e6 for name in ("VmRSS", "VmHWM"))


class Rig(contextlib.ExitStack):
    """Servers start when first used."""

    def __init__(self, scale):
        super().__init__()
        self.scale = scale
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="lineway-bench-")))
        self.run = self.enter_context(asyncio.Runner(loop_factory=uvloop.new_event_loop)).run
        self.templates = {}

    def scaled(self, size, least=1):
        return max(least, round(size * self.scale))

    @cached_property
    def postgres(self):
        return self.enter_context(LocalPostgres(self.folder / "postgres"))

    @cached_property
    def kafka(self):
        return self.enter_context(LocalKafka(self.folder / "kafka", anonymous=True))

    @cached_property
    def kafka_admin(self):
        return AdminClient(self._kafka_options)

    @property
    def _kafka_options(self):
        return {"bootstrap.servers": self.kafka.bootstrap_servers, "log_level": 0}

    def produce(self, topic, messages):
        errors = []
        options = {
            "compression.type": "zstd",
            "compression.level": 1,
            "linger.ms": 50,
            "batch.size": 900_000,
            "queue.buffering.max.messages": 0,
            "delivery.report.only.error": True,
            "on_delivery": lambda error, _: errors.append(error),
        }
        producer = Producer(self._kafka_options | options)
        producer.list_topics(topic)
        for key, body in messages:
            producer.produce(topic, body, key)
        if producer.flush(120) or errors:
            raise ShortfallError(f"Kafka did not take every event: {errors[:1]}")

    def topic_size(self, topic):
        with contextlib.closing(Consumer(self._kafka_options | {"group.id": "bench"})) as consumer:
            return sum(consumer.get_watermark_offsets(TopicPartition(topic, n), 30)[1] for n in range(PARTITIONS))

    def wait_for_group(self, group, size):
        def formed():
            with contextlib.suppress(KafkaException):
                found = self.kafka_admin.describe_consumer_groups([group])[group].result()
                at_work = [member for member in found.members if member.assignment.topic_partitions]
                return found.state == ConsumerGroupState.STABLE and len(at_work) == size

        wait_until(formed, f"group {group} to form", every=0.1)
