"""The results as Markdown tables and a chart. A figure that was not measured, or failed, shows as such."""

import platform
import re
import statistics
from functools import reduce
from pathlib import Path
from typing import NamedTuple

import leather
import psutil

from tests.bench.interpreters import PYTHON
from tests.bench.sections import CONNECTIONS, DEPTHS

ABOUT_THE_RUN = ("at", "processes", "load_before", "error")
NAMES = {"lineway": "Lineway", "embedded": "Lineway, embedded", "released": "Lineway 0.1.0"}
NAMES |= {"rentgen": "Data.Rentgen", "marquez": "Marquez"}
MISSING = "-"


class Comparison(NamedTuple):
    label: str
    section: str
    figure: str
    unit: str
    target: float | None  # Lineway should be this many times better than the other system.
    system: str = "lineway"
    other: str = "rentgen"
    key: str | None = None  # The default is the figure's rate, or for milliseconds its time.

    def figures(self, results):
        """Gives ours, the other's, and how many times better ours was in each turn, in rising order."""
        both = [find(results, self.section, system, self.figure) for system in (self.system, self.other)]
        ours, others = ([] if each is None else self._slices(each) for each in both)
        pairs = zip(ours, others, strict=True) if ours and others else ()
        ratios = sorted(one / other if self.unit.endswith("/s") else other / one for one, other in pairs)
        return median(ours), median(others), ratios

    def _slices(self, figure):
        if self.key or not isinstance(figure, dict):
            return [figure[self.key] if self.key else figure]
        return figure["slices"]


COMPARISONS = [
    Comparison("Backlog, jobs seen before", "warehouse", "warm", "events/s", 12),
    Comparison("Backlog, everything new", "warehouse", "cold", "events/s", 20),
    Comparison("Backlog, everything new, until table edges", "warehouse", "cold_edges", "events/s", None),
    Comparison("Backlog, everything new, with no SQL", "no_sql", "cold", "events/s", None),
    Comparison("Backlog, new names every run", "churn", "backlog", "events/s", 5),
    Comparison("Backlog, 1,000-column tables", "wide", "backlog", "events/s", 5),
    Comparison("Backlog, one job's micro-batches", "flood", "backlog", "events/s", 5),
    Comparison("Backlog, real Spark captures", "captures", "warm", "events/s", 5),
    Comparison("Backlog, real dbt and Airflow captures", "sql", "warm", "events/s", 5),
    Comparison("Backlog, real dbt and Airflow captures, all new", "sql", "cold", "events/s", None),
    Comparison("Gateway, 32 connections", "gateway", "32 connections", "requests/s", 2.5),
    Comparison("Gateway, 256 connections", "gateway", "256 connections", "requests/s", 4),
    Comparison("Gateway, p99 at 32 connections", "gateway", "32 connections", "ms", 1, key="p99_ms"),
    Comparison("HTTP until queryable, Kafka", "sustained", "best", "events/s", 5),
    Comparison("HTTP until queryable, embedded", "sustained", "best", "events/s", 5, "embedded"),
    *(
        Comparison(f"Read, depth {depth}{words}", "warehouse", f"read_{depth}{key}", "ms", 15)
        for depth in DEPTHS
        for words, key in [("", ""), (", with columns", "_columns")]
    ),
    Comparison("Database bytes per warm event", "warehouse", "bytes_per_event", "B", 1),
]
BESIDE_THE_RELEASE = [
    row._replace(other="released", target=2 if (row.section, row.figure) == ("warehouse", "warm") else None)
    for row in COMPARISONS
    if row.section in ("warehouse", "churn", "gateway", "sustained") and row.system == "lineway"
]
MOST_PACED_P99 = 10  # This is a multiple of a lone reader's median.
MOST_FRESHNESS_MS = 250
MOST_MEMORY_MB = 200
MOST_DRIFT_MB = 10
LEAST_RATE_AT_TEN_TIMES = 0.8


def machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {
        "Processor": f"{psutil.cpu_count()} cores, {model[1] if model else platform.machine()}",
        "Memory": f"{psutil.virtual_memory().total / 2**30:.0f} GiB",
        "Python, of both": f"{PYTHON.partition('=')[2]} from conda-forge",
    }


def find(results, *path):
    return reduce(lambda within, key: (within or {}).get(key), path, results)


def median(figures):
    return statistics.median(figures) if figures else None


def shown(figure, unit=""):
    if figure is None:
        return MISSING
    digits = 0 if abs(figure) >= 100 or figure == int(figure) else 1 if abs(figure) >= 2 else 2
    return f"{figure:,.{digits}f}{unit}"


def table(headings, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])


def _verdict(figure, is_met):
    return "not measured" if figure is None else "met" if is_met(figure) else "**short**"


def _compared(results, comparisons):
    for row in comparisons:
        ours, others, ratios = row.figures(results)
        ratio, unit = shown(median(ratios), "x"), f" {row.unit}"
        ratio += f" ({shown(ratios[0])} to {shown(ratios[-1])})" if len(ratios) > 1 else ""
        target = "" if row.target is None else "lower" if row.target == 1 else f"{row.target}x"
        verdict = target and _verdict(median(ratios), lambda ratio, least=row.target: ratio >= least)
        yield row.label, shown(ours, unit), shown(others, unit), ratio, target, verdict


