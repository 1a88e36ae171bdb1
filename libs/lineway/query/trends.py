"""How many rows each run of a pipeline wrote, and which step made it fail."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import Annotated

from asyncpg import Record

from lineway.query.paging import cut
from lineway.query.replies import Next, Reply, note
from lineway.query.run_replies import FailedStep, RunSummary
from lineway.query.runs import SQL, failed_steps, position_before, summary
from lineway.rules.lineage.evidence import Measure, unstamp
from lineway.store.database import Connection

MOST_STEPS = 1000


class MeasuredRun(Reply):
    run: RunSummary
    failed_step: FailedStep
    rows_written: Annotated[
        int | None, note("By the steps that succeeded. Null if none gave a count, or if it has over 1,000 steps.")
    ]


class Trend(Reply):
    runs: list[MeasuredRun]
    next: Next


async def pipeline_trend(connection: Connection, pipeline: int, limit: int, cursor: str | None) -> Trend:
    rows = await connection.fetch(SQL["of_pipeline"], pipeline, *position_before(cursor), limit + 1)
    shown, next_cursor = cut(rows, limit, lambda row: (row["listed_at"], row["key"]))
    steps = await failed_steps(connection, shown)
    written = await _rows_written(connection, [row["key"] for row in shown])
    return Trend(
        [MeasuredRun(summary(row), steps.get(row["key"]), written.get(row["key"])) for row in shown], next_cursor
    )


async def _rows_written(connection: Connection, runs: Collection[bytes]) -> dict[bytes, int | None]:
    families: dict[bytes, list[Record]] = defaultdict(list)
    for row in await connection.fetch(SQL["families"], runs, MOST_STEPS + 2):
        families[row["root"]].append(row)
    counts = {root: _counts(family) for root, family in families.items() if len(family) <= MOST_STEPS + 1}
    addresses = {address for found in counts.values() for address, _ in found}
    assets = {row["address"]: row["asset"] for row in await connection.fetch(SQL["bindings"], addresses)}
    return {root: _total(found, assets) for root, found in counts.items()}


def _counts(family: Sequence[Record]) -> Counter[tuple[int, int]]:
    """Adds up the rows for each address and depth."""
    counts: Counter[tuple[int, int]] = Counter()
    for row in family:
        for measure in unstamp(row["written"], list[Measure]) if row["written"] else ():
            if measure.rows is not None:
                counts[measure.address, row["depth"]] += measure.rows
    return counts


def _total(counts: Counter[tuple[int, int]], assets: dict[int, int]) -> int | None:
    """A task may repeat the count of the Spark job that it started, so only an asset's innermost counts are taken."""
    by_asset: dict[int, Counter[int]] = defaultdict(Counter)
    for (address, depth), rows in counts.items():
        by_asset[assets.get(address, address)][depth] += rows
    return sum(by_depth[max(by_depth)] for by_depth in by_asset.values()) if by_asset else None
