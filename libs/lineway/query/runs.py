"""Runs: what each read and wrote, why it failed, and how they nest."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from asyncpg import Record
from msgspec.structs import asdict

from lineway.base.errors import NotFoundError
from lineway.base.times import LATEST
from lineway.query.lookup import Asset
from lineway.query.paging import cut, read_cursor
from lineway.query.profiles import job_profiles, link_of
from lineway.query.run_notes import noted_fields, noted_versions
from lineway.query.run_replies import (
    AssetRun,
    AssetRuns,
    Check,
    DatasetUse,
    RunDeadLetters,
    RunDetail,
    Runs,
    RunSummary,
    TreeRun,
)
from lineway.query.sql_parts import load_composed
from lineway.rules.lineage.evidence import Failure, Measure, unstamp
from lineway.rules.lineage.run_notes import DatasetVersion
from lineway.rules.naming.ids import run_key
from lineway.store.database import Connection
from lineway.store.dead_letters import shown_id

TREE_RUNS = 500
TREE_RUNS_OF_A_JOB = 20
TREE_DEPTH = 32
_FAILED_STEPS = (5, 20)  # A tree holds up to this many more failed steps of one run, and of one depth.
_TRIES_CONSULTED = 10
_ERROR_START = 300
_GREATEST_ID = (1 << 63) - 1
SQL = load_composed(__file__)


def summary(row: Record) -> RunSummary:
    """The row must hold the `fields` of runs.sql."""
    error = unstamp(row["failure"], Failure).message[:_ERROR_START] if row["failure"] else None
    return RunSummary.of(row, job=row["job_name"], started_at=row["listed_at"], error=error or None)


async def load_runs(connection: Connection, keys: Collection[bytes]) -> dict[bytes, RunSummary]:
    return {row["key"]: summary(row) for row in await connection.fetch(SQL["by_keys"], keys)}


async def find_run(connection: Connection, namespace: str, run_id: str) -> Record:
    row = await connection.fetchrow(SQL["whole"], run_key(namespace, run_id))
    if row is None:
        raise NotFoundError(f"No run has the id {run_id!r} in the namespace {namespace!r}")
    return row


async def run_detail(connection: Connection, run: Record) -> RunDetail:
    failure = unstamp(run["failure"], Failure) if run["failure"] else Failure("", None)
    notes = await _notes(connection, [run])
    read, written = await _measures(connection, [run], notes)
    job = (await job_profiles(connection, [run["job"]] if run["job"] is not None else []))[run["job"]]
    uses = await connection.fetch(SQL["uses"], run["variant"]) if run["variant"] is not None else []
    is_topmost = not (run["parent"] or run["triggered_by"])
    ancestors = [] if is_topmost else await connection.fetch(SQL["ancestors"], run["key"], TREE_DEPTH)
    return RunDetail(
        **asdict(summary(run)),
        **noted_fields(notes[run["key"]]),
        source_code=job.location or None,
        url=link_of(job),
        sql=(await _queries(connection, {0: run["query"]})).get(0),
        error_message=failure.message or None,
        stack_trace=failure.stack_trace,
        failed_step=(await failed_steps(connection, [run])).get(run["key"]),
        inputs=[_use(use["fqn"], read.get(use["asset"])) for use in uses if use["reads"]],
        outputs=[_use(use["fqn"], written.get(use["asset"])) for use in uses if use["writes"]],
        ancestors=list(map(summary, ancestors)),
        tree=await _tree(connection, run),
    )


async def failed_steps(connection: Connection, runs: Sequence[Record]) -> dict[bytes, RunSummary]:
    """Follows each run's first failed step inwards, since the runs around a failure only repeat it or say nothing."""
    blamed: dict[bytes, Record] = {}
    reached = {run["key"]: run for run in runs if run["state"] == "FAIL" or run["child_failed"]}
    for _ in range(TREE_DEPTH):
        if not (parents := {step["key"] for step in reached.values() if step["has_children"]}):
            break
        failed: dict[bytes, list[Record]] = defaultdict(list)
        for row in await connection.fetch(SQL["failed_children"], parents, _TRIES_CONSULTED, None):
            failed[row["parent"]].append(row)
        # Events may give a cycle of parents, which would lead back to the run itself.
        reached = {key: _last_try(failed[step["key"]]) for key, step in reached.items() if failed[step["key"]]}
        reached = {key: step for key, step in reached.items() if step["key"] != key}
        blamed |= {
            key: step for key, step in reached.items() if step["failure"] or not blamed.get(key, step)["failure"]
        }
    return {key: summary(step) for key, step in blamed.items()}


