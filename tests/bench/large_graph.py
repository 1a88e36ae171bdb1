"""A large graph for the read benchmark, copied straight into Lineway's tables because events would take far longer.

Domains of 21 layers of 44 tables: each table reads one to seven of the layer before. The first layers of the first
domains also read one hub. In twelve domains, one column of the first layer has the tag `pii`. So from a million edges
up, each read has the same question to answer.
It holds what reads use, and not the reports that would let it be derived again.
"""

import random
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from functools import cache

from lineway.rules.lineage.columns import ColumnEdge
from lineway.rules.lineage.evidence import Column, Label, Profile, encode, stamp
from lineway.rules.lineage.facts import EVIDENCE_VERSION, Role
from lineway.rules.lineage.flows import Flow
from lineway.rules.lineage.profile_terms import searchable_words, tag_lines
from lineway.rules.lineage.tracing import Basis, Coverage
from lineway.rules.naming.addresses import leaf_of
from lineway.rules.naming.ids import fqn_key, job_id, namespace_id, run_key
from lineway.rules.naming.pipelines import PipelineCandidate, Rank
from lineway.store.database import connect

LAYERS, WIDTH, HUB_CONSUMERS, MICRO_BATCHES = 21, 44, 10_000, 100_000
NAMESPACE, SERVICE, JOBS = "postgres://warehouse:5432", "warehouse", "batch"
NOUNS = "orders payments riders trips docks invoices sessions refunds devices claims shipments".split()  # noqa: SIM905
COLUMNS = "id created_at amount status region customer_id quantity channel".split()  # noqa: SIM905
TAGGED_DOMAINS = range(0, 300, 25)
HUB, HUB_NAME = 1, "dw.shared.calendar"
STREAM = {"namespace": JOBS, "runId": "stream"}
_FLOW = encode(Flow(True, []))
_TRACED = (Basis.REPORTED, b"")
_INDEXES = """
    SELECT indexname, indexdef FROM pg_indexes
    WHERE tablename = ANY ($1) AND indexname NOT IN (SELECT conname FROM pg_constraint)
"""
_MICRO_BATCHES = """
    INSERT INTO run (listed_at, first_time, last_time, job, state, key, parent, namespace, run_id, reports)
    SELECT at, at, at, 1, 1, sha256(int4send(n)), $1, $2, 'batch-' || n, '{}'
    FROM generate_series(1, $3) n, LATERAL (SELECT now() - n * interval '1 second') time (at)
"""
_EARLIER_RUNS = """
    INSERT INTO run (listed_at, first_time, last_time, job, pipeline, variant, state, key, namespace, run_id, reports)
    SELECT at, at, at, job, pipeline, id, 1, substr(sha256(int8send(id) || int4send(days)), 1, 16), namespace,
        concat('run-', id, '-', days), '{}'
    FROM generate_series(1, 1000) days, LATERAL (
        SELECT *, last_seen - days * interval '1 day' AS at FROM variant OFFSET 0
    ) earlier
    LIMIT $1
"""
# COPY cannot take a tsvector from asyncpg.
_CONTENT = """
    INSERT INTO content (id, body, column_names, tags, words)
    SELECT id, body, string_to_array(names, E'\\n'), string_to_array(tags, E'\\n'),
        array_to_tsvector(string_to_array(words, ' '))
    FROM unnest($1::bigint[], $2::bytea[], $3::text[], $4::text[], $5::text[]) new (id, body, names, tags, words)
"""
_TABLES = "address binding asset content observation column_name pipeline variant run asset_use unit edge".split()  # noqa: SIM905
_EDGES_AT_ONCE = 100_000
_COLUMNS = "SELECT attname FROM pg_attribute WHERE attrelid = $1::text::regclass AND attnum > 0 ORDER BY attnum"
_RUN = "listed_at first_time last_time job pipeline variant state key namespace run_id reports query"


def table_name(domain, layer, position):
    number = (domain * LAYERS + layer) * WIDTH + position
    return f"dw.domain_{domain}.{NOUNS[number % len(NOUNS)]}_{number}"


def fqn(name):
    return f"{SERVICE}.{name}"


@cache
def _column_edges(part, parts):
    """One source's share of a table's columns, and the key that it is joined on."""
    copies = [ColumnEdge(name, name, True, ("IDENTITY",), False) for name in sorted(COLUMNS[part::parts])]
    return encode([*copies, ColumnEdge("id", None, False, ("JOIN",), False)])


