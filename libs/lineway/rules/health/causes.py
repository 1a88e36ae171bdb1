"""Tells first causes from the problems that only follow from them."""

from collections import deque
from collections.abc import Mapping, Sequence
from itertools import product

from lineway.rules.health.problems import NOT_WRITTEN, Assessment, Problem, Trouble

Neighbours = Mapping[int, Sequence[int]]
AssetProblem = tuple[int, Problem]
_CAN_BREAK_READERS = {Trouble.FAILED, Trouble.COLUMN_LOST, Trouble.ASSERTION_FAILED}


def reach(start: int, neighbours: Neighbours) -> dict[int, int]:
    """Gives each asset that can be reached, nearest first, with the one before it on a shortest path."""
    before, waiting = {start: start}, deque([start])
    while waiting:
        asset = waiting.popleft()
        for other in neighbours.get(asset, ()):
            if other not in before:
                before[other] = asset
                waiting.append(other)
    return before


def path_back(asset: int, before: Mapping[int, int]) -> list[int]:
    path = [asset]
    while before[path[-1]] != path[-1]:
        path.append(before[path[-1]])
    return path


def first_causes(sources: Neighbours, assessments: Mapping[int, Assessment]) -> list[AssetProblem]:
    """Leaves out each problem that an earlier one explains."""
    return [problem for problem, cause in first_cause_of_each(sources, assessments).items() if cause == problem]


def first_cause_of_each(sources: Neighbours, assessments: Mapping[int, Assessment]) -> dict[AssetProblem, AssetProblem]:
    """Maps each problem to the earliest one that explains it, or else to itself."""
    troubled = {asset: each for asset, each in assessments.items() if each.problems}
    readers: dict[int, list[int]] = {}
    for target, own in sources.items():
        for source in own:
            readers.setdefault(source, []).append(target)
    # In a cycle each problem is upstream of the other, so only one that is itself a first cause explains any.
    ordered = sorted(troubled, key=lambda asset: (min(each.since for each in troubled[asset].problems), asset))
    explained: dict[AssetProblem, AssetProblem] = {}
    for asset in ordered:
        if causes := [each for each in troubled[asset].problems if (asset, each) not in explained]:
            for other in reach(asset, readers).keys() & troubled.keys():
                for problem, cause in product(troubled[other].problems, causes):
                    may_follow = other != asset or problem.trouble == Trouble.ASSERTION_FAILED
                    if may_follow and _explains(cause, problem, troubled[other]):
                        explained.setdefault((other, problem), (asset, cause))

    # A problem that explained others may have been explained itself afterwards, by one that began later.
    first: dict[AssetProblem, AssetProblem] = {}
    for asset_problem in ((asset, each) for asset in ordered for each in troubled[asset].problems):
        first[asset_problem] = asset_problem
        while first[asset_problem] in explained:
            first[asset_problem] = explained[first[asset_problem]]
    return first


def _explains(cause: Problem, problem: Problem, below: Assessment) -> bool:
    """A cause explains nothing of an asset that has been written well since it began."""
    if below.last_write and below.last_write > cause.since:
        return False
    if problem.trouble == Trouble.ASSERTION_FAILED:  # dbt skips the tests below a failure, and reports them as failed.
        return cause.trouble == Trouble.FAILED and cause.since <= problem.since
    if problem.trouble not in NOT_WRITTEN:
        return False
    if problem.trouble == Trouble.FAILED:
        return cause.trouble in _CAN_BREAK_READERS and cause.since <= problem.since
    return cause.trouble in NOT_WRITTEN or cause.trouble == Trouble.ASSERTION_FAILED
