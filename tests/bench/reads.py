"""Times reads over HTTP on a large graph, and prints a Markdown table.

python -m tests.bench.reads [--data-dir DIR] [--edges N] [--runs N] [--only TEXT]
"""

import asyncio
import contextlib
import http.client
import json
import statistics
import tempfile
import time
from pathlib import Path
from urllib.parse import urlencode

import click
import psutil

from lineway.local.ports import LOOPBACK
from lineway.local.postgres import LocalPostgres
from lineway.store.database import connect_worker
from lineway.store.migrate import migrate_database
from lineway.watch.pipeline_states import check_some_pipelines
from tests.bench.large_graph import HUB_NAME, JOBS, STREAM, build, fqn, table_name
from tests.support.up import Up

_SECONDS_A_CASE, _MOST_REQUESTS, _LEAST_REQUESTS = 2, 200, 5
_COUNTED = ("nodes", "edges", "hits", "assets", "jobs", "runs", "tree", "pipelines", "changes", "columns", "tags")


def cases(domain):
    """Each request of a case asks about another domain, so that none repeats the one before."""
    middle, name = fqn(table_name(domain, 10, 7)), table_name(domain, 10, 7).rpartition(".")[2]
    last, hub, pipeline = fqn(table_name(domain, 20, 7)), fqn(HUB_NAME), f"openlineage.{JOBS}-domain_{domain}_stage_9_1"
    yesterday = {"from": time.strftime("%Y-%m-%d", time.gmtime(time.time() - 86_400))}

    def graph(depth, **more):
        return "/graph", {"asset": middle, "upstream": depth, "downstream": depth, "limit": 10_000, **more}

    return {
        "Search, one table's name": ("/search", {"q": name}),
        "Search, a word in a tenth of all tables": ("/search", {"q": "order"}),
        "Search, a column of every table": ("/search", {"q": "customer_id"}),
        "Search, `table.column`": ("/search", {"q": f"{name}.amount"}),
        "Search, a service": ("/search", {"q": "warehouse"}),
        "Search, an owner": ("/search", {"q": "team-17"}),
        "Search, no match": ("/search", {"q": "zebra"}),
        "Complete a name": ("/names", {"ending": name}),
        "Graph, depth 1": graph(1),
        "Graph, depth 3": graph(3),
        "Graph, depth 10": graph(10),
        "Graph, depth 10 with columns": graph(10, columns=True),
        "Graph, depth 10 at a past time": graph(10, at=time.strftime("%Y-%m-%dT00:00:00Z", time.gmtime())),
        "Graph of one column, depth 10": graph(10, column="amount"),
        "Graph of a pipeline": ("/graph", {"pipeline": pipeline, "upstream": 1, "downstream": 1}),
        "Hub, first page": ("/graph", {"asset": hub}),
        "Hub, first 100 edges": ("/graph", {"asset": hub, "limit": 100}),
        "Impact of a table": ("/impact", {"asset": middle}),
        "Impact of a column": ("/impact", {"asset": middle, "column": "amount"}),
        "Impact of the hub, first page": ("/impact", {"asset": hub}),
        "Tag, whole reach": ("/tagged", {"tag": "pii", "limit": 50_000}),
        "Tag of the hub, first page": ("/tagged", {"tag": "everywhere"}),
        "Tags of a table": ("/asset/tags", {"fqn": middle}),
        "Unused assets, first page": ("/unused", {"days": 14}),
        "Unused columns of a table": ("/unused/columns", {"asset": middle}),
        "Path from the hub": ("/path", {"source": hub, "target": last}),
        "Changes since yesterday": ("/changes", yesterday),
        "History of edges since yesterday": ("/changes/edges", yesterday),
        "History of edges since the beginning": ("/changes/edges", {"from": "2000-01-01"}),
        "History of edges around a table": ("/changes/edges", {"from": "2000-01-01", "asset": middle}),
        "History of failed runs": ("/changes/failed", {"from": "2000-01-01"}),
        "History of a pipeline, with rows": ("/pipeline/trend", {"fqn": pipeline}),
        "Changed schemas since yesterday": ("/changes/schemas", yesterday),
        "Stopped edges since yesterday": ("/changes/stopped", yesterday),
        "Why an edge is missing": ("/why", {"source": fqn(table_name(domain, 10, 8)), "target": middle}),
        "Asset": ("/asset", {"fqn": middle}),
        "Runs of the hub": ("/asset/runs", {"fqn": hub}),
        "Run with its micro-batches": ("/run", STREAM),
        "Pipeline": ("/pipeline", {"fqn": pipeline}),
        "Pipelines, first page": ("/pipelines", {}),
        "Failed pipelines": ("/pipelines", {"state": "FAIL"}),
        "Silent pipelines": ("/pipelines", {"silent": True}),
    }


