"""Sends events while processes are killed, frozen and cut off, then compares the result with an undisturbed run's.

The long form: python -m tests.faults.storm --events 1000000 --faults 200 [--brokers 3]
"""

import contextlib
import itertools
import random
import shutil
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import httpx

from lineway.local.postgres import LocalPostgres
from lineway.store.frozen_sessions import SILENCE
from tests.faults.outcome import assert_nothing_lost, assert_same_lines, save_export
from tests.faults.sessions import mid_statement
from tests.faults.stack import (
    SHORT_SESSION,
    Stack,
    cut_off_from_kafka,
    cut_off_from_postgres,
    frozen,
    killed,
    own_servers,
)
from tests.faults.traffic import PATIENCE_SECONDS, REPLICA, Load, Traffic, refuse_poison
from tests.support.events import WAREHOUSE
from tests.support.running import eventually
from tests.support.servers import kill

FAULTS_AT_ONCE = 4
KINDS_OF_FAULT = 22
_SECONDS_TO_CATCH = 8


class Storm:
    """Each kind of fault comes in turn, several at once, each with a slice of the traffic."""

    def __init__(self, stack, traffic, seed, say):
        self._stack, self._traffic, self._rng, self._say = stack, traffic, random.Random(seed), say
        self._brokers, self._struck = list(stack.brokers), defaultdict(threading.Lock)
        self.load, self.faults = Load(stack.ingest), Counter()

    def run(self):
        """Half-way, the settings change, and of three brokers one is lost for good."""
        kinds, count = self._kinds(), len(self._traffic.slices)
        turns = itertools.chain.from_iterable(self._rng.sample(kinds, len(kinds)) for _ in itertools.count())
        steps = [(self._strike, n, *next(turns), random.Random(self._rng.random())) for n in range(count)]
        steps.insert(count // 2, (self._half_way,))
        with ThreadPoolExecutor(FAULTS_AT_ONCE) as pool:
            list(pool.map(lambda step: step[0](*step[1:]), steps))

    def _kinds(self):
        """Each is some processes, a fault, and whether it must come in the middle of a statement."""
        stack = self._stack
        consumers, workers = [stack.resolvers, stack.writers], [stack.resolvers, stack.writers, stack.binders]
        everything = [*workers, [stack.gateway], self._brokers, [stack.postgres]]
        kinds = [
            *itertools.product(everything, [killed, frozen], [False]),
            *itertools.product([*consumers, [stack.gateway]], [cut_off_from_kafka], [False]),
            *itertools.product(workers, [frozen, cut_off_from_postgres], [True]),
            ([stack.api], killed, False),
        ]
        assert len(kinds) == KINDS_OF_FAULT
        return kinds

    def _strike(self, number, group, fault, aimed, rng):
        seconds = rng.uniform(0, 1)
        if fault is not killed:  # Half of the workers that hold locks stay away until they have lost them.
            seconds += SILENCE.total_seconds() + 1.5 if aimed and rng.random() < 0.5 else SHORT_SESSION + 0.5
        victim = rng.choice([each for each in group if not self._struck[each].locked()] or group)
        with self._struck[victim]:
            acknowledged = self.load.send(self._traffic.slices[number], min(seconds, SHORT_SESSION) + 1)
            time.sleep(rng.uniform(0.2, 0.8))
            if victim in group:  # A broker may have been lost meanwhile.
                assert victim.running, victim.failure("ended by itself")
                self._hold(number, victim, fault, aimed, seconds)
        acknowledged()

    def _hold(self, number, victim, fault, aimed, seconds):
        with contextlib.ExitStack() as held:
            aim = mid_statement(self._stack.database_url, victim, fault, _SECONDS_TO_CATCH)
            if not (caught := aimed and held.enter_context(aim)):
                held.enter_context(fault(victim))
            what = fault.__name__.replace("_", " ") + (" mid-statement" if caught else "")
            self.faults[what] += 1
            self._say(f"{number + 1}: {victim.name} {what} for {seconds:.1f} s")
            time.sleep(seconds)
        if victim in (self._stack.postgres, *self._brokers):  # Otherwise the next faults would meet only idle workers.
            victim.wait_until_ready()

    def _half_way(self):
        merge_replica(self._stack.admin)
        self._say("The settings have changed")
        if len(self._brokers) == 3:
            with self._struck[lost := self._rng.choice(self._brokers)]:
                self._brokers.remove(lost)
                kill(lost)
            self._say("A broker is lost")


def merge_replica(admin):
    def mapped(namespace):
        with contextlib.suppress(httpx.TransportError):
            mapping = {"namespace": namespace, "service": "warehouse"}
            reply = admin.http.post("/api/v1/system/settings/mappings", json=mapping)
            assert reply.status_code in (200, 503), reply.text
            return reply.is_success
        return False

    for namespace in (WAREHOUSE, REPLICA):
        eventually(lambda namespace=namespace: mapped(namespace), PATIENCE_SECONDS)


def undisturbed_export(folder, traffic):
    """It comes from one binder with no broker, on a Postgres of its own, with the final settings from the start."""
    with LocalPostgres(folder / "postgres", {"fsync": "off"}) as postgres, Stack(folder, postgres, [], 0) as quiet:
        refuse_poison(quiet.database_url)
        merge_replica(quiet.admin)
        load = Load(quiet.ingest, reply_seconds=PATIENCE_SECONDS)
        for bodies in traffic.slices:
            load.send(bodies, seconds=0.1)()
        return save_export(quiet, folder / "export.jsonl")


def storm(stack, event_count, fault_count, seed, say=print):
    began = time.monotonic()

    def tell(text):
        say(f"{time.monotonic() - began:4.0f} s  {text}")

    traffic = Traffic(event_count, fault_count, seed)
    tell(f"Made {traffic.event_count:,} events")
    refuse_poison(stack.database_url)
    faults = Storm(stack, traffic, seed, tell)
    with ThreadPoolExecutor(1) as beside:
        expected = beside.submit(undisturbed_export, stack.data_dir / "undisturbed", traffic)
        expected.add_done_callback(lambda _: tell("The undisturbed run has ended"))
        faults.run()
        stack.wait_until_ready()
        tell("The faults have ended")
        export = save_export(stack, stack.data_dir / "export.jsonl")
        tell("The workers have caught up")
        archived = assert_nothing_lost(stack, traffic)
        records = assert_same_lines(export, expected.result())
    tell("Nothing is lost, and the export equals the undisturbed run's")
    counts = {"events": traffic.event_count, "archived": archived, "dead letters": len(traffic.dead_letters)}
    return counts | {"records": records, "replies": dict(faults.load.replies), "faults": dict(faults.faults)}


@click.command()
@click.option("--events", default=100_000)
@click.option("--faults", default=50)
@click.option("--brokers", type=click.Choice([1, 3]), default=1)
@click.option("--seed", default=1)
def main(events, faults, brokers, seed):
    folder = Path(tempfile.mkdtemp(prefix="lineway-storm-"))
    click.echo(f"Logs and exports are in {folder}, which stays if the test fails")
    with own_servers(folder, brokers) as servers, Stack(folder, *servers, binders=1) as stack:
        click.echo(storm(stack, events, faults, seed, click.echo))
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
