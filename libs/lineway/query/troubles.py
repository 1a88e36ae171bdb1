"""Lists what is wrong now, across all assets."""

from collections import defaultdict
from datetime import datetime
from typing import Annotated

from lineway.query.diagnosis import Cause, describe_causes
from lineway.query.replies import Reply, note
from lineway.rules.health.causes import first_causes
from lineway.rules.health.problems import Problem, Trouble
from lineway.store import asset_states
from lineway.store.database import Connection, load_queries

MOST_ASSETS = 500
_SQL = load_queries(__file__)


class CurrentTrouble(Reply):
    cause: Cause
    other_assets: Annotated[int, note("How many more assets have trouble from this cause, such as one job.")]


class CurrentTroubles(Reply):
    troubles: Annotated[list[CurrentTrouble], note("The gravest first, and among those the newest.")]
    count: Annotated[int, note("How many there are, whatever the limit.")]
    complete: Annotated[bool, note(f"False if over {MOST_ASSETS} assets have trouble; those written last count.")]


async def current_troubles(connection: Connection, limit: int, now: datetime) -> CurrentTroubles:
    """Takes the assets in which the watcher has found trouble, and leaves out those that have recovered since.

    A problem that one upstream explains is left out too, if every asset on the path between them has a problem.
    """
    assets = [row["asset"] for row in await connection.fetch(_SQL["troubled"], MOST_ASSETS + 1)]
    assessments = await asset_states.current_assessments(connection, assets[:MOST_ASSETS], now)
    sources = {row["asset"]: row["sources"] for row in await connection.fetch(_SQL["sources"], assessments.keys())}
    problems = [(problem, asset) for asset, problem in first_causes(sources, assessments)]
    problems.sort(key=lambda each: (list(Trouble).index(each[0].trouble), -each[0].since.timestamp(), each[1]))
    by_cause: dict[str, list[tuple[Problem, int]]] = defaultdict(list)
    for problem, asset in problems:
        by_cause[problem.cause].append((problem, asset))
    shown = list(by_cause.values())[:limit]
    causes = await describe_causes(connection, [(problem, [asset]) for (problem, asset), *_ in shown])
    troubles = [CurrentTrouble(cause, len(alike) - 1) for cause, alike in zip(causes, shown, strict=True)]
    return CurrentTroubles(troubles, len(by_cause), len(assets) <= MOST_ASSETS)
