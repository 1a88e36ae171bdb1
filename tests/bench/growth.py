"""Lineway alone: its rate at ten times the events and graph, and its memory over a million events."""

import statistics

from tests.bench.sections import drained

SITES = 10
ROUNDS_EACH = 6
MILLION = 1_000_000


def growth(trial):
    workload, memory = trial.warehouse(), {}
    with trial.start(gateways=0) as system:

        def rounds_of(sites):
            """Produced while the last are still being stored, which saves time where nothing is timed."""
            load = workload.next_rounds(sites)
            trial.rig.produce(system.topic, load.messages)
            system.wait()
            system.expect(load)
            for service in system.services:
                memory.setdefault(service, []).append(service.memory_mb()[0])

        def rate_over(sites):
            system.wait()
            system.vacuumed_bytes()
            spread = ([sites[(5 * sample + n) % len(sites)] for n in range(5)] for sample in range(3))
            return {"stored": system.sent} | (yield from drained(system, lambda: workload.next_rounds(next(spread))))

        sites = list(range(SITES))
        rounds_of([0] * ROUNDS_EACH)
        yield "small", (yield from rate_over([0]))
        rounds_of(sites[1:])
        for _ in range(ROUNDS_EACH - 1):
            rounds_of(sites[1:])
        yield "large", (yield from rate_over(sites))
        while system.sent < trial.rig.scaled(MILLION):
            rounds_of(sites)
        system.wait()
        system.verify()
        yield "events", system.sent
        yield "memory", {f"{each.name} {n}": _summary(each, memory[each]) for n, each in enumerate(system.services)}


def _summary(service, samples):
    """Drift compares the last quarter of the samples with the second: in the first, caches are filling."""
    quarter = len(samples) // 4
    drift = statistics.median(samples[-quarter:]) - statistics.median(samples[quarter : 2 * quarter])
    return {"peak_mb": service.memory_mb()[1], "drift_mb": drift, "samples_mb": samples}
