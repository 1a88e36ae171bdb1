"""`make bench`: Lineway beside Data.Rentgen and Marquez. docs/performance.md gives the method."""

import json
import os
import signal
import time
import traceback
from datetime import UTC, datetime
from pathlib import Path

import click

from lineway.local.files import cache_dir
from tests.bench import commands, growth, report, sections
from tests.bench.rig import Rig
from tests.bench.system import Counts
from tests.bench.system_lineway import Embedded, Lineway
from tests.bench.system_marquez import Marquez
from tests.bench.system_rentgen import Rentgen

DOCS = Path(__file__).parents[2] / "docs"
BOTH = (Lineway, Rentgen)
SECTIONS = {
    measure.__name__: (measure, systems)
    for measure, systems in [
        (sections.processes, BOTH),
        (sections.warehouse, BOTH),
        (sections.gateway, BOTH),
        (sections.sustained, (*BOTH, Embedded)),
        (sections.freshness, (Lineway, Embedded)),
        (sections.churn, BOTH),
        (sections.wide, BOTH),
        (sections.flood, BOTH),
        (sections.captures, BOTH),
        (growth.growth, (Lineway,)),
        (commands.commands, (Embedded,)),
        (commands.catalog, (Embedded,)),
        (sections.marquez, (Embedded, Marquez)),
    ]
}
SYSTEMS = {"lineway": (Lineway, Embedded), "kafka": (Lineway,), "embedded": (Embedded,)}
SYSTEMS |= {"rentgen": (Rentgen,), "marquez": (Marquez,)}


def counts_for(system, results, chosen):
    """As chosen, else what did best in the `processes` section, else two for the peer and one for Lineway."""
    tried = results.get("processes", {}).get(system.name, {})
    best = {}
    for role in Counts._fields:
        rates = {count: tried[f"{role}={count}"]["rate"] for count in (1, 2) if f"{role}={count}" in tried}
        best[role] = chosen[role] or max(rates, key=rates.get, default=2 if system is Rentgen else 1)
    return Counts(**best)


def measure_one(measure, trial):
    """A failure is recorded beside the figures taken before it, and costs no other section its turn."""
    began = time.monotonic()
    figures = {"at": datetime.now(UTC).isoformat(timespec="seconds"), "processes": trial.counts._asdict()}
    figures["load_before"] = os.getloadavg()[0]
    try:
        for name, figure in measure(trial):
            figures[name] = figure
    except Exception as error:
        traceback.print_exc()
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        figures["error"] = f"{type(error).__name__}: {error}".splitlines()[0].partition(". The end of")[0]
    return figures | {"took_seconds": time.monotonic() - began}


def listed(choices):
    def split(context, parameter, text):
        return [click.Choice(choices).convert(name, parameter, context) for name in text.split(",") if name]

    return {"callback": split, "default": ",".join(choices), "metavar": "A,B", "show_default": True}


@click.command()
@click.option("--only", **listed(list(SECTIONS)), help="Sections to measure. With none, only reports.")
@click.option("--systems", **listed(list(SYSTEMS)), help="`lineway` is both `kafka` and `embedded`.")
@click.option("--scale", type=click.FloatRange(0.01, 1), default=1.0, help="Below 1, a trial with its own results.")
@click.option("--consumers", type=click.IntRange(1, 2), help="Resolvers, or the peer's consumers.")
@click.option("--gateways", type=click.IntRange(1, 2))
@click.option("--results", "file", type=click.Path(path_type=Path), help="Default: docs/performance.json.")
@click.option("--write-docs", is_flag=True, help="Rewrite the tables in docs/performance.md.")
def main(only, systems, scale, file, write_docs, **chosen):
    """Measure, add the figures to those of earlier runs, and print them all."""
    if write_docs and scale != 1:
        raise click.UsageError("Only figures at full scale go into the docs")
    file = file or (DOCS if scale == 1 else cache_dir() / "bench" / f"scale-{scale}") / "performance.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    results = json.loads(file.read_text()) if file.exists() else {}
    wanted = {system for name in systems for system in SYSTEMS[name]}
    turns = [(name, system) for name in SECTIONS if name in only for system in SECTIONS[name][1] if system in wanted]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Rig(scale) as rig:
        for name, system in turns:
            figures = measure_one(SECTIONS[name][0], sections.Trial(rig, system, counts_for(system, results, chosen)))
            click.echo(f"{name}, {system.name}: {figures['took_seconds']:.0f} s {figures.get('error', '')}", err=True)
            results.setdefault(name, {})[system.name] = figures
            results["machine"] = report.machine()
            rounded = json.loads(json.dumps(results), parse_float=lambda text: float(f"{float(text):.5g}"))
            file.write_text(json.dumps(rounded, indent=1) + "\n")
    click.echo("\n\n".join(report.tables(results).values()))
    report.draw(results, file.parent / "images" / "performance.svg")
    if write_docs:
        report.rewrite(DOCS / "performance.md", results)
    click.echo(f"Results: {file}", err=True)
    if any("error" in results[name][system.name] for name, system in turns):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
