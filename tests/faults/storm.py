"""Sends events while killing and freezing processes, then compares the result with a quiet run's.

The long form: python -m tests.faults.storm --events 100000 --faults 50 [--brokers 3]
"""

import asyncio
import itertools
import json
import random
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import httpx

from lineway.store.migrate import migrate_database
from tests.faults.stack import SHORT_SESSION, Stack, frozen, killed, own_servers
from tests.support.running import INGEST, running
from tests.support.servers import fresh_database, kill
from tests.support.workload import archived, identities, workload

SENDERS = 4
REQUESTS_PER_FAULT = 60
PATIENCE_SECONDS = 400


class Load:
    """Each event is sent until it is acknowledged and never after, so nothing hides the loss of one."""

    def __init__(self, ingest):
        self._http, self.replies = ingest.http, Counter()

    def send(self, events, seconds):
        """Spreads them over about this long. Returns a function that waits for the last acknowledgement."""
        size = -(-len(events) // REQUESTS_PER_FAULT)
        batches = [events[start : start + size] for start in range(0, len(events), size)]
        pause = seconds * SENDERS / len(batches)
        pool = ThreadPoolExecutor(SENDERS)
        futures = [pool.submit(self._deliver, batch, pause) for batch in batches]
        pool.shutdown(wait=False)
        return lambda: [future.result() for future in futures]

    def _deliver(self, batch, pause):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            time.sleep(pause)
            try:
                reply = self._http.post(f"{INGEST}/batch", content=json.dumps(batch), timeout=5)
            except httpx.TransportError:
                self.replies["none"] += 1
                continue
            self.replies[reply.status_code] += 1
            if reply.status_code != 503:
                assert reply.json()["status"] == "success", reply.text
                return
        raise TimeoutError("The gateway never recovered")


def storm(stack, event_count, fault_count, seed, say=print):
    """Each kind of process is both killed and frozen in turn. Of three brokers, one is lost for good half-way."""
    rng, events, load = random.Random(seed), workload(event_count, seed), Load(stack.ingest)
    brokers = list(stack.brokers)
    groups = [[stack.gateway], stack.resolvers, stack.writers, brokers, [stack.postgres], [stack.api]]
    kinds = list(itertools.product(groups, (killed, frozen)))
    faults = itertools.chain.from_iterable(rng.sample(kinds, len(kinds)) for _ in itertools.count())
    for number, (group, fault) in zip(range(fault_count), faults, strict=False):
        victim = rng.choice(group)
        seconds = rng.uniform(0, 1) + (SHORT_SESSION + 0.5 if fault is frozen else 0)
        say(f"{time.strftime('%X')} {number + 1}: {victim.name} {fault.__name__} for {seconds:.1f} s")
        acknowledged = load.send(events[number::fault_count], seconds + 1)
        time.sleep(rng.uniform(0.2, 0.8))
        assert victim.running, victim.failure("ended by itself")
        with fault(victim):
            time.sleep(seconds)
        if len(brokers) == 3 and number == fault_count // 2:
            say("a broker is lost")
            kill(brokers.pop(rng.randrange(3)))
        acknowledged()
    stack.wait_until_ready()
    export, kept = stack.admin.export(), archived(stack.database_url)
    assert sorted(set(kept)) == identities(events)
    assert stack.admin.get("/status")["deadLetters"] == 0
    assert stack.admin.get("/losses")["losses"] == []
    assert export == quiet_export(stack.postgres, events)
    return {"events": len(events), "archived": len(kept), "records": len(export), "replies": dict(load.replies)}


def quiet_export(postgres, events):
    with fresh_database(postgres.url) as url:
        asyncio.run(migrate_database(url))
        with running(url) as quiet:
            quiet.send(*events)
            return quiet.export()


@click.command()
@click.option("--events", default=100_000)
@click.option("--faults", default=50)
@click.option("--brokers", type=click.Choice([1, 3]), default=1)
@click.option("--seed", default=1)
def main(events, faults, brokers, seed):
    folder = Path(tempfile.mkdtemp(prefix="lineway-storm-"))
    click.echo(f"Data and logs are in {folder}")
    with own_servers(folder, brokers) as servers, Stack(folder, *servers) as stack:
        click.echo(
            f"Nothing lost, and the export equals a quiet run's: {storm(stack, events, faults, seed, click.echo)}"
        )


if __name__ == "__main__":
    main()
