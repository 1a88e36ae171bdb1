"""Loads the runs and schemas from which the state of an asset is decided, and decides it."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from asyncpg import Record

from lineway.base.times import EARLIEST
from lineway.rules.health.deadlines import Deadline
from lineway.rules.health.problems import FAILED_STATES, Assessment, History, Run, Trouble, assess
from lineway.rules.health.rhythm import LOOK_BACK
from lineway.rules.lineage.descriptions import dropped_at
from lineway.rules.lineage.evidence import Measure, decode, unstamp
from lineway.store.database import Connection, load_queries
from lineway.store.descriptions import dated_versions, load_descriptions

_SQL = load_queries(__file__)
_RECENT_WRITES, _MOST_WRITES = 30, 7000  # The second is three weeks of a job that runs every five minutes.


async def assess_assets(
    connection: Connection, assets: Collection[int], now: datetime
) -> dict[int, tuple[History, Assessment]]:
    if not assets:
        return {}
    histories = {asset: History(asset) for asset in assets}
    await _add_writes(connection, histories, dict.fromkeys(assets, EARLIEST), _RECENT_WRITES)
    await _add_failures(connection, [each for each in histories.values() if each.writes])
    for asset, run in await _runs(connection, await connection.fetch(_SQL["checks"], assets)):
        histories[asset].checks.append(run)
    for row in await connection.fetch(_SQL["deadlines"], assets):
        histories[row["asset"]].deadline = decode(row["body"], Deadline)
    described = await load_descriptions(connection, assets)
    for asset, versions in (await dated_versions(connection, described)).items():
        histories[asset].schemas, histories[asset].dropped = versions, dropped_at(described[asset]) is not None
    found = {asset: assess(history, now) for asset, history in histories.items()}

    # The recent writes of a frequent job do not reach back to last weekend, so more are read before it counts as late.
    doubtful = {
        asset: since
        for asset, history in histories.items()
        if found[asset].state == Trouble.LATE and len(history.writes) == _RECENT_WRITES and not history.deadline
        if (since := history.writes[-1].last_time - LOOK_BACK) < history.writes[0].last_time
    }
    if doubtful:
        await _add_writes(connection, histories, doubtful, _MOST_WRITES)
        found |= {asset: assess(histories[asset], now) for asset in doubtful}
    return {asset: (histories[asset], found[asset]) for asset in assets}


async def _add_writes(
    connection: Connection, histories: Mapping[int, History], since: Mapping[int, datetime], limit: int
) -> None:
    for asset in since:
        histories[asset].writes = []
    rows = await connection.fetch(_SQL["writes"], since.keys(), limit, since.values())
    for asset, run in await _runs(connection, rows):
        histories[asset].writes.append(run)


async def _add_failures(connection: Connection, histories: Sequence[History]) -> None:
    """A job often fails before it names its output, so its failure is found by way of the job that wrote last."""
    lines = defaultdict(list)
    for row in await connection.fetch(_SQL["lines"], {each.writes[-1].key for each in histories}):
        if row["job"] is not None:
            lines[row["start"]].append(row)
    jobs = {row["job"] for line in lines.values() for row in line}
    endings = {row["job"]: _run(row, ()) for row in await connection.fetch(_SQL["endings"], jobs)}
    for history in histories:
        line = lines[history.writes[-1].key]
        history.jobs, own_runs = [row["job"] for row in line], {row["key"] for row in line}
        if (place := next((n for n, row in enumerate(line) if row["application"]), None)) is not None:
            under_task = place + 1 < len(line) and line[place + 1]["parent"] is not None
            history.step = place + under_task
        history.failures = [
            run
            for job in history.jobs
            if (run := endings.get(job)) and run.state in FAILED_STATES
            # A run that wrote the asset and failed afterwards has not left it stale.
            if run.key not in own_runs or history.writes[-1].state != "COMPLETE"
        ]


async def _runs(connection: Connection, rows: Sequence[Record]) -> list[tuple[int, Run]]:
    measures = [unstamp(row["measures"], list[Measure]) if row["measures"] else [] for row in rows]
    addresses = {each.address for own in measures for each in own}
    bindings = await connection.fetch(_SQL["bindings"], addresses) if addresses else []
    assets = {row["address"]: row["asset"] for row in bindings}
    return [
        (row["asset"], _run(row, [each for each in own if assets.get(each.address) == row["asset"]]))
        for row, own in zip(rows, measures, strict=True)
    ]


def _run(row: Record, measures: Sequence[Measure]) -> Run:
    counts = [each.rows for each in measures if each.rows is not None]
    failed = [check for each in measures for check in each.assertions if check.success is False]
    return Run(
        row["key"],
        row["parent"],
        row["job"],
        row["shown_state"],
        row["first_time"],
        row["last_time"],
        row["streaming_at"] is not None,
        sum(counts) if counts else None,
        [f"{check.name} ({check.column})" if check.column else check.name for check in failed],
    )
