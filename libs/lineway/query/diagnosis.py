"""Says why an asset is stale, what a failed run leaves stale, and which runs wrote what a run read."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Annotated

from asyncpg import Record

from lineway.query.blind_spots import USUAL_DELAY
from lineway.query.hidden import HIDDEN_TEXT, caller_is_restricted, is_hidden
from lineway.query.lookup import Asset, load_assets
from lineway.query.replies import Reply, note
from lineway.query.run_replies import RunSummary
from lineway.query.runs import load_runs
from lineway.rules.health.causes import first_causes, path_back, reach
from lineway.rules.health.problems import Problem, Trouble
from lineway.rules.naming.ids import storable
from lineway.store import asset_states
from lineway.store.database import Connection, load_queries
from lineway.store.evidence_upgrade import load_upgrade
from lineway.store.losses import has_unacknowledged_losses

MOST_CAUSES = 100
_SQL = load_queries(__file__)
_STATES = ", ".join(f"`{each}`" for each in Trouble)


class Cause(Reply):
    asset: str
    state: str
    reason: str
    since: datetime
    job: str | None
    run: Annotated[RunSummary | None, note("The run at fault, with its error. For a late asset, its last good write.")]
    path: Annotated[list[str], note("The assets from this one down to the one asked about.")]


class Diagnosis(Reply):
    asset: str
    state: Annotated[str, note(f"`ok`, the asset's own trouble ({_STATES}), or else `upstream`.")]
    last_write: datetime | None
    period_seconds: Annotated[float | None, note("The usual time between writes, if they are regular.")]
    late_at: Annotated[datetime | None, note("When it is or was late, by its deadline or else its rhythm.")]
    causes: list[Cause]
    complete: Annotated[
        bool, note("False if too much is upstream, events are lost or long delayed, or an upgrade runs.")
    ]


class TroubledAsset(Reply):
    asset: str
    state: Annotated[str, note(f"One of {_STATES}.")]
    reason: str


class TroubledAssets(Reply):
    assets: list[TroubledAsset]


class StaleAsset(Reply):
    asset: str
    owners: list[str]


class Stale(Reply):
    assets: Annotated[list[StaleAsset], note("What the run failed to write, and then all downstream, nearest first.")]
    count: Annotated[int, note("How many there are, whatever the limit.")]


class UpstreamRun(Reply):
    asset: str
    run: Annotated[RunSummary | None, note("Null if no stored run had written the asset by then.")]


class UpstreamRuns(Reply):
    inputs: list[UpstreamRun]


async def diagnose(connection: Connection, asset: Asset, now: datetime, lag: timedelta = timedelta(0)) -> Diagnosis:
    """`lag` is how long the oldest acknowledged event has waited."""
    sources = await asset_states.sources_upstream(connection, [asset.id])
    assessments = await asset_states.current_assessments(connection, sources.keys(), now)
    found, before, own = first_causes(sources, assessments), reach(asset.id, sources), assessments[asset.id]
    found.sort(key=lambda each: list(Trouble).index(each[1].trouble))
    paths = [(problem, path_back(troubled, before)) for troubled, problem in found[:MOST_CAUSES]]
    return Diagnosis(
        asset.fqn,
        "upstream" if found and not own.problems else own.state,
        own.last_write,
        own.period_seconds,
        own.late_at,
        await describe_causes(connection, paths),
        len(found) <= MOST_CAUSES and len(sources) < asset_states.MOST_UPSTREAM and await _is_current(connection, lag),
    )


async def _is_current(connection: Connection, lag: timedelta) -> bool:
    return lag <= USUAL_DELAY and not await load_upgrade(connection) and not await has_unacknowledged_losses(connection)


async def troubled_among(connection: Connection, assets: Sequence[Asset], now: datetime) -> TroubledAssets:
    """Lists those that have trouble of their own, each with its gravest."""
    found = await asset_states.current_assessments(connection, [asset.id for asset in assets], now)
    gravest = [(asset, problem) for asset in assets for problem in found[asset.id].problems[:1]]
    reasons = await _reasons(connection, [problem for _, problem in gravest])
    return TroubledAssets([TroubledAsset(asset.fqn, each.trouble.value, reasons[each]) for asset, each in gravest])


async def _reasons(connection: Connection, problems: Sequence[Problem]) -> dict[Problem, str]:
    """Stored states have no mask, and the name of a failed assertion may hold that of a hidden table."""
    reasons = {each: each.detail for each in problems}
    if caller_is_restricted.get():
        rows = await connection.fetch(_SQL["naming_hidden"], [storable(each.detail) for each in problems])
        reasons |= {each: HIDDEN_TEXT for each, row in zip(problems, rows, strict=True) if row["hidden"]}
    return reasons


async def describe_causes(connection: Connection, paths: Sequence[tuple[Problem, Sequence[int]]]) -> list[Cause]:
    """Each path begins with the asset that has the problem."""
    if not paths:
        return []
    assets = await load_assets(connection, {asset for _, path in paths for asset in path})
    runs = await load_runs(connection, {problem.run for problem, _ in paths if problem.run})
    reasons, causes = await _reasons(connection, [problem for problem, _ in paths]), []
    for problem, path in paths:
        names = [assets[each].fqn for each in path if each in assets] or [HIDDEN_TEXT]
        hidden = is_hidden(names[0])
        run = runs.get(problem.run) if problem.run and not hidden else None
        reason = HIDDEN_TEXT if hidden else reasons[problem]
        if run and run.error and problem.trouble == Trouble.FAILED:
            reason += f": {run.error.strip().partition(chr(10))[0]}"
        causes.append(
            Cause(names[0], problem.trouble.value, reason, problem.since, run.job if run else None, run, names)
        )
    return causes


async def describe_assets(connection: Connection, ids: Sequence[int]) -> list[StaleAsset]:
    assets, owners = await load_assets(connection, ids), await asset_states.load_owners(connection, ids)
    return [StaleAsset(assets[each].fqn, owners[each]) for each in ids if each in assets]


async def left_stale(connection: Connection, run: Record, limit: int, now: datetime) -> Stale:
    """Lists nothing once the assets have been written again."""
    family = {*await connection.fetchval(_SQL["family"], run["key"])}
    family.update(await connection.fetchval(_SQL["ancestors"], run["key"]) if run["state"] != "COMPLETE" else ())
    near = await asset_states.written_near(connection, [run["key"]])
    failed = [
        asset
        for asset, each in (await asset_states.current_assessments(connection, near, now)).items()
        if any(problem.trouble == Trouble.FAILED and problem.run in family for problem in each.problems)
    ]
    stale = await asset_states.with_downstream(connection, sorted(failed))
    return Stale(await describe_assets(connection, stale[:limit]), len(stale))


async def upstream_runs(connection: Connection, run: Record) -> UpstreamRuns:
    rows = await connection.fetch(_SQL["writers"], await connection.fetchval(_SQL["family"], run["key"]))
    assets = await load_assets(connection, [row["asset"] for row in rows])
    runs = await load_runs(connection, {row["key"] for row in rows if row["key"]})
    named = sorted((assets[row["asset"]].fqn, row["key"]) for row in rows if row["asset"] in assets)
    return UpstreamRuns([UpstreamRun(fqn, None if is_hidden(fqn) else runs.get(key)) for fqn, key in named])
