"""The breadth-first walk behind every question about the graph."""

from collections.abc import Callable, Iterable, Mapping
from enum import IntEnum

from msgspec import Struct

from lineway.query.edges import Edge, View, edges_beside
from lineway.query.replies import ColumnLineage
from lineway.store.database import Connection

UP, DOWN = -1, 1


class Effect(IntEnum):
    """How strongly the starting column affects another. A path is as weak as its weakest edge; the best path counts."""

    POSSIBLE = 0  # The path goes through an edge whose column lineage is missing.
    INDIRECT = 1
    MASKED = 2
    DIRECT = 3


class Reach(Struct, frozen=True, gc=False):
    """An asset or column that the walk has reached, and the direction in which it goes on."""

    asset: int
    direction: int
    column: str | None = None  # None stands for the whole asset.
    effect: Effect = Effect.DIRECT


class Step(Struct, gc=False):
    """An edge that the walk has taken, from its `near` end to its `far` end."""

    edge: Edge
    direction: int
    depth: int
    columns: list[ColumnLineage] | None
    reached: list[Reach]

    @property
    def near(self) -> int:
        return self.edge.target if self.direction == UP else self.edge.source

    @property
    def far(self) -> int:
        return self.edge.source if self.direction == UP else self.edge.target


# Given an edge and what was reached at its near end, this returns the column edges to take and what they reach.
Follow = Callable[[Edge, list[Reach]], tuple[list[ColumnLineage], list[Reach]]]


async def walk(
    connection: Connection,
    view: View,
    starts: Iterable[Reach],
    depths: Mapping[int, int],
    limit: int,
    follow: Follow | None = None,
    goal: int | None = None,
) -> list[Step]:
    """Gives the first `limit` steps, nearest first and always in the same order, with one query for each depth.

    An edge comes again only in the other direction, or where `follow` reaches its near end anew.
    The walk ends with the depth that reaches the asset `goal`. The connection must hold one snapshot throughout.
    """
    steps: list[Step] = []
    fresh = list(dict.fromkeys(starts))
    visited = set(fresh)
    depth = 0
    while len(steps) < limit:
        depth += 1
        frontier: dict[int, dict[int, list[Reach]]] = {UP: {}, DOWN: {}}
        for reach in fresh:
            if depth <= depths[reach.direction]:
                frontier[reach.direction].setdefault(reach.asset, []).append(reach)
        if not frontier[UP] and not frontier[DOWN]:
            break
        taken = await _advance(connection, view, frontier, depth, limit - len(steps), follow)
        steps += taken
        fresh = list(dict.fromkeys(reach for step in taken for reach in step.reached if reach not in visited))
        visited.update(fresh)
        if goal is not None and any(reach.asset == goal for reach in fresh):
            break
    return steps


async def _advance(
    connection: Connection,
    view: View,
    frontier: Mapping[int, Mapping[int, list[Reach]]],
    depth: int,
    wanted: int,
    follow: Follow | None,
) -> list[Step]:
    asked = wanted
    while True:
        edges, cut_short = await edges_beside(connection, view, list(frontier[UP]), list(frontier[DOWN]), asked)
        steps = []
        for edge in edges:
            direction, near, far = (UP, edge.target, edge.source) if edge.upstream else (DOWN, edge.source, edge.target)
            if follow is None:
                steps.append(Step(edge, direction, depth, view.all_columns(edge), [Reach(far, direction)]))
            elif (followed := follow(edge, frontier[direction][near]))[1]:
                steps.append(Step(edge, direction, depth, *followed))
        if len(steps) >= wanted or not cut_short:
            return steps[:wanted]
        asked *= 8  # `follow` passed over too many of the edges.