def _last_try(failed: Sequence[Record]) -> Record:
    """Gives the last try of the step that failed first."""
    first = failed[0]
    tries = (row for row in failed if (row["job"], row["map_index"]) == (first["job"], first["map_index"]))
    return max(tries, key=lambda row: row["try_number"] or 0)


async def dead_letters_of(connection: Connection, key: bytes) -> RunDeadLetters:
    return RunDeadLetters([shown_id(row["letter"]) for row in await connection.fetch(SQL["dead_letters"], key)])


async def child_runs(connection: Connection, run: Record, limit: int, cursor: str | None) -> Runs:
    after = read_cursor(cursor, tuple[int, datetime, bytes]) if cursor else (_GREATEST_ID, LATEST, b"")
    rows = await connection.fetch(SQL["children"], run["key"], *after, limit + 1)
    shown, next_cursor = cut(rows, limit, lambda row: (row["job"], row["first_time"], row["key"]))
    return Runs(list(map(summary, shown)), next_cursor)


async def pipeline_runs(connection: Connection, pipeline: int, limit: int, cursor: str | None) -> Runs:
    rows = await connection.fetch(SQL["of_pipeline"], pipeline, *position_before(cursor), limit + 1)
    shown, next_cursor = cut(rows, limit, lambda row: (row["listed_at"], row["key"]))
    return Runs(list(map(summary, shown)), next_cursor)


async def asset_runs(
    connection: Connection, asset: Asset, role: str | None, limit: int, cursor: str | None
) -> AssetRuns:
    rows = await connection.fetch(
        SQL["of_asset"], asset.id, *position_before(cursor), limit + 1, role != "write", role != "read"
    )
    shown, next_cursor = cut(rows, limit, lambda row: (row["last_time"], row["key"]))
    measures = await _measures(connection, shown, await _notes(connection, shown))
    runs = [
        AssetRun(
            summary(row),
            _use(asset.fqn, read.get(asset.id)) if row["reads"] else None,
            _use(asset.fqn, written.get(asset.id)) if row["writes"] else None,
        )
        for row, read, written in zip(shown, measures[::2], measures[1::2], strict=True)
    ]
    return AssetRuns(runs, next_cursor)


async def newest_of_variants(
    connection: Connection, variants: Collection[int], at: datetime | None = None
) -> dict[int, Record]:
    """Gives each variant's `job_name`, and the `key` and `query` of its newest run, or of the last to begin by `at`."""
    arguments = (SQL["variants_at"], variants, at) if at else (SQL["newest_of_variants"], variants)
    return {row["id"]: row for row in await connection.fetch(*arguments)}


async def sql_of_variants(
    connection: Connection, variants: Collection[int], at: datetime | None = None
) -> dict[int, str]:
    newest = await newest_of_variants(connection, variants, at)
    return await _queries(connection, {variant: row["query"] for variant, row in newest.items()})


def position_before(cursor: str | None) -> tuple[datetime, bytes]:
    return read_cursor(cursor, tuple[datetime, bytes]) if cursor else (LATEST, b"")


