"""Seeded workloads. Each round knows what it must leave in a database."""

import gzip
import json
import random
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import zip_longest
from pathlib import Path

from tests.bench.spark_events import SITE, Application, Script, Table, facet, stored_table, written

# Data.Rentgen files a run under the time in its UUIDv7, and drops it if no partition covers that.
TODAY = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
ROUND_MS = 120_000
SIDE_BY_SIDE = 25
NOUNS = ["ride", "dock", "fare", "zone", "trip", "km", "at", "card", "bike", "rider", "slot", "tax", "fee", "city"]
TYPES = ["string", "long", "integer", "double", "timestamp", "date", "boolean", "decimal(18,4)"]
CAPTURES = Path(__file__).parents[1] / "producers" / "captures"


@dataclass
class Load:
    """Events as (Kafka key, body). `edges` holds a count for each part of the graph, which a repeat leaves alone."""

    messages: list = field(default_factory=list)
    finished_runs: int = 0
    edges: dict = field(default_factory=dict)


def uuid7(milliseconds, rng):
    digits = f"{milliseconds << 80 | 7 << 76 | rng.getrandbits(12) << 64 | 2 << 62 | rng.getrandbits(62):032x}"
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}".encode()


def at_site(text, site):
    return text.replace(SITE, f"s{site:03}")


