"""Measures the CPU that new jobs cost with more and more binders, and the share of it that is serial.

python -m tests.bench.binders [--scale 0.3]
"""

import signal
from collections import Counter
from pathlib import Path

import click
from prometheus_client.parser import text_string_to_metric_families

from tests.bench.rig import Rig
from tests.bench.system import Counts
from tests.bench.system_lineway import Lineway
from tests.bench.workloads import Warehouse

MOST_SPREAD, MOST_SERIAL = 0.25, 0.15
SITES = 8


class WithBinders(Lineway):
    program = (str(Path(__file__).with_name("metered.py")),)

    def __init__(self, rig, binders):
        super().__init__(rig, Counts(gateways=0))
        self.binder_count = binders

    def naming_seconds(self):
        used = Counter()
        for binder in self.binders:
            for family in text_string_to_metric_families(binder.http.get("/metrics").text):
                for sample in family.samples:
                    if sample.name == "bench_naming_cpu_seconds_total":
                        used[sample.labels["where"]] += sample.value
        return used


def measure(rig, workload, binders, sites):
    """Returns the microseconds of CPU for each event by process, and those of naming by where they are spent."""
    with WithBinders(rig, binders) as system:
        system.fill(workload.next_rounds(sites[:1]))  # The first events import modules and prepare statements.
        before = system.naming_seconds()
        timing = system.drain(workload.next_rounds(sites[1:]))
        naming = system.naming_seconds() - before
        system.verify()
    del timing["cpu_us"]["harness"]
    return timing["cpu_us"], {where: 1e6 * seconds / timing["events"] for where, seconds in naming.items()}


@click.command()
@click.option("--scale", type=click.FloatRange(0.01, 1), default=1.0)
@click.option("--binders", "counts", type=click.IntRange(1, 16), multiple=True, default=(1, 2, 4, 8))
def main(scale, counts):
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    totals, shares = [], []
    click.echo("| Binders | CPU µs an event | By process | Naming: Python, Postgres | Serial |\n|--:|--:|---|--:|--:|")
    with Rig(scale) as rig:
        for count in counts:
            cpu, naming = measure(rig, Warehouse(rig.scaled(25)), count, range(SITES + 1))
            totals.append(sum(cpu.values()))
            shares.append(sum(naming.values()) / totals[-1])
            parts = ", ".join(f"{role} {used:.0f}" for role, used in Counter(cpu).most_common())
            serial = f"{naming['python']:.0f}, {naming['postgres']:.0f} | {shares[-1]:.1%}"
            click.echo(f"| {count} | {totals[-1]:.0f} | {parts} | {serial} |")
    spread = max(totals) / min(totals) - 1
    for what, found, most in [("Spread", spread, MOST_SPREAD), ("Largest serial share", max(shares), MOST_SERIAL)]:
        click.echo(f"\n{what}: {found:.1%}, which {'meets' if found < most else 'misses'} the target of {most:.0%}.")


if __name__ == "__main__":
    main()
