"""`make bench`: Lineway beside Data.Rentgen and Marquez. docs/performance.md gives the method."""

import json
import os
import signal
import time
import traceback
from collections import deque
from datetime import UTC, datetime
from pathlib import Path

import click

from lineway.local.files import cache_dir
from tests.bench import commands, growth, report, sections
from tests.bench.rig import Rig, wait_until_quiet
from tests.bench.system import Counts
from tests.bench.system_lineway import Embedded, Lineway, Released
from tests.bench.system_marquez import Marquez
from tests.bench.system_rentgen import Rentgen

DOCS = Path(__file__).parents[2] / "docs"
BOTH, ALL_THREE = (Lineway, Rentgen), (Lineway, Rentgen, Released)
SECTIONS = {
    measure.__name__: (measure, systems)
    for measure, systems in [
        (sections.processes, BOTH),
        (sections.warehouse, ALL_THREE),
        (sections.no_sql, BOTH),
        (sections.gateway, ALL_THREE),
        (sections.sustained, (*ALL_THREE, Embedded)),
        (sections.freshness, (Lineway, Embedded)),
        (sections.churn, ALL_THREE),
        (sections.wide, BOTH),
        (sections.flood, BOTH),
        (sections.captures, BOTH),
        (sections.sql, BOTH),
        (growth.growth, (Lineway,)),
        (commands.commands, (Embedded,)),
        (commands.catalog, (Embedded,)),
        (sections.marquez, (Embedded, Marquez)),
    ]
}
SYSTEMS = {"lineway": (Lineway, Embedded), "kafka": (Lineway,), "embedded": (Embedded,)}
SYSTEMS |= {"released": (Released,), "rentgen": (Rentgen,), "marquez": (Marquez,)}


def counts_for(system, results, chosen):
    """As chosen, else what did best in the `processes` section, else two for the peer and one for Lineway."""
    tried = results.get("processes", {}).get(Lineway.name if system is Released else system.name, {})
    best = {}
    for role in Counts._fields:
        rates = {count: tried[f"{role}={count}"]["rate"] for count in (1, 2) if f"{role}={count}" in tried}
        best[role] = chosen[role] or max(rates, key=rates.get, default=2 if system is Rentgen else 1)
    return Counts(**best)


def take_turns(measure, trials):
    """Gives each system's figures. A failure is recorded beside those taken before it, and stops no other system."""
    at, load = datetime.now(UTC).isoformat(timespec="seconds"), os.getloadavg()[0]
    results = {each.system.name: {"at": at, "processes": each.counts._asdict(), "load_before": load} for each in trials}
    waiting = deque((measure(each), results[each.system.name]) for each in trials)
    while waiting:
        section, figures = waiting.popleft()
        wait_until_quiet(3 * trials[0].rig.scale)
        try:
            for item in section:
                if item is sections.TURN:
                    waiting.append((section, figures))
                    break
                figures[item[0]] = item[1]
        except Exception as error:
            traceback.print_exc()
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            figures["error"] = f"{type(error).__name__}: {error}".splitlines()[0].partition(". The end of")[0]
        except BaseException:
            for other, _ in waiting:
                other.close()  # This stops its processes.
            raise
    return results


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
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    errors = []
    with Rig(scale) as rig:
        for name, (measure, own) in SECTIONS.items():
            trials = [sections.Trial(rig, each, counts_for(each, results, chosen)) for each in own if each in wanted]
            if name not in only or not trials:
                continue
            began = time.monotonic()
            measured = take_turns(measure, trials)
            failed = [f"{system}: {figures['error']}" for system, figures in measured.items() if "error" in figures]
            click.echo(f"{name}: {time.monotonic() - began:.0f} s {'; '.join(failed)}", err=True)
            errors += failed
            results[name] = results.get(name, {}) | measured
            results["machine"] = report.machine()
            rounded = json.loads(json.dumps(results), parse_float=lambda text: float(f"{float(text):.5g}"))
            file.write_text(json.dumps(rounded, indent=1) + "\n")
    click.echo("\n\n".join(report.tables(results).values()))
    report.draw(results, file.parent / "images" / "performance.svg")
    if write_docs:
        report.rewrite(DOCS / "performance.md", results)
    click.echo(f"Results: {file}", err=True)
    if errors:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
