"""Decides who is told: a channel hears once of each first cause of what it watches, and once when that clears."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import uuid4

from lineway.rules.health.causes import first_causes
from lineway.rules.health.problems import Assessment, Problem
from lineway.rules.lineage.evidence import decode
from lineway.store import asset_states
from lineway.store.database import Connection, load_queries
from lineway.store.feed import storable_json
from lineway.watch.delivery import queue_message
from lineway.watch.states import SETTLING

NEWS_FOR = timedelta(days=1)  # Nobody is told of a problem that began longer ago.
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
    untold = [row["asset"] for row in await connection.fetch(_SQL["untold"], known_until, _ASSETS_A_TURN)]
    if not untold:
        return
    news = {
        (asset, problem.cause)
        for asset, each in (await _troubled(connection, untold)).items()
        for problem in each.problems
        if now - problem.since < NEWS_FOR
    }
    explained = set()
    if news and await connection.fetchval("SELECT EXISTS (SELECT FROM watch)"):
        sources = await asset_states.sources_upstream(connection, {asset for asset, _ in news})
        causes = first_causes(sources, await _troubled(connection, list(sources)))
        first = {(asset, problem.cause): problem for asset, problem in causes}
        for problem, asset in {first[key].cause: (first[key], key[0]) for key in first if key in news}.values():
            await _tell(connection, describe, asset, problem, now)
        explained = {asset for asset, _ in news - first.keys()}
    # A problem that another explains is looked at again, because it may outlast that one.
    await connection.execute(_SQL["put_off"], untold, explained, now + 5 * SETTLING)


async def clear_incidents(connection: Connection, now: datetime, known_until: datetime) -> None:
    await connection.execute(_SQL["time_clearing"], now, SETTLING)
    await connection.execute(_SQL["clear"], known_until)


async def _troubled(connection: Connection, assets: Sequence[int]) -> dict[int, Assessment]:
    return {row["asset"]: decode(row["body"], Assessment) for row in await connection.fetch(_SQL["troubled"], assets)}


async def _tell(connection: Connection, describe: Describe, asset: int, problem: Problem, now: datetime) -> None:
    affected = await asset_states.with_downstream(
        connection, await connection.fetchval(_SQL["with_cause"], problem.cause)
    )
    owned: list[tuple[int, str]] = []
    if watched_owners := set(await connection.fetchval(_SQL["owners"])):
        for start in range(0, len(affected), 2000):
            owners = await asset_states.load_owners(connection, affected[start : start + 2000])
            owned += [(each, owner) for each, names in owners.items() for owner in watched_owners.intersection(names)]
    pairs = [each for each, _ in owned], [owner for _, owner in owned]
    for channel in await connection.fetch(_SQL["watching"], affected, problem.cause, *pairs):
        listed = list(dict.fromkeys([*channel["assets"], *affected[:_LISTED_ASSETS]]))[:_LISTED_ASSETS]
        described = await describe(Finding(asset, problem, listed, channel["groups"]))
        data = {"incident": uuid4(), **described, "affectedCount": len(affected)}
        message = {"type": "problem.opened", "timestamp": now, "data": data}
        stored = storable_json(message)
        await connection.execute(_SQL["open"], problem.cause, channel["name"], asset, problem.since, stored)
        await queue_message(connection, channel["name"], stored)