def _targets(results):
    yield from _compared(results, COMPARISONS)

    def at_most(label, figure, unit, limit):
        verdict = _verdict(figure, lambda figure: figure < limit)
        return label, shown(figure, unit), "", "", f"under {shown(limit, unit)}", verdict

    paced = find(results, "warehouse", "lineway", "paced_readers") or {}
    label = f"50 readers at half of {shown(paced.get('capacity'))} reads/s: p99 over a lone reader's median"
    yield at_most(label, paced["p99_ms"] / paced["lone_ms"] if paced else None, "x", MOST_PACED_P99)
    for system, mode in [("lineway", "Kafka"), ("embedded", "embedded")]:
        p99 = find(results, "freshness", system, "freshness", "p99_ms")
        yield at_most(f"Acknowledged until queryable at 200 events/s, p99, {mode}", p99, " ms", MOST_FRESHNESS_MS)
    growth = find(results, "growth", "lineway") or {}
    for words, key, limit in [("peak", "peak_mb", MOST_MEMORY_MB), ("drift", "drift_mb", MOST_DRIFT_MB)]:
        worst = max((process[key] for process in growth.get("memory", {}).values()), default=None)
        yield at_most(f"Memory over {shown(growth.get('events'))} events, worst process's {words}", worst, " MB", limit)
    small, large = (find(growth, size, "rate") for size in ("small", "large"))
    kept = large and large / small
    verdict = _verdict(kept, lambda kept: kept >= LEAST_RATE_AT_TEN_TIMES)
    rates, target = f"{shown(small)}, then {shown(large)} events/s", f"{LEAST_RATE_AT_TEN_TIMES}x its own"
    yield "Ten times the events and graph", rates, "", shown(kept, "x"), target, verdict
    yield at_most("`lineway --help`", find(results, "commands", "embedded", "`lineway --help`"), " s", 0.3)


def _each_figure(results):
    for section, systems in results.items():
        for system, figures in systems.items() if section != "machine" else ():
            for name, figure in figures.items():
                yield section, NAMES[system], name, figure


def _is_listed(section, system):
    """The peer is listed for its main sections, and 0.1.0 has a table of its own."""
    if system == NAMES["rentgen"]:
        return section in ("warehouse", "gateway")
    return section != "processes" and system != NAMES["released"]


def _timings(results):
    for section, system, name, timing in _each_figure(results):
        if isinstance(timing, dict) and "rate" in timing and name != "best" and _is_listed(section, system):
            cpu = timing["cpu_us"]
            used = ", ".join(f"{role} {cpu[role]:,.0f}" for role in sorted(cpu, key=cpu.get, reverse=True) if cpu[role])
            label = section if name in (section, "backlog") else f"{section}: {name}"
            yield label, system, shown(timing["events"]), shown(timing["rate"]), used


def _reads(results):
    for section, system, name, read in _each_figure(results):
        if name.startswith("read_") and section == "marquez":
            depth = name.removeprefix("read_").replace("_", ", with ")
            yield system, depth, shown(read["ms"]), shown(read["tables"])


def _waits(results):
    for section, _, name, seconds in _each_figure(results):
        if section in ("commands", "catalog") and name not in ABOUT_THE_RUN:
            yield name, shown(1000 * seconds, " ms") if seconds < 1 else shown(seconds, " s")


def _conditions(results):
    yield from results.get("machine", {}).items()
    days = sorted({figure[:10] for _, _, name, figure in _each_figure(results) if name == "at"})
    yield "Measured", ", ".join(days)
    for system, words in [("lineway", "resolvers"), ("rentgen", "consumers")]:
        consumers = find(results, "warehouse", system, "processes", "consumers")
        gateways = ", ".join(
            f"{shown(find(results, 'gateway', system, name, 'gateways'))} at {name}"
            for name in (f"{count} connections" for count in CONNECTIONS)
        )
        yield f"{NAMES[system]}'s processes", f"{words}: {shown(consumers)}; gateways: {gateways}"
    for section, system, name, figure in _each_figure(results):
        if name == "error":
            yield f"**Failed**: {section}, {system}", figure.replace("|", "/")


def tables(results):
    return {
        "timings": table(["Section", "System", "Events a sample", "Events/s", "CPU µs an event"], _timings(results)),
        "reads": table(["System", "Depth", "Median ms", "Tables in a reply"], _reads(results)),
        "waits": table(["What", "Time"], _waits(results)),
        "conditions": table(["Condition", "Value"], _conditions(results)),
        "targets": table(["Measure", "Lineway", "Data.Rentgen", "Ratio", "Target", "Result"], _targets(results)),
        "release": table(
            ["Measure", "Lineway", "0.1.0", "Ratio", "Target", "Result"], _compared(results, BESIDE_THE_RELEASE)
        ),
    }


def rewrite(page, results):
    text = page.read_text()
    for name, content in tables(results).items():
        opening, closing = f"<!-- {name} -->\n", f"<!-- /{name} -->"
        text = f"{text[: text.index(opening)]}{opening}{content}\n{text[text.index(closing) :]}"
    page.write_text(text)


def draw(results, file):
    ratios = [(median(row.figures(results)[2]), row.label) for row in COMPARISONS if row.target != 1]
    bars = [(ratio, f"{label}: {shown(ratio, 'x')}") for ratio, label in ratios if ratio]
    if bars:
        leather.theme.title_font_family = leather.theme.tick_font_family = "sans-serif"
        leather.theme.tick_font_size, leather.theme.tick_font_char_width = 12, 6.2
        leather.theme.background_color, leather.theme.label_color = "#ffffff", "#333333"
        chart = leather.Chart("Times faster than Data.Rentgen 0.7.2")
        chart.add_bars(bars, fill_color="#2f6fb3")
        file.parent.mkdir(exist_ok=True)
        chart.to_svg(str(file), 760, 90 + 24 * len(bars))
