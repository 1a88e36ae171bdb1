"""Events or reads at a fixed rate, whether or not the earlier ones have been answered."""

import asyncio
import json
import random
import statistics
import time

from tests.bench.client import REPLY_SECONDS, accepted, percentiles_ms
from tests.bench.workloads import bare_event

EVENTS_PER_SECOND = 200
PROBE_EVERY = 10
POLL_SECONDS = 0.01
READERS, READ_DEPTH = 50, 3
PROBES = "postgres://probes:5432"


def steady_traffic(system, workload, seconds, during=None):
    """Latencies of acknowledgement, and from there until a probe's new edge shows in the graph.

    It lasts `seconds`, or only until the coroutine `during` has ended.
    """
    bodies, acknowledged, queryable = [], [], []
    while len(bodies) < seconds * EVENTS_PER_SECOND:
        bodies += (body for _, body in workload.next_rounds([0]).messages)

    async def send(body):
        acknowledged.append((await ingest.post(body)).seconds)

    async def probe(number):
        target = f"probes.public.t{number}"
        await send(bare_event(f"probe_{number}", PROBES, ["probes.public.source"], target))
        began = time.perf_counter()
        while True:
            reply = await reads.get("/api/v1/graph", asset=f"{PROBES}.{target}", upstream=1, downstream=0)
            if reply.status != 404 and json.loads(accepted(reply).body)["edges"]:
                return queryable.append(time.perf_counter() - began)
            await asyncio.sleep(POLL_SECONDS + (time.perf_counter() - began) / 20)  # a stall must not start a storm

    async def run():
        await asyncio.wait_for(probe("_first"), REPLY_SECONDS)
        acknowledged.clear()
        queryable.clear()
        async with asyncio.TaskGroup() as tasks:
            began, other_work = time.perf_counter(), during and tasks.create_task(during)
            for number, body in enumerate(bodies[: int(seconds * EVENTS_PER_SECOND)]):
                if other_work and other_work.done() and number > PROBE_EVERY:
                    break
                action = send(body) if number % PROBE_EVERY else probe(number)
                tasks.create_task(asyncio.wait_for(action, REPLY_SECONDS))
                await asyncio.sleep(began + (number + 1) / EVENTS_PER_SECOND - time.perf_counter())

    with system.ingest_client() as ingest, system.read_client() as reads:
        system.rig.run(run())
    return {"acknowledged": percentiles_ms(acknowledged), "queryable": percentiles_ms(queryable)}


def paced_readers(system, tables, seconds):
    """Times a lone reader, then many flat out, and then many at random times that add up to half of that rate."""
    nodes, rng = [system.node_of(table) for table in tables], random.Random(1)

    async def reader(until, pause):
        """A read is timed from when it was due, so a slow answer counts against the reads that it holds up."""
        latencies, due = [], time.perf_counter()
        with system.read_client() as client:
            while (due := (due + rng.expovariate(1 / pause)) if pause else time.perf_counter()) < until:
                await asyncio.sleep(due - time.perf_counter())
                held_up = max(0, time.perf_counter() - due)
                latencies.append(held_up + (await system.lineage(client, rng.choice(nodes), READ_DEPTH, False))[0])
        return latencies

    async def readers(count, seconds, pause=0):
        until = time.perf_counter() + seconds
        async with asyncio.timeout(seconds + REPLY_SECONDS):
            return [each for own in await asyncio.gather(*(reader(until, pause) for _ in range(count))) for each in own]

    lone = statistics.median(system.rig.run(readers(1, seconds / 8)))
    capacity = len(system.rig.run(readers(READERS, seconds / 4))) / (seconds / 4)
    paced = system.rig.run(readers(READERS, seconds, pause=2 * READERS / capacity))
    return {"lone_ms": 1000 * lone, "capacity": capacity} | percentiles_ms(paced)
