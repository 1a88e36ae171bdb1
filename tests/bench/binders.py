"""Measures the CPU that new jobs cost with more and more binders, and the share of it that is serial.

python -m tests.bench.binders [--scale 0.3] [--turns 5]
"""

import signal
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median
from typing import NamedTuple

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


class Sample(NamedTuple):
    """Gives microseconds of CPU for each event: by process, and those of naming by where they are spent."""

    cpu: Counter
    naming: Counter

    @property
    def serial_share(self):
        return self.naming.total() / self.cpu.total()


def measure(rig, binders, warm_up, backlog):
    with WithBinders(rig, binders) as system:
        system.fill(warm_up)  # The first events import modules and prepare statements.
        before = system.naming_seconds()
        timing = system.drain(backlog)
        naming = system.naming_seconds() - before
        system.verify()
    del timing["cpu_us"]["harness"]
    return Sample(Counter(timing["cpu_us"]), Counter({k: 1e6 * v / timing["events"] for k, v in naming.items()}))


def medians(parts):
    return Counter({name: median(each[name] for each in parts) for name in parts[0]})


def listed(parts):
    return ", ".join(f"{name} {used:.0f}" for name, used in parts.most_common())


@click.command()
@click.option("--scale", type=click.FloatRange(0.01, 1), default=1.0)
@click.option("--binders", "counts", type=click.IntRange(1, 16), multiple=True, default=(1, 2, 4, 8))
@click.option("--turns", type=click.IntRange(1, 9), default=7, help="How often each number of binders is measured.")
def main(scale, counts, turns):
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    samples = defaultdict(list)
    with Rig(scale) as rig:
        workload = Warehouse(rig.scaled(25))
        loads = workload.next_rounds([0]), workload.next_rounds(range(1, SITES + 1))
        for turn in range(turns):
            for count in counts[::-1] if turn % 2 else counts:  # The machine's drift then favours none of them.
                samples[count].append(sample := measure(rig, count, *loads))
                click.echo(f"Turn {turn + 1}, binders {count}: {sample.cpu.total():.0f} µs an event", err=True)

    click.echo("| Binders | CPU µs an event, median | Range | By process | Naming | Serial share |")
    click.echo("|--:|--:|--:|---|---|--:|")
    totals, shares = [], []
    for count, own in samples.items():
        used = [each.cpu.total() for each in own]
        totals.append(median(used))
        shares.append(median(each.serial_share for each in own))
        parts = " | ".join(listed(medians(each)) for each in zip(*own, strict=True))
        click.echo(f"| {count} | {totals[-1]:.0f} | {min(used):.0f} to {max(used):.0f} | {parts} | {shares[-1]:.1%} |")
    spread, share = max(totals) / min(totals) - 1, max(shares)
    for what, found, most in [("Spread", spread, MOST_SPREAD), ("Largest serial share", share, MOST_SERIAL)]:
        click.echo(f"\n{what}: {found:.1%}, which {'meets' if found < most else 'misses'} the target of {most:.0%}.")


if __name__ == "__main__":
    main()
