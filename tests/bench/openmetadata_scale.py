"""Times `lineway catalog import --openmetadata` and `lineway publish --once`, and gives each one's peak memory.

    python -m tests.bench.openmetadata_scale 10000 100000

Each number is a run with that many tables of five columns, and as many edges. OpenMetadata is the tests' stand-in.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import uvloop

from lineway.store.migrate import migrate_database
from tests.integrations.openmetadata.beside import Beside, add_warehouse
from tests.integrations.openmetadata.stand_in import StandIn
from tests.support.events import column, event, mapped, table
from tests.support.running import eventually, running
from tests.support.servers import fresh_database, postgres_server

COLUMNS = [f"column_{number}" for number in range(5)]
TABLES_PER_JOB = 100
# Linux starts a child's peak memory at its parent's size, so a small process stands between them.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"  {usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1024:.0f} MiB at most")
"""


def measure(beside, *arguments):
    print(f"lineway {' '.join(arguments)}", flush=True)
    command = [sys.executable, "-c", MEASURE, sys.executable, "-m", "lineway.cli", *arguments]
    started = time.monotonic()
    assert os.spawnve(os.P_WAIT, sys.executable, command, os.environ | beside.env) == 0
    print(f"  {time.monotonic() - started:.1f} s", flush=True)


def copy(number, size):
    source = table(f"t{number:06}")
    target = mapped(table(f"t{(number + 1) % size:06}"), {name: [column(source, name)] for name in COLUMNS})
    return event([source], [target], job=f"job{number // TABLES_PER_JOB}", run=f"run{number}")


def run(postgres, size):
    print(f"== {size:,} tables and edges", flush=True)
    with fresh_database(postgres.url) as url, StandIn().serving() as catalog:
        uvloop.run(migrate_database(url))
        add_warehouse(catalog, *(f"t{number:06}" for number in range(size)), columns=COLUMNS)
        with running(url) as lineway:
            beside = Beside(lineway, catalog)
            measure(beside, "catalog", "import", "--openmetadata", catalog.url)
            eventually(lambda: time.sleep(1) or lineway.get("/status")["pending"] == 0, 1800)
            for start in range(0, size, 2000):
                lineway.send(*(copy(number, size) for number in range(start, min(size, start + 2000))))
            measure(beside, "publish", "--once")
            assert len(catalog.edges) == size
            requests = catalog.requests
            measure(beside, "publish", "--once")
            print(f"  requests to OpenMetadata with nothing changed: {catalog.requests - requests}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, postgres_server(Path(folder)) as server:
        for argument in sys.argv[1:] or ["100000"]:
            run(server, int(argument))
