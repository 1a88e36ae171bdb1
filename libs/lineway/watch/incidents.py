"""Decides who is told: a channel hears once of each first cause of what it watches, and once when that clears."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import uuid4

from lineway.rules.health.causes import first_cause_of_each
from lineway.rules.health.problems import Assessment, Problem, Trouble
from lineway.rules.lineage.evidence import decode
from lineway.store import asset_states
from lineway.store.database import Connection, load_queries
from lineway.store.evidence_upgrade import UpgradeState, load_upgrade
from lineway.store.feed import storable_json
from lineway.watch.delivery import queue_message
from lineway.watch.states import SETTLING

NEWS_FOR = timedelta(days=1)  # A new watch is not told of a problem that last showed longer ago.
# A problem may outlast its cause. It is looked at again after this long, or sooner if trouble upstream of it ends.
_EXPLAINED_FOR = timedelta(days=1)
_SQL = load_queries(__file__)
_ASSETS_A_TURN = 20
_LISTED_ASSETS = 100


class Finding(NamedTuple):
    asset: int
    problem: Problem
    affected: Sequence[int]  # The watched ones come first.
    groups: Sequence[str]  # The audience may see what restrictions let these groups see.


Describe = Callable[[Finding], Awaitable[Mapping[str, object]]]


async def open_incidents(connection: Connection, describe: Describe, now: datetime, known_until: datetime) -> None:
    """Tells of the first causes of some problems that have not been looked at since they last showed."""
    untold = [row["asset"] for row in await connection.fetch(_SQL["untold"], known_until, _ASSETS_A_TURN)]
    if not untold:
        return
    (watches,) = await connection.fetch(_SQL["watch_times"])
    news = [
        (asset, problem)
        for asset, each in (await _troubled(connection, untold)).items()
        for problem in each.problems
        if watches["oldest"] and _is_news(problem, watches["oldest"])
    ]
    upgrade = await load_upgrade(connection)
    doubtful = {asset for asset, problem in news if not _is_sure(problem, upgrade)}
    news = [(asset, problem) for asset, problem in news if _is_sure(problem, upgrade)]
    sources = await asset_states.sources_upstream(connection, {asset for asset, _ in news}) if news else {}
    first_cause = first_cause_of_each(sources, await _troubled(connection, list(sources)))
    explained, due = set(), {}
    for asset, problem in sorted(news, key=lambda each: each[1].last_shown):
        origin, cause = first_cause[asset, problem]
        if not _is_sure(cause, upgrade):
            origin, cause = asset, problem
        if (origin, cause) != (asset, problem):
            explained.add(asset)
        # A cause that is too old to be news to some watch is told when it has a new effect.
        if (origin, cause) == (asset, problem) or not _is_news(cause, watches["newest"]):
            due[cause.cause] = origin, cause, problem.last_shown
    for origin, cause, shown_at in due.values():
        await _tell(connection, describe, origin, cause, shown_at, now)
    await connection.execute(_SQL["put_off"], untold, explained, now + _EXPLAINED_FOR)
    if doubtful:
        await connection.execute(_SQL["put_off"], doubtful, doubtful, now + SETTLING)


def _is_news(problem: Problem, watched_since: datetime) -> bool:
    return problem.last_shown > watched_since - NEWS_FOR


def _is_sure(problem: Problem, upgrade: UpgradeState | None) -> bool:
    """An upgrade redoes old runs, oldest first. Until it ends, any problem but a new failure may be a passing one."""
    return upgrade is None or (problem.trouble == Trouble.FAILED and problem.last_shown >= upgrade.started_at)


async def clear_incidents(connection: Connection, now: datetime, known_until: datetime) -> None:
    await connection.execute(_SQL["time_clearing"], now, SETTLING)
    await connection.execute(_SQL["clear"], known_until)


async def _troubled(connection: Connection, assets: Sequence[int]) -> dict[int, Assessment]:
    return {row["asset"]: decode(row["body"], Assessment) for row in await connection.fetch(_SQL["troubled"], assets)}


async def _tell(
    connection: Connection, describe: Describe, asset: int, problem: Problem, shown_at: datetime, now: datetime
) -> None:
    """Opens an incident for each channel that has none for this cause, and has watched since about `shown_at`."""
    affected = await asset_states.with_downstream(
        connection, await connection.fetchval(_SQL["with_cause"], problem.cause)
    )
    owned: list[tuple[int, str]] = []
    if watched_owners := set(await connection.fetchval(_SQL["owners"])):
        for start in range(0, len(affected), 2000):
            owners = await asset_states.load_owners(connection, affected[start : start + 2000])
            owned += [(each, owner) for each, names in owners.items() for owner in watched_owners.intersection(names)]
    pairs = [each for each, _ in owned], [owner for _, owner in owned]
    for channel in await connection.fetch(_SQL["watching"], affected, problem.cause, *pairs, shown_at + NEWS_FOR):
        listed = list(dict.fromkeys([*channel["assets"], *affected[:_LISTED_ASSETS]]))[:_LISTED_ASSETS]
        described = await describe(Finding(asset, problem, listed, channel["groups"]))
        data = {"incident": uuid4(), **described, "affectedCount": len(affected)}
        message = {"type": "problem.opened", "timestamp": now, "data": data}
        stored = storable_json(message)
        await connection.execute(_SQL["open"], problem.cause, channel["name"], asset, problem.since, stored)
        await queue_message(connection, channel["name"], stored)
