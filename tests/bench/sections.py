"""The side-by-side measurements.

A section takes a `Trial` and yields (name, figure) as it goes. It yields `TURN` before each timed slice, and the other
systems then time theirs, so that all meet the machine in the same state.
"""

import asyncio
import statistics
from dataclasses import dataclass
from itertools import islice

from tests.bench.client import REPLY_SECONDS, ShortfallError, percentiles_ms
from tests.bench.rig import Rig, wait_until
from tests.bench.steady import paced_readers, steady_traffic
from tests.bench.system import Counts
from tests.bench.system_lineway import Lineway
from tests.bench.workloads import Captures, Churn, Flood, Load, SqlCaptures, Warehouse, WithoutSql

DEPTHS = (1, 3, 10)
CONNECTIONS = (32, 256)
SLICES = 3
TURN = None


@dataclass
class Trial:
    rig: Rig
    system: type
    counts: Counts

    def start(self, api=False, **counts):
        return self.system(self.rig, self.counts._replace(**counts), api)

    def size(self, lineway, peer):
        """Rates are compared, and a faster system needs more events for a timing that means something."""
        return lineway if issubclass(self.system, Lineway) else peer

    def warehouse(self, kind=Warehouse, width=25):
        return kind(self.rig.scaled(width))


def median_of(slices, key="rate"):
    """Gives the slice with the median figure, and under `slices` the figures of all, in order."""
    middle = sorted(slices, key=lambda each: each[key])[len(slices) // 2]
    return middle | {"slices": [each[key] for each in slices]}


def in_turns(measure, count=SLICES):
    """Calls `measure` once in each of `count` turns, and returns the results."""
    results = []
    for _ in range(count):
        yield TURN
        results.append(measure())
    return results


def drained(system, next_load, count=SLICES):
    timings = yield from in_turns(lambda: system.drain(next_load()), count)
    system.verify()
    return median_of(timings)


def processes(trial):
    """One or two of each process, on a small warehouse. The other sections then use the better."""
    for count in (1, 2):
        workload = trial.warehouse(width=5)
        with trial.start(consumers=count, gateways=0) as system:
            system.fill(workload.next_rounds([0]))
            timing = yield from drained(system, lambda w=workload: w.next_rounds([0] * trial.size(25, 5)), count=1)
            yield f"consumers={count}", timing
        with trial.start(consumers=0, gateways=count) as system:
            yield f"gateways={count}", (yield from _posted(system, workload, trial.size(10, 3), CONNECTIONS[0], 1))


def warehouse(trial):
    """Backlogs cold and warm, the bytes they leave, and reads of the graph that they make."""
    workload, sites = trial.warehouse(), iter(range(1, 1000))
    with trial.start(api=True, gateways=0) as system:
        system.fill(workload.next_rounds([0]))
        before, events = system.vacuumed_bytes(), system.sent
        yield "warm", (yield from drained(system, lambda: workload.next_rounds([0] * trial.size(6, 2)), count=5))
        yield "bytes_per_event", (system.vacuumed_bytes() - before) / (system.sent - events)

        def new_sites():
            return workload.next_rounds(islice(sites, trial.size(2, 1)))

        cold = yield from in_turns(lambda: system.drain(new_sites()))
        system.verify()
        yield "cold", median_of(cold)
        yield "cold_edges", {"slices": [timing["edges_rate"] for timing in cold]}
        system.vacuumed_bytes()
        tables = workload.middle_tables(20)
        yield from _reads(system, tables, (False, True), passes=trial.size(3, 1))
        if trial.system is Lineway:
            yield TURN
            yield "paced_readers", paced_readers(system, tables, seconds=max(1, 8 * trial.rig.scale))


def no_sql(trial):
    """The cold backlog with no SQL in its events, so that Lineway does no more than the peer does."""
    workload, sites = trial.warehouse(WithoutSql), iter(range(1, 1000))
    with trial.start(gateways=0) as system:
        system.fill(workload.next_rounds([0]))
        yield "cold", (yield from drained(system, lambda: workload.next_rounds(islice(sites, trial.size(3, 1)))))


def _reads(system, tables, with_columns, passes):
    nodes = [system.node_of(table) for table in tables]

    async def read(depth, columns):
        with system.read_client() as client:
            async with asyncio.timeout(REPLY_SECONDS):
                reads = [await system.lineage(client, node, depth, columns) for node in nodes[:3] + nodes * passes]
        seconds, found, traced = map(statistics.median, zip(*reads[3:], strict=True))
        if found < 2 or bool(traced) != columns:
            raise ShortfallError(f"A read at depth {depth} gave {found} tables and {traced} column edges")
        return {"ms": 1000 * seconds, "tables": found, "columns": traced}

    for case in [(depth, columns) for depth in DEPTHS for columns in with_columns]:
        slices = yield from in_turns(lambda case=case: system.rig.run(read(*case)))
        yield f"read_{case[0]}{'_columns' * case[1]}", median_of(slices, "ms")


def gateway(trial):
    """A second process halves the size of Lineway's rounds, which pays only with many connections."""
    workload, tried = trial.warehouse(), {connections: [] for connections in CONNECTIONS}
    for count in (1, 2):
        with trial.start(consumers=0, gateways=count) as system:
            for connections, timings in tried.items():
                timing = yield from _posted(system, workload, trial.size(3, 1), connections)
                timings.append(timing | {"gateways": count})
    for connections, timings in tried.items():
        yield f"{connections} connections", max(timings, key=lambda timing: timing["rate"])


def _posted(system, workload, rounds, connections, count=SLICES):
    def post():
        timing, latencies = system.post(workload.next_rounds([0] * rounds), connections=connections)
        return timing | percentiles_ms(latencies)

    system.post(Load(workload.next_rounds([0]).messages[:500]))
    timings = yield from in_turns(post, count)
    wait_until(lambda: system.rig.topic_size(system.topic) == system.sent, "the topic to hold all", seconds=20)
    return median_of(timings)


def sustained(trial):
    """With every stage on the same cores, fewer processes may do better than they do alone."""
    tried = []
    for count in (1, 2):
        workload = trial.warehouse(width=10)
        with trial.start(consumers=count, gateways=count) as system:
            system.fill(workload.next_rounds([0]))
            timings = yield from in_turns(lambda w=workload, s=system: s.post(w.next_rounds([0] * trial.size(6, 2)))[0])
            system.verify()
        tried.append(median_of(timings))
        yield f"{count} of each", tried[-1]
    yield "best", max(tried, key=lambda timing: timing["rate"])


def freshness(trial):
    workload = trial.warehouse()
    with trial.start() as system:
        system.fill(workload.next_rounds([0]))
        yield TURN
        yield "freshness", steady_traffic(system, workload, max(1, 12 * trial.rig.scale))["queryable"]


def _after_a_cold_round(trial, workload, rounds):
    with trial.start(gateways=0) as system:
        system.fill(workload.next_rounds([0]))
        yield "backlog", (yield from drained(system, lambda: workload.next_rounds([0] * rounds)))


def churn(trial):
    yield from _after_a_cold_round(trial, trial.warehouse(Churn, width=8), trial.size(8, 1))


def wide(trial):
    yield from _after_a_cold_round(trial, Warehouse(2, trial.rig.scaled(2), columns=1000), trial.size(15, 2))


def flood(trial):
    yield from _after_a_cold_round(trial, Flood(trial.rig.scaled(1000)), trial.size(10, 1))


def captures(trial):
    yield from _captured(trial, Captures())


def sql(trial):
    """Events of real dbt and Airflow, whose column lineage Lineway gets by reading their SQL."""
    yield from _captured(trial, SqlCaptures())


def _captured(trial, workload):
    warm_sites, rounds = list(range(trial.rig.scaled(3, least=2))), trial.rig.scaled(trial.size(10, 2))
    new_sites = iter(range(len(warm_sites), 1000))
    with trial.start(gateways=0) as system:
        system.fill(workload.next_rounds([0]))
        system.expect_as_first(workload)
        system.fill(workload.next_rounds(warm_sites))
        yield "warm", (yield from drained(system, lambda: workload.next_rounds(warm_sites * rounds)))
        yield "cold", (yield from drained(system, lambda: workload.next_rounds(islice(new_sites, rounds))))


def marquez(trial):
    """A slice small enough for Marquez, over HTTP, which is all that it has."""
    workload = Warehouse(width=1, layers=trial.rig.scaled(12, least=3))
    with trial.start(gateways=1) as system:
        for name, rounds in [("cold", 1), ("warm", trial.rig.scaled(trial.size(30, 1)))]:
            yield TURN
            yield name, system.post(workload.next_rounds([0] * rounds), connections=8, within=35 / trial.rig.scale)[0]
        system.verify()
        system.vacuumed_bytes()
        yield from _reads(system, workload.middle_tables(8), (False,), passes=1)