async def _queries(connection: Connection, stamped: dict[int, bytes | None]) -> dict[int, str]:
    """Gives the SQL text for each stored query id, which is stamped with the time of its event."""
    ids = {owner: unstamp(query, int) for owner, query in stamped.items() if query}
    rows = await connection.fetch("SELECT id, text FROM query WHERE id = ANY ($1)", set(ids.values())) if ids else []
    texts = {row["id"]: row["text"] for row in rows}
    return {owner: texts[query] for owner, query in ids.items() if query in texts}


async def _notes(connection: Connection, runs: Sequence[Record]) -> dict[bytes, list[bytes]]:
    rows = await connection.fetch(SQL["notes"], [run["key"] for run in runs])
    return defaultdict(list, {row["key"]: row["notes"] for row in rows})


async def _measures(
    connection: Connection, runs: Sequence[Record], notes: dict[bytes, list[bytes]]
) -> list[dict[int, list[Measure | DatasetVersion]]]:
    """Gives what each run measured of its inputs, and then of its outputs, grouped by asset."""
    lists: list[list[Measure | DatasetVersion]] = [
        [*(unstamp(run[side], list[Measure]) if run[side] else ()), *noted_versions(notes[run["key"]], side == "read")]
        for run in runs
        for side in ("read", "written")
    ]
    addresses = {measure.address for measures in lists for measure in measures}
    rows = await connection.fetch(SQL["bindings"], addresses) if addresses else []
    assets = {row["address"]: row["asset"] for row in rows}
    by_asset: list[dict[int, list[Measure | DatasetVersion]]] = [defaultdict(list) for _ in lists]
    for found, measures in zip(by_asset, lists, strict=True):
        for measure in measures:
            found[assets.get(measure.address, 0)].append(measure)
    return by_asset


def _use(fqn: str, reported: list[Measure | DatasetVersion] | None) -> DatasetUse:
    """Several datasets of one run, such as partitions, may be one asset."""
    measures = [each for each in reported or () if isinstance(each, Measure)]
    versions = dict.fromkeys(each.version for each in reported or () if isinstance(each, DatasetVersion))
    rows = [measure.rows for measure in measures if measure.rows is not None]
    sizes = [measure.bytes for measure in measures if measure.bytes is not None]
    checks = [Check(each.name, each.success, each.column) for measure in measures for each in measure.assertions]
    return DatasetUse(
        fqn, sum(rows) if rows else None, sum(sizes) if sizes else None, ", ".join(versions) or None, checks
    )


async def _tree(connection: Connection, root: Record) -> list[TreeRun]:
    children: dict[bytes, list[Record]] = defaultdict(list)
    complete: set[bytes] = set()
    seen, level = {root["key"]}, [root]
    for _ in range(TREE_DEPTH):
        parents, room = [run["key"] for run in level if run["has_children"]], max(0, TREE_RUNS - len(seen))
        if not parents:
            break
        rows = await connection.fetch(SQL["newest_children"], parents, TREE_RUNS_OF_A_JOB, room + 1)
        complete.update(parents[: parents.index(rows[room]["parent"])] if len(rows) > room else parents)
        complete -= {row["parent"] for row in rows if row["more"]}
        # A failure may be older than the newest runs, or lie beyond the room that is left.
        cut_short = [key for key in parents if key not in complete]
        failed = await connection.fetch(SQL["failed_children"], cut_short, *_FAILED_STEPS) if cut_short else []
        # Events may give a cycle of parents.
        level = list({row["key"]: row for row in (*failed, *rows[:room]) if row["key"] not in seen}.values())
        for row in level:
            seen.add(row["key"])
            children[row["parent"]].append(row)

    def branch(run: Record, depth: int) -> Iterator[TreeRun]:
        yield TreeRun(summary(run), depth, run["has_children"] and run["key"] not in complete)
        for child in sorted(children[run["key"]], key=lambda row: (row["listed_at"], row["run_id"])):
            yield from branch(child, depth + 1)

    return list(branch(root, 0))
