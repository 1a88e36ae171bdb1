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
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import click

from lineway.base.errors import NotFoundError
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
_SOME_RUNS = """
    SELECT array_agg(ARRAY[job_namespace, run])
    FROM (SELECT job_namespace, event #>> '{run,runId}' AS run FROM lineage_events ORDER BY 2 LIMIT 200) sample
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


def import_rows(graph, marquez):
    rows = {}
    for label in (f"{_MARQUEZ_EVENTS:,} events, until reads show them", "Again, with nothing new"):
        began = time.perf_counter()
        memory = graph.run(LINEWAY, "import", "marquez", marquez.api.url)
        rows[label] = f"{time.perf_counter() - began:.1f} s, {memory:.0f} MB"
    client = Lineway(graph.up.lineway.url, graph.up.token)
    for namespace, run_id in marquez.row(_SOME_RUNS)[0]:
        try:
            client.run(namespace, run_id)
        except NotFoundError:
            raise ShortfallError(f"The import left out the run {run_id}") from None
    return rows


@contextmanager
def filled_marquez():
    with Rig(scale=1) as rig, Marquez(rig, Counts()) as marquez:
        day = sorted(demo_events(), key=lambda event: event["eventTime"])[-100:]
        for event in day:
            marquez.api.http.post(marquez.ingest_path, json=event).raise_for_status()
        marquez.row(_COPY_EVENTS, _MARQUEZ_EVENTS // len(day) - 1)
        marquez.row("VACUUM ANALYZE lineage_events")
        yield marquez


def measure_imports(folder, data_dirs):
    """Imports into a copy of each graph, so that one that is kept stays as it was."""
    columns = []
    with filled_marquez() as marquez:
        for data_dir in data_dirs:
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                copy = Path(scratch) / "data"
                subprocess.run(["cp", "-a", data_dir, copy], check=True)  # Unlike shutil, this keeps the files' owners.
                os.sync()  # Otherwise the copy would still be on its way to the disk during the import.
                with Up(copy, env=clean_environment()) as up:
                    up.lineway.settle()
                    columns.append(import_rows(Graph(up, "", "", "", Path(scratch)), marquez))
    return columns


def print_table(heading, edges, small, large):
    click.echo(f"| {heading} | Demo | {edges:,} edges |\n|---|--:|--:|")
    click.echo("".join(f"| {label} | {small[label]} | {large[label]} |\n" for label in small))


@click.command()
@click.option("--data-dir", type=click.Path(path_type=Path), help="Keep the large graph here, or reuse it.")
@click.option("--edges", default=1_000_000, type=click.IntRange(10_000), help="For a graph that is yet to be built.")
@click.option("--only", default="", help="Only the rows whose names hold this.")
def main(data_dir, edges, only):
    with tempfile.TemporaryDirectory() as name:
        folder, only = Path(name), only.lower()
        demo_dir, data_dir = folder / "demo", data_dir or folder / "large"
        with Up(demo_dir, "--demo", env=clean_environment()) as up:
            up.lineway.settle()
            demo = Graph(up, f"warehouse.{EXAMPLE_TABLE}", "revenue", "hire_db.default.hire.trips", folder)
            small = measure_all(demo, only)
        with large_graph_up(data_dir, edges) as (up, counts):
            large = measure_all(Graph(up, fqn(table_name(0, 10, 7)), "amount", fqn(HUB_NAME), folder), only)
        if small:
            print_table("Median time; peak memory", counts["edges"], small, large)
        if only in "marquez":
            imports = measure_imports(folder, [demo_dir, data_dir])
            print_table("`lineway import marquez`: time, peak memory", counts["edges"], *imports)


if __name__ == "__main__":
    main()