class Workload:
    """A round executes every script once at one site. A site's first round is cold, and the later ones are warm."""

    renames_jobs = False

    def __init__(self, scripts, edges, seed):
        self.scripts, self.edges, self._seed = scripts, edges, seed
        self.finished_runs = sum(script.finished_runs for script in scripts)
        self._rounds_done = {}

    def next_rounds(self, sites):
        """The next round of each of `sites`, in which one may come several times."""
        load = Load()
        for site in sites:
            number = self._rounds_done[site] = self._rounds_done.get(site, -1) + 1
            rng = random.Random(f"{self._seed} {type(self).__name__} {site} {number}")
            executions = [self._execute(index, site, number, rng) for index in range(len(self.scripts))]
            for first in range(0, len(executions), SIDE_BY_SIDE):
                for moment in zip_longest(*executions[first : first + SIDE_BY_SIDE]):
                    load.messages += filter(None, moment)
            load.finished_runs += self.finished_runs
            load.edges[type(self).__name__, site, number if self.renames_jobs else 0] = self.edges
        return load

    def _execute(self, index, site, number, rng):
        script, midnight = self.scripts[index], int(TODAY.timestamp() * 1000)
        began = number * ROUND_MS + index * (ROUND_MS // 2) // len(self.scripts)
        values = {b"run%d" % n: uuid7(midnight + began + n, rng) for n in range(script.run_ids)} | {
            b"driver": b"%08x-%04x-7000-8000-%012x" % (midnight >> 16, midnight & 0xFFFF, site),
            b"serial": number * len(self.scripts) + index,
            b"day": str(TODAY.date()).encode(),
        }
        mark, name = SITE.encode(), at_site(SITE, site).encode()
        key, messages = script.key.replace(mark, name) % values, []
        for offset, template in script.events:
            values[b"time"] = (TODAY + timedelta(milliseconds=began + offset)).isoformat("T", "milliseconds").encode()
            values[b"rows"] = rng.getrandbits(24)
            messages.append((key, template.replace(mark, name) % values))
        return messages


def new_table(number, columns, rng):
    fields = [{"name": f"{rng.choice(NOUNS)}{n}{SITE}", "type": rng.choice(TYPES)} for n in range(columns)]
    return Table(f"{SITE}{number % 20:02}", f"t{number:04}", fields)


class Warehouse(Workload):
    """Layers of applications. Each has two actions, which read a table of their own and 0-3 of the layer before."""

    partition = suffix = condition = ""
    has_sql = True

    def __init__(self, width=25, layers=20, columns=20, seed=1):
        rng, per_layer = random.Random(seed), 2 * width
        actions = per_layer * layers
        self.tables = [new_table(n, columns, rng) for n in range(2 * actions)]
        self.sources = []
        for n in range(actions):
            first = (n // per_layer - 1) * per_layer  # The first layer wraps round to the last raw tables.
            shared = rng.sample(range(first, first + per_layer), min(per_layer, rng.randrange(4)))
            self.sources.append(list(dict.fromkeys([actions + n, *(each % len(self.tables) for each in shared)])))
        scripts = [self._script(n, rng) for n in range(actions // 2)]
        super().__init__(scripts, sum(map(len, self.sources)), seed)

    def middle_tables(self, count, site=0):
        middle = len(self.sources) // 2
        return [at_site(table.qualified, site) for table in self.tables[middle : middle + count]]

    def _script(self, number, rng):
        application = Application(f"etl_{number:03}{self.suffix}")
        events = [application.event("START")]
        for run, target in enumerate([2 * number, 2 * number + 1], 1):
            table, sources = self.tables[target], [self.tables[n] for n in self.sources[target]]
            inputs = [stored_table(source, self.partition) for source in sources]
            output = written(stored_table(table, self.partition), inputs, "OVERWRITE", rng)
            joined = " NATURAL JOIN ".join(source.qualified for source in sources)
            sql = f"INSERT OVERWRITE {table.qualified} SELECT * FROM {joined}{self.condition}" if self.has_sql else None
            name = f"execute_insert_into_hadoop_fs_relation_command.{table.schema}_{table.name}"
            events += [
                application.action(kind, run, name, sql, inputs, output) for kind in ("START", "RUNNING", "COMPLETE")
            ]
        events.append(application.event("COMPLETE"))
        return Script(application.key, [(1000 * n, event) for n, event in enumerate(events)], 3, 3)


class WithoutSql(Warehouse):
    """The applications use DataFrames, so their events hold no SQL."""

    has_sql = False


class Churn(Warehouse):
    """No two runs share a job name, a query or a partition."""

    renames_jobs = True
    suffix = "_%(serial)d"
    partition = "/day=%(day)b/batch=%(serial)d"
    condition = " WHERE day = '%(day)b' AND batch = %(serial)d"


class Flood(Workload):
    """Micro-batches of one streaming query, under an application run that never ends."""

    def __init__(self, batches=2000, seed=1):
        rng, application = random.Random(seed), Application("stream_rides", run_id="%(driver)b")
        schema = facet("SchemaDatasetFacet", fields=new_table(0, 20, rng).fields)
        inputs = [{"namespace": "kafka://broker:9092", "name": f"rides-{SITE}", "facets": {"schema": schema}}]
        output = written(stored_table(new_table(1, 20, rng)), inputs, "ALTER", rng)
        events = [
            (10 * n, application.action(kind, 0, "micro_batch", "SELECT * FROM rides", inputs, output, "STREAMING"))
            for n, kind in enumerate(["START", "COMPLETE"])
        ]
        alive = Script(application.key, [(0, application.event("RUNNING"))], 0, 0)
        super().__init__([alive] + [Script(application.key, events, 1, 1)] * batches, 1, seed)


class Captures(Workload):
    """What real Spark sent. Systems read its paths and renames differently, so `edges` is set from the first site."""

    files = tuple(file for file in sorted(CAPTURES.glob("spark-*/*.jsonl.gz")) if not file.name.startswith("dbt"))

    def __init__(self, seed=1):
        files = self.files
        runtimes = sorted({file.parent for file in files})
        super().__init__([self._script(file, f"{SITE}r{runtimes.index(file.parent)}") for file in files], None, seed)

    def _text(self, file):
        return gzip.decompress(file.read_bytes()).decode()

    def _script(self, file, place):
        lines = self._text(file).splitlines()
        events = [json.loads(line) for line in lines]
        run_ids = list(dict.fromkeys(re.findall(r'"runId":\s*"([^"]+)"', "".join(lines))))
        began = min(datetime.fromisoformat(event["eventTime"]) for event in events)
        job = events[-1]["job"]
        names = {run_id: f"%(run{n})b" for n, run_id in enumerate(run_ids)} | {
            f'"namespace":"{job["namespace"]}"': f'"namespace":"{place}"',
            "lineway-capture": place,
            "127.0.0.1": place,
        }
        templates = []
        for line, event in zip(lines, events, strict=True):
            text = line.replace("%", "%%").replace(f'"eventTime":"{event["eventTime"]}"', '"eventTime":"%(time)b"')
            for old, new in names.items():
                text = text.replace(old, new)
            offset = (datetime.fromisoformat(event["eventTime"]) - began) // timedelta(milliseconds=1)
            templates.append((offset, text.encode()))
        finished = {event["run"]["runId"] for event in events if event["eventType"] in ("COMPLETE", "FAIL", "ABORT")}
        return Script(f"run:{place}/{job['name'].partition('.')[0]}".encode(), templates, len(run_ids), len(finished))


class SqlCaptures(Captures):
    """What real dbt, in both of its modes, and Airflow's SQL operators sent. Each site's SQL names its own schemas."""

    files = tuple(sorted([*CAPTURES.glob("dbt-*/*.jsonl.gz"), *CAPTURES.glob("airflow-3/*.jsonl.gz")]))

    def _text(self, file):
        return re.sub(r"\b(raw|marts|ops)(?![a-z])", rf"\1_{SITE}", super()._text(file))


def bare_event(job, namespace, sources, target):
    """A run of one event, with no facets."""
    milliseconds = int(TODAY.timestamp() * 1000)
    event = {
        "eventTime": TODAY.isoformat(),
        "producer": "https://example.com/bench",
        "schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent",
        "eventType": "COMPLETE",
        "run": {"runId": uuid7(milliseconds, random.Random(job)).decode()},
        "job": {"namespace": "bench", "name": job},
        "inputs": [{"namespace": namespace, "name": name} for name in sources],
        "outputs": [{"namespace": namespace, "name": target}],
    }
    return json.dumps(event).encode()
