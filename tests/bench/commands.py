"""The other things that users wait for, small and large. Each figure is named as the report shows it."""

import asyncio
import secrets
import statistics
import subprocess
import sys
import time
from pathlib import Path

from tests.bench.client import ShortfallError, accepted
from tests.bench.rig import clean_environment
from tests.bench.steady import steady_traffic
from tests.bench.system import Stored
from tests.bench.workloads import Load, Warehouse, bare_event
from tests.support.up import Up

LINEWAY = str(Path(sys.executable).with_name("lineway"))
NAMESPACE = "postgres://ledger:5432"
COLUMNS_EACH = 10
REMAPPING = "SELECT settings_version < version OR EXISTS (SELECT FROM work WHERE bulk) FROM binder_state, settings"


def command_seconds(*arguments, url="", token="", repeats=1):
    def once():
        variables = clean_environment() | {"LINEWAY_URL": url, "LINEWAY_TOKEN": token}
        began = time.perf_counter()
        done = subprocess.run([LINEWAY, *arguments], env=variables, capture_output=True, timeout=300)
        if done.returncode:
            raise ShortfallError(f"lineway {arguments[0]} failed: {done.stderr.decode().strip().splitlines()[-1:]}")
        return time.perf_counter() - began

    return statistics.median(once() for _ in range(repeats))


def write_lines(rig, lines, suffix=".jsonl"):
    file = rig.folder / f"{secrets.token_hex(4)}{suffix}"
    with file.open("wb") as output:
        output.writelines(line + b"\n" for line in lines)
    return file


def commands(trial):
    """Against `lineway up`, with and without Kafka, given the same events."""
    rig, exports = trial.rig, []
    yield "`lineway --help`", command_seconds("--help", repeats=7)
    loads = [Warehouse(1, 1).next_rounds([999]), trial.warehouse().next_rounds([0] * 6)]
    files = [write_lines(rig, (body for _, body in load.messages)) for load in loads]
    embedded = rig.folder / "up"
    for mode, folder, options in [("embedded", embedded, []), ("Kafka", rig.folder / "up-kafka", ["--kafka"])]:
        with Up(folder, *options, env=clean_environment()) as up:
            server, events = {"url": up.lineway.url, "token": up.token}, 0
            for load, file in zip(loads, files, strict=True):
                events += len(load.messages)
                seconds = command_seconds("send", "--wait", file, **server)
                yield f"`send --wait`, {len(load.messages):,} events, {mode}", seconds
                if not options:
                    yield f"`replay`, {events:,} events", command_seconds("replay", **server)
                    yield f"`export` after {events:,} events", command_seconds("export", **server)
            exports.append(sorted(up.http.get("/api/v1/export").raise_for_status().content.splitlines()))
    expected = Stored(sum(load.finished_runs for load in loads), sum(sum(load.edges.values()) for load in loads))
    found = Stored(*(sum(b'"record":"%b"' % kind in line for line in exports[0]) for kind in (b"run", b"edge")))
    if exports[0] != exports[1] or found != expected:
        raise ShortfallError(f"The two exports differ, or {found} is not {expected}")
    began = time.perf_counter()
    with Up(embedded, env=clean_environment()):
        yield "A second `lineway up`, until it is running", time.perf_counter() - began


def catalog(trial):
    """A namespace of 100,000 tables, all with edges: each job reads three of its own, and one job's output."""
    rig, jobs = trial.rig, trial.rig.scaled(25_000, least=100)
    tables = 4 * jobs
    load = Load(finished_runs=jobs, edges={NAMESPACE: tables - 1})
    for job in range(jobs):
        sources = [_table(4 * job + n) for n in (1, 2, 3)] + [_table(4 * ((job - 1) // 2))] * bool(job)
        load.messages.append((None, bare_event(f"load_{job}", NAMESPACE, sources, _table(4 * job))))
    with trial.start(gateways=1) as system:
        api = {"url": system.api.url, "token": system.token}
        file, began = write_lines(rig, (body for _, body in load.messages)), time.perf_counter()
        system.expect(load)
        command_seconds("send", file, url=system.gateways[0].url, token=system.token)
        system.wait()
        yield f"`send` until queryable, {jobs:,} new jobs on {tables:,} new tables", time.perf_counter() - began
        system.verify()
        system.vacuumed_bytes()
        yield from _remap(system, trial.warehouse(), tables)
        for count in (10, tables):
            rows = (f"ledger.{_table(t)},c{n}_{t % 997},text" for t in range(count) for n in range(COLUMNS_EACH))
            file = write_lines(rig, map(str.encode, ["fqn,column,type", *rows]), ".csv")
            began = time.perf_counter()
            command_seconds("catalog", "import", file, **api)
            system.wait()
            yield f"`catalog import` until queryable, {count:,} tables", time.perf_counter() - began
        system.vacuumed_bytes()
        for words, query in [("one table", f"t{tables // 2:06}"), ("a word in every name", "books")]:
            yield f"Search of {tables:,} tables over HTTP, {words}", rig.run(_search_seconds(system, query))
        for words, table in [("one table", tables - 1), (f"{jobs:,} tables", 1)]:
            yield f"`impact`, {words} downstream", command_seconds("impact", f"ledger.{_table(table)}", **api)
        yield f"`export`, {tables:,} tables", command_seconds("export", **api)


def _table(number):
    return f"books.s{number % 50:02}.t{number:06}"


def _remap(system, workload, tables):
    """Steady traffic keeps `pending` above 0, so this waits only for the work that the mapping queued."""
    remap_seconds = []

    async def remap():
        began, mapping = time.perf_counter(), {"namespace": NAMESPACE, "service": "ledger"}
        headers = {"Authorization": f"Bearer {system.token}"}
        route = "/api/v1/system/settings/mappings"
        (await asyncio.to_thread(system.api.http.post, route, json=mapping, headers=headers)).raise_for_status()
        async with asyncio.timeout(300):
            while await system.connection.fetchval(REMAPPING):  # noqa: ASYNC110 - another process does the work
                await asyncio.sleep(0.05)
        remap_seconds.append(time.perf_counter() - began)

    latencies = steady_traffic(system, workload, 60, during=remap())
    (renamed,) = system.row("SELECT count(*) FROM visible_asset WHERE service = 'ledger'")
    if renamed != tables:
        raise ShortfallError(f"The mapping renamed {renamed:,} tables of {tables:,}")
    yield f"Remapping {tables:,} tables at 200 events/s, until all are renamed", remap_seconds[0]
    yield "Meanwhile, p99 of request to acknowledgement", latencies["acknowledged"]["p99_ms"] / 1000
    yield "Meanwhile, p99 of acknowledgement to queryable", latencies["queryable"]["p99_ms"] / 1000


async def _search_seconds(system, query):
    with system.read_client() as client:
        replies = [accepted(await client.get("/api/v1/search", q=query)) for _ in range(9)]
    if query.encode() not in replies[0].body:
        raise ShortfallError(f"A search did not find {query}")
    return statistics.median(reply.seconds for reply in replies)