class Server:
    """Asked through http.client, which adds less of its own time than httpx."""

    def __init__(self, up, token=None):
        self._connection = http.client.HTTPConnection(LOOPBACK, up.port)
        self._headers = {"Authorization": f"Bearer {token or up.token}"}
        self.process = psutil.Process(up.process.pid)
        self._postgres = psutil.Process(up.pid_of("postgres"))

    def open(self, route, params):
        self._connection.request("GET", f"/api/v1{route}?{urlencode(params)}", headers=self._headers)
        reply = self._connection.getresponse()
        assert reply.status == 200, reply.read()
        return reply

    def processes(self):
        return [self.process, self._postgres, *self._postgres.children()]

    def cpu_seconds(self):
        """The API's and Postgres's."""
        return sum(self.process.cpu_times()[:2]) + sum(
            sum(each.cpu_times()[:4]) for each in [self._postgres, *self._postgres.children()]
        )


def measure(server, case, domains):
    first = json.load(server.open(*cases(0)[case]))
    requests = [cases(number % domains)[case] for number in range(1, _MOST_REQUESTS + 1)]
    times, cpu, deadline = [], server.cpu_seconds(), time.monotonic() + _SECONDS_A_CASE
    for request in requests:
        began = time.perf_counter()
        server.open(*request).read()
        times.append(1000 * (time.perf_counter() - began))
        if len(times) >= _LEAST_REQUESTS and time.monotonic() > deadline:
            break
    cpu = 1000 * (server.cpu_seconds() - cpu) / len(times)
    size = ", ".join(f"{len(first[field]):,} {field}" for field in _COUNTED if field in first)
    slow = statistics.quantiles(times, n=20, method="inclusive")[-1]
    return f"| {case} | {size} | {statistics.median(times):,.1f} | {slow:,.1f} | {cpu:,.1f} |"


def measure_export(server):
    before = peak = server.process.memory_info().rss
    size = lines = 0
    began, reply = time.perf_counter(), server.open("/export", {})
    while block := reply.read(1 << 20):
        size, lines, peak = size + len(block), lines + block.count(b"\n"), max(peak, server.process.memory_info().rss)
    return (
        "| Export | Seconds | API's memory before, MB | Peak, MB |\n|---|--:|--:|--:|\n"
        f"| {lines:,} records, {size / 1e6:,.0f} MB | {time.perf_counter() - began:.1f} "
        f"| {before / 1e6:.0f} | {peak / 1e6:.0f} |"
    )


def prepare_graph(data_dir, edges, runs=0):
    """Builds the graph unless `data_dir` holds it, brings it up to date, and returns its size."""
    built, began = data_dir / "large-graph.json", time.monotonic()
    if data_dir.exists() and not built.exists():
        raise click.UsageError(f"{data_dir} exists, and holds no finished graph of this benchmark")
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with LocalPostgres(data_dir / "postgres") as postgres:
        asyncio.run(migrate_database(postgres.url))
        if not built.exists():
            built.write_text(json.dumps(asyncio.run(build(postgres.url, edges, runs))))
            click.echo(f"Built the graph in {time.monotonic() - began:.0f} s", err=True)
        asyncio.run(_check_pipelines(postgres.url))
    return json.loads(built.read_text())


async def _check_pipelines(url):
    """A running API does this within seconds of a run, but would take minutes over a graph that arrives all at once."""
    async with connect_worker(url) as connection:
        while any(await check_some_pipelines(connection)):
            pass
        await connection.execute("VACUUM ANALYZE pipeline_state, pipeline_change")


@contextlib.contextmanager
def large_graph_up(data_dir, edges, runs=0):
    """Gives a running Lineway and the size of its graph, which is built unless `data_dir` holds it."""
    with contextlib.ExitStack() as stack:
        data_dir = data_dir or Path(stack.enter_context(tempfile.TemporaryDirectory())) / "data"
        counts = prepare_graph(data_dir, edges, runs)
        yield stack.enter_context(Up(data_dir)), counts


@click.command()
@click.option("--data-dir", type=click.Path(path_type=Path), help="Keep the graph here; reuse it if it is there.")
@click.option("--edges", default=1_000_000, type=click.IntRange(10_000), help="For a graph that is yet to be built.")
@click.option("--runs", default=0, help="For such a graph too: add earlier runs until it has this many.")
@click.option("--only", default="", help="Only the cases whose names hold this.")
def main(data_dir, edges, runs, only):
    with large_graph_up(data_dir, edges, runs) as (up, counts):
        server = Server(up)
        click.echo(", ".join(f"{number:,} {name}" for name, number in counts.items()) + "\n")
        click.echo("| Read | First reply | Median, ms | 95th percentile, ms | Server CPU, ms |\n|---|---|--:|--:|--:|")
        for case in cases(0):
            if only.lower() in case.lower():
                click.echo(measure(server, case, counts["domains"]))
        if only.lower() in "export":
            click.echo("\n" + measure_export(server))


if __name__ == "__main__":
    main()