class _Rows(defaultdict):
    """Rows by table. A dataset's address, asset, profile and variant all have one number."""

    def __init__(self):
        super().__init__(list)
        self.last = datetime.now(UTC) - timedelta(hours=1)
        self.first = self.last - timedelta(days=30)
        self.query = stamp(self.last, 1)

    def add_table(self, number, name, tags=None):
        names = [*COLUMNS, f"metric_{number}"]
        profile = Profile([Column(each, "text") for each in names], owners=[f"team-{number % 40}"], tags=tags)
        self["address"].append((number, "table", NAMESPACE, name, "", False, leaf_of(name.rpartition(".")[2])))
        self["binding"].append((number, number, number, False))
        self["asset"].append((number, fqn_key(fqn(name)), "table", SERVICE, fqn(name), True, None, False, None))
        self["content"].append(
            (number, encode(profile), "\n".join(names), tag_lines(profile), searchable_words(profile))
        )
        observer = (namespace_id(JOBS), -number, 0, Role.WRITER, EVIDENCE_VERSION)
        self["observation"].append((number, 0, number, self.first, self.last, *observer))
        self["column_name"].append((names[-1],))

    def add_pipeline(self, name):
        claim, label = PipelineCandidate(Rank.OWN_JOB, JOBS, name), f"{JOBS}-{name}"
        self["pipeline"].append((claim.id, fqn_key(label), JOBS, name, label))
        return claim

    def add_job(self, claim, target, sources):
        name, pipeline, first, last = f"{claim.name}.write_{target}", claim.id, self.first, self.last
        first += timedelta(milliseconds=target)  # Jobs do not all begin in the same instant.
        last -= timedelta(days=target % 11)  # so that a pipeline's jobs look like daily runs
        job, run = job_id(JOBS, name), f"run-{target}"
        self["variant"].append((target, job, pipeline, first, last, JOBS, name, "SQL_JOB", "spark 3.5.1", []))
        self["run"].append((last, last, last, job, pipeline, target, 1, run_key(JOBS, run), JOBS, run, [], self.query))
        self["asset_use"].append((target, pipeline, target, False, _FLOW))
        self["unit"].append((target, pipeline, target, last, job, True))  # Its edges take their last run from this.
        for part, source in enumerate(sorted(sources)):
            columns = _column_edges(part, len(sources))
            self["asset_use"].append((source, pipeline, target, True, None))
            self["edge"].append(
                (target, pipeline, source, first, None, None, None, Coverage.FULL, *[False] * 3, columns, *_TRACED)
            )


def _generate(edges):
    """Yields the rows a few domains at a time, so that any size fits in memory."""
    rng, rows = random.Random(1), _Rows()
    rows.add_table(HUB, HUB_NAME, [Label("everywhere", column="region")])
    rows["column_name"] += [(name,) for name in COLUMNS]
    rows["query"].append((1, "INSERT INTO target SELECT * FROM source"))
    number, domain, consumers = HUB, 0, 0
    while len(rows["edge"]) < edges:
        if len(rows["edge"]) > _EDGES_AT_ONCE:
            edges -= len(rows["edge"])
            yield rows
            rows.clear()
        before = range(0)
        for layer in range(LAYERS):
            for position in range(WIDTH):
                number += 1
                tags = [Label("pii", column="customer_id")] if layer == 0 and domain in TAGGED_DOMAINS else None
                rows.add_table(number, table_name(domain, layer, position), tags)
                sources = rng.sample(before, rng.randint(1, 7)) if before else []
                if not before and consumers < HUB_CONSUMERS:
                    sources, consumers = [HUB], consumers + 1
                if position % 11 == 0 and sources:
                    claim = rows.add_pipeline(f"domain_{domain}_stage_{layer}_{position // 11}")
                if sources:
                    rows.add_job(claim, number, sources)
            before = range(number - WIDTH + 1, number + 1)
        domain += 1
    now = rows.last
    rows["run"].append((now, now, now, 1, None, None, 0, run_key(*STREAM.values()), *STREAM.values(), [], None))
    yield rows


async def build(url, edges, runs=0):
    """Fills a migrated, empty database, and returns its size. Jobs get earlier runs until there are `runs` in all."""
    counts = Counter()
    async with connect(url) as connection:
        await connection.execute("SET maintenance_work_mem = '512MB'; SET synchronous_commit = off")
        indexes = await connection.fetch(_INDEXES, _TABLES)
        for name, _ in indexes:
            await connection.execute(f"DROP INDEX {name}")
        for rows in _generate(edges):
            await connection.execute(_CONTENT, *zip(*rows.pop("content"), strict=True))
            for table, records in rows.items():
                names = [row[0] for row in await connection.fetch(_COLUMNS, table)][: len(records[0])]
                columns = _RUN.split() if table == "run" else names
                await connection.copy_records_to_table(table, records=records, columns=columns)
                counts[table] += len(records)
        batches = min(MICRO_BATCHES, edges)
        await connection.execute(_EARLIER_RUNS, earlier := max(0, runs - counts["run"] - batches))
        await connection.execute(_MICRO_BATCHES, run_key(*STREAM.values()), JOBS, batches)
        for _, definition in indexes:
            await connection.execute(definition)
        await connection.execute("SELECT setval('asset_id', $1)", counts["asset"])
        await connection.execute("VACUUM ANALYZE")
    counts["run"] += earlier + batches
    sizes = {f"{table}s": counts[table] for table in ("edge", "asset", "pipeline", "run")}
    return sizes | {"domains": counts["asset"] // (LAYERS * WIDTH)}
