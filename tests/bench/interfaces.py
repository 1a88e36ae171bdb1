"""Times the Python client, the commands, the MCP tools and the import from Marquez, and prints Markdown tables.

python -m tests.bench.interfaces [--data-dir DIR] [--edges N] [--only TEXT]
"""

import os
import re
import select
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import click

from lineway.client import Lineway
from lineway.local.demo import EXAMPLE_TABLE, demo_events
from tests.bench.check_and_mcp import check_cases, mcp_cases
from tests.bench.client import ShortfallError
from tests.bench.commands import LINEWAY
from tests.bench.large_graph import HUB_NAME, fqn, table_name
from tests.bench.reads import large_graph_up
from tests.bench.rig import Rig, clean_environment
from tests.bench.system import Counts
from tests.bench.system_marquez import Marquez
from tests.support.up import Up

_SECONDS_A_CASE, _MOST_REPEATS = 1.5, 25
_MARQUEZ_EVENTS = 20_000
# Marquez takes minutes to ingest so many, and its route for events reads only this table.
_COPY_EVENTS = """
    INSERT INTO lineage_events (event_time, event, event_type, job_name, job_namespace, producer, _event_type)
    SELECT at, jsonb_set(event, '{run,runId}', to_jsonb(md5(run_uuid::text || n)::uuid))
            || jsonb_build_object('eventTime', at),
        event_type, job_name, job_namespace, producer, _event_type
    FROM lineage_events, generate_series(1, $1) n, LATERAL (SELECT event_time - n * interval '1 day') time (at)
"""


def peak_memory(process):
    """Samples until the process ends. The figure that `wait4` gives is never below that of this larger process."""
    peak = 0.0
    with os.fdopen(os.pidfd_open(process.pid)) as ended:
        while not select.select([ended], [], [], 0.01)[0]:
            if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                peak = int(found[1]) * 1024 / 1e6
    return peak


class Graph(NamedTuple):
    """A running Lineway, with the FQNs of a table in the middle and of the one that feeds the most."""

    up: Up
    table: str
    column: str
    hub: str
    folder: Path

    @property
    def short(self):
        return self.table.rpartition(".")[2]

    def run(self, *command, statuses=(0,)):
        """Returns the process's peak memory in MB."""
        variables = clean_environment() | self.up.lineway.env | {"LINEWAY_CACHE_DIR": str(self.folder)}
        with tempfile.TemporaryFile() as errors:
            process = subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL, stderr=errors)
            peak = peak_memory(process)
            if process.wait() not in statuses:
                errors.seek(0)
                raise ShortfallError(f"{command} failed: {errors.read().decode()[-500:]}")
        return peak

    def command(self, *arguments, **options):
        return lambda: self.run(LINEWAY, *arguments, **options)


def client_cases(graph):
    client = Lineway(graph.up.lineway.url, graph.up.token)
    importing = [sys.executable, "-c", "import lineway.client"]
    yield "Client: start Python and import it", lambda: graph.run(*importing)
    yield "Client: `find`", lambda: client.find(graph.short)
    yield "Client: `graph`, depth 3 with columns", lambda: client.graph(graph.table, columns=True)
    yield "Client: `impact` of a column", lambda: client.impact(graph.table, graph.column)
    yield "Client: `pipelines`, every page", client.pipelines


def command_cases(graph):
    yield "`lineway --help`", graph.command("--help")
    yield "`lineway search`", graph.command("search", graph.short)
    yield "`lineway lineage`", graph.command("lineage", graph.short)
    yield "`lineway impact` of a column", graph.command("impact", f"{graph.short}.{graph.column}")
    yield "`lineway impact` of the largest source", graph.command("impact", graph.hub)
    yield "`lineway export --format parquet`", graph.command("export", "--format", "parquet", "-o", graph.folder)


# Each takes a Graph, and yields the label and function of each row. A function that runs a process returns its memory.
CASES = [client_cases, command_cases, check_cases, mcp_cases]


def measure(case):
    """Gives the median time, and the peak memory of a process."""
    times, deadline = [], time.monotonic() + _SECONDS_A_CASE
    while not times or (len(times) < _MOST_REPEATS and time.monotonic() < deadline):
        began = time.perf_counter()
        result = case()
        times.append(time.perf_counter() - began)
    seconds = statistics.median(times)
    shown = f"{seconds * 1000:,.0f} ms" if seconds < 1 else f"{seconds:,.1f} s"
    return f"{shown}, {result:,.0f} MB" if isinstance(result, float) else shown


def measure_all(graph, only):
    return {label: measure(case) for cases in CASES for label, case in cases(graph) if only in label.lower()}


def marquez_rows(graph):
    with Rig(scale=1) as rig, Marquez(rig, Counts()) as marquez:
        day = sorted(demo_events(), key=lambda event: event["eventTime"])[-100:]
        for event in day:
            marquez.api.http.post(marquez.ingest_path, json=event).raise_for_status()
        marquez.row(_COPY_EVENTS, _MARQUEZ_EVENTS // len(day) - 1)
        marquez.row("VACUUM ANALYZE lineage_events")
        for label in (f"{_MARQUEZ_EVENTS:,} events, until reads show them", "Again, with nothing new"):
            began = time.perf_counter()
            memory = graph.run(LINEWAY, "import", "marquez", marquez.api.url)
            yield f"| {label} | {time.perf_counter() - began:.1f} s, {memory:.0f} MB |"
    if (runs := len(graph.up.lineway.export("run"))) < _MARQUEZ_EVENTS // 2:
        raise ShortfallError(f"The import gave only {runs:,} runs")


@click.command()
@click.option("--data-dir", type=click.Path(path_type=Path), help="Keep the large graph here, or reuse it.")
@click.option("--edges", default=1_000_000, type=click.IntRange(10_000), help="For a graph that is yet to be built.")
@click.option("--only", default="", help="Only the rows whose names hold this.")
def main(data_dir, edges, only):
    with tempfile.TemporaryDirectory() as name:
        folder, only = Path(name), only.lower()
        with Up(folder / "demo", "--demo", env=clean_environment()) as up:
            up.lineway.settle()
            demo = Graph(up, f"warehouse.{EXAMPLE_TABLE}", "revenue", "hire_db.default.hire.trips", folder)
            small = measure_all(demo, only)
            imports = list(marquez_rows(demo)) if only in "marquez" else []
        if small:
            with large_graph_up(data_dir, edges) as (up, counts):
                large = measure_all(Graph(up, fqn(table_name(0, 10, 7)), "amount", fqn(HUB_NAME), folder), only)
            click.echo(f"| Median time; peak memory | Demo | {counts['edges']:,} edges |\n|---|--:|--:|")
            click.echo("".join(f"| {label} | {small[label]} | {large[label]} |\n" for label in small))
        if imports:
            click.echo("\n".join(["| `lineway import marquez` | Time, and peak memory |", "|---|--:|", *imports]))


if __name__ == "__main__":
    main()
