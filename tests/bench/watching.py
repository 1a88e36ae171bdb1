"""Measures a diagnosis on the large graph, and what watches cost a warm backlog.

python -m tests.bench.watching diagnosis [--edges 100000]
python -m tests.bench.watching backlog [--scale 0.1]
"""

import asyncio
import json
import signal
import statistics
import tempfile
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click
from pydantic import SecretStr

from lineway.api.database import READ_SETTINGS
from lineway.local.postgres import LocalPostgres
from lineway.query.diagnosis import diagnose
from lineway.query.lookup import find_asset
from lineway.store.database import connect, connect_worker
from lineway.store.migrate import migrate_database
from lineway.watch.encryption import Cipher
from lineway.watch.watcher import Watcher
from tests.bench.large_graph import LAYERS, build, fqn, table_name
from tests.bench.reads import Server
from tests.bench.rig import Rig
from tests.bench.system import Counts
from tests.bench.system_lineway import Lineway
from tests.bench.workloads import Warehouse
from tests.support.receiver import Receiver
from tests.support.running import SECRET_KEY
from tests.support.up import Up

MOST_MILLISECONDS, MOST_SLOWING, WATCHES = 100, 0.05, 10_000
_REQUESTS, _PAIRS, _ROUNDS = 40, 5, 10
_ADD_CHANNELS = "INSERT INTO channel SELECT n, 'webhook', $1, $2, '{}' FROM generate_series(1, 1000) n"
_ADD_WATCHES = """
    INSERT INTO watch (channel, kind, subject, made_by)
    SELECT name, 'asset', address, 'bench' FROM channel, binding ORDER BY name, address LIMIT $1
"""


@click.group()
def main():
    signal.signal(signal.SIGTERM, signal.default_int_handler)


async def prepare_graph(url, edges):
    """Fails one job in a hundred, and lets the watcher go round. Returns the assets to ask about."""
    await migrate_database(url)
    counts = await build(url, edges)
    names = [fqn(table_name(n % counts["domains"], LAYERS - 1, n)) for n in range(_REQUESTS)]
    async with connect(url) as reader, connect_worker(url) as connection:
        await connection.execute("UPDATE run SET state = 3 WHERE variant % 100 = 0")
        await reader.execute(f"SET jit = off; {READ_SETTINGS}")
        times = []
        for name in names[:9]:
            began = time.perf_counter()
            await diagnose(reader, await find_asset(reader, name), datetime.now(UTC))
            times.append(1000 * (time.perf_counter() - began))
        click.echo(f"{counts['edges']:,} edges. With no stored states: {statistics.median(times):.0f} ms.")
        watcher, began = Watcher(connection, None), time.perf_counter()
        while await watcher.has_work(datetime.now(UTC)) or await connection.fetchval(
            "SELECT round_asset > 0 FROM watcher_state"
        ):
            await watcher.take_turn(datetime.now(UTC), timedelta(), rested=True)
        click.echo(f"The first round of {counts['assets']:,} assets takes {time.perf_counter() - began:.0f} s of work.")
        await connection.execute("VACUUM ANALYZE asset_state")
    return names


@main.command()
@click.option("--edges", default=1_000_000, type=click.IntRange(10_000))
def diagnosis(edges):
    """Asks about tables of the last layer, which have the most upstream of them."""
    with tempfile.TemporaryDirectory() as folder:
        data_dir = Path(folder) / "data"
        data_dir.mkdir(mode=0o700)
        with LocalPostgres(data_dir / "postgres") as postgres:
            names = asyncio.run(prepare_graph(postgres.url, edges))
        with Up(data_dir) as up:
            server, times = Server(up), []
            causes = len(json.load(server.open("/diagnosis", {"asset": names[0]}))["causes"])
            cpu = server.cpu_seconds()
            for name in names:
                began = time.perf_counter()
                server.open("/diagnosis", {"asset": name}).read()
                times.append(1000 * (time.perf_counter() - began))
            cpu = 1000 * (server.cpu_seconds() - cpu) / len(names)
    median = statistics.median(times)
    click.echo(f"A diagnosis with {causes} causes: median {median:.0f} ms, most {max(times):.0f} ms, CPU {cpu:.0f} ms.")
    click.echo(f"That {'meets' if median < MOST_MILLISECONDS else 'misses'} the target of {MOST_MILLISECONDS} ms.")


@main.command()
@click.option("--scale", type=click.FloatRange(0.01, 1), default=1.0)
def backlog(scale):
    """Drains warm backlogs with and without the watches, in turn."""
    timings = {0: [], WATCHES: []}
    with Rig(scale) as rig, Receiver() as receiver, Lineway(rig, Counts(gateways=0)) as system:
        workload = Warehouse(rig.scaled(25))
        system.fill(workload.next_rounds([0] * _ROUNDS))
        system.row(_ADD_CHANNELS, *map(Cipher(SecretStr(SECRET_KEY)).encrypt, [receiver.url, "whsec_YmVuY2g="]))
        for pair in range(_PAIRS):
            for watches in sorted(timings, reverse=pair % 2 == 1):
                system.row("DELETE FROM watch")
                system.row(_ADD_WATCHES, watches)
                timings[watches].append(system.drain(workload.next_rounds([0] * _ROUNDS)))
        system.verify()
    click.echo("| Watches | Events/s | CPU µs an event | By process |\n|--:|--:|--:|---|")
    rates = {}
    for watches, own in timings.items():
        roles = own[0]["cpu_us"].keys() - {"harness"}
        cpu = Counter({role: statistics.median(each["cpu_us"][role] for each in own) for role in roles})
        rates[watches] = statistics.median(each["rate"] for each in own)
        parts = ", ".join(f"{role} {used:.0f}" for role, used in cpu.most_common())
        click.echo(f"| {watches:,} | {rates[watches]:,.0f} | {cpu.total():.0f} | {parts} |")
    slowing = 1 - rates[WATCHES] / rates[0]
    verdict = "meets" if slowing < MOST_SLOWING else "misses"
    click.echo(f"\nIt slows by {slowing:.1%}, which {verdict} the target of {MOST_SLOWING:.0%}.")


if __name__ == "__main__":
    main()
