"""Events at a fixed rate, whether or not the earlier ones have been answered, with probes among them."""

import asyncio
import json
import time

from tests.bench.client import REPLY_SECONDS, accepted, percentiles_ms
from tests.bench.workloads import bare_event

EVENTS_PER_SECOND = 200
PROBE_EVERY = 10
POLL_SECONDS = 0.01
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
