"""Compares reads and ingest on a graph of a million edges and on one of ten million, and prints a Markdown table.

python -m tests.bench.scale FOLDER [--edges N] [--only TEXT]

The graphs are built in FOLDER/m1 and FOLDER/m10 unless they are there. `lineway up` runs on a copy of each, so FOLDER
needs room for them twice: 35 GB. The two take turns, with the same requests and the same events.
"""

import contextlib
import os
import shutil
import statistics
import tempfile
import time
from itertools import count
from pathlib import Path

import click
import uvloop

from lineway.local.postgres import LocalPostgres
from tests.bench.client import Client, ShortfallError, post_flat_out
from tests.bench.reads import Server, cases, prepare_graph
from tests.bench.rig import wait_until
from tests.bench.workloads import Warehouse
from tests.support.servers import fetch
from tests.support.up import Up

_GROWTH = 10
_SECONDS_A_READ, _LEAST_TURNS, _MOST_TURNS = 1.5, 6, 200
_INGEST_TURNS, _WARM_ROUNDS = 5, 2
# Otherwise the watcher would spend the whole benchmark on its first round of a graph that it has never seen.
_END_WATCHERS_ROUND = "UPDATE watcher_state SET round_asset = 0, round_passes = (SELECT passes FROM binder_state)"


def _copy_file(source, target):
    """Leaves only the copy in the page cache, which may have no room for both, and nothing waiting to be written."""
    shutil.copy(source, target)
    with Path(source).open("rb") as original, Path(target).open("rb") as copy:
        os.posix_fadvise(original.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        os.fsync(copy.fileno())


@contextlib.contextmanager
def up_on_a_copy(data_dir):
    with tempfile.TemporaryDirectory(dir=data_dir.parent) as folder:
        copy = shutil.copytree(data_dir, Path(folder) / "data", copy_function=_copy_file)
        with LocalPostgres(copy / "postgres") as postgres:
            fetch(postgres.url, _END_WATCHERS_ROUND)
        with Up(copy) as up:
            yield up


def _in_turn(number):
    """Each graph goes first in every other turn."""
    return (1, 0) if number % 2 else (0, 1)


def compare_read(ups, case, domains):
    servers, times = [Server(up) for up in ups], ([], [])
    for server in servers:
        server.open(*cases(0)[case]).read()
    deadline = time.monotonic() + _SECONDS_A_READ
    for turn in range(1, _MOST_TURNS + 1):
        request = cases(turn % domains)[case]
        for side in _in_turn(turn):
            began = time.perf_counter()
            servers[side].open(*request).read()
            times[side].append(1000 * (time.perf_counter() - began))
        if turn >= _LEAST_TURNS and time.monotonic() > deadline:
            break
    small, large = map(statistics.median, times)
    return f"| {case} | {small:,.1f} | {large:,.1f} | {large / small:.2f} |"


def ingest_rate(up, load):
    """Times events from the first request until reads show them."""
    began = time.perf_counter()
    uvloop.run(post_flat_out(Client([up.port], up.token, "/api/v1/lineage"), load))
    wait_until(lambda: up.lineway.call("GET", "/status")["pending"] == 0, "`pending` to reach 0")
    seconds = time.perf_counter() - began
    if up.lineway.call("GET", "/status")["deadLetters"]:
        raise ShortfallError("Lineway dead-lettered an event")
    return len(load.messages) / seconds


def compare_ingest(ups, name, next_load):
    rates = ([], [])
    for turn in range(_INGEST_TURNS):
        load = next_load()
        for side in _in_turn(turn):
            rates[side].append(ingest_rate(ups[side], load))
    ratios = sorted(large / small for small, large in zip(*rates, strict=True))
    small, large = map(statistics.median, rates)
    spread = f"{statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})"
    return f"| Ingest, {name}, events/s | {small:,.0f} | {large:,.0f} | {spread} |"


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option(
    "--edges", default=1_000_000, type=click.IntRange(10_000), help="Of a small graph that is yet to be built."
)
@click.option("--only", default="", help="Only the rows whose names hold this.")
def main(folder, edges, only):
    small, large = folder / "m1", folder / "m10"
    sizes = prepare_graph(small, edges), prepare_graph(large, _GROWTH * edges, runs=_GROWTH * edges)
    with up_on_a_copy(small) as small_up, up_on_a_copy(large) as large_up:
        ups = small_up, large_up
        headings = " | ".join(f"{size['edges']:,} edges, {size['runs']:,} runs" for size in sizes)
        click.echo(f"| Read, median ms | {headings} | Ratio |\n|---|--:|--:|--:|")
        for case in cases(0):
            if only.lower() in case.lower():
                click.echo(compare_read(ups, case, sizes[0]["domains"]))
        if only.lower() in "ingest":
            workload, new_sites = Warehouse(), count(1)
            first = workload.next_rounds([0, 0])
            for up in ups:
                ingest_rate(up, first)
            click.echo(compare_ingest(ups, "warm", lambda: workload.next_rounds([0] * _WARM_ROUNDS)))
            click.echo(compare_ingest(ups, "cold", lambda: workload.next_rounds([next(new_sites)])))


if __name__ == "__main__":
    main()
