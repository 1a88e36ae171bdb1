"""The breadth-first walk behind every question about the graph."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from msgspec import Struct
from msgspec.structs import replace

from lineway.base.errors import TooLargeError
from lineway.query.edges import Edge, View, edges_beside, edges_citing, with_columns
from lineway.query.paging import Page
from lineway.query.replies import ColumnLineage
from lineway.store.database import Connection

UP, DOWN = -1, 1
MAX_COLUMNS_FOLLOWED = 500_000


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
    suspected: bool = False  # No event shows the edge.

    @property
    def near(self) -> int:
        return self.edge.target if self.direction == UP else self.edge.source

    @property
    def far(self) -> int:
        return self.edge.source if self.direction == UP else self.edge.target


# Given an edge and what was reached at its near end, this returns the column edges to take and what they reach.
Follow = Callable[[Edge, list[Reach]], tuple[list[ColumnLineage], list[Reach]]]
# Given what was last reached downstream, by asset, and the next depth, this returns steps along edges that may exist.
Suspect = Callable[[Mapping[int, list[Reach]], int], Awaitable[list[Step]]]


@dataclass
class Walk:
    """Collects steps, nearest first and always in the same order, until there is one more than `page` holds.

    The connection must hold one snapshot throughout.
    """

    connection: Connection
    view: View
    page: Page  # The walk ends the page sooner if it fills with column edges first.
    follow: Follow | None = None
    suspect: Suspect | None = None
    among: Mapping[int, Sequence[Edge]] | None = (
        None  # If given, the walk goes down only these edges, listed by source.
    )
    steps: list[Step] = field(default_factory=list)
    unexplored: list[Reach] = field(default_factory=list)  # The walk ended here because it had reached its depth.
    _column_edges: int = 0
    _columns_followed: int = 0

    @property
    def full(self) -> bool:
        return len(self.steps) > self.page.end

    async def take(self, edges: Sequence[Edge]) -> None:
        """Adds these edges as steps of depth 0, which lead nowhere."""
        async for edge in self._loaded(edges):
            if self._add(Step(edge, DOWN, 0, self._all_columns(edge), [])):
                return

    async def go(self, starts: Iterable[Reach], depths: Mapping[int, int], goal: int | None = None) -> list[Step]:
        """Walks with one query for each depth, and stops after the depth that reaches the asset `goal`.

        An edge comes again only in the other direction, or where `follow` reaches its near end anew.
        """
        fresh = list(dict.fromkeys(starts))
        visited = set(fresh)
        depth = 0
        while not self.full:
            depth += 1
            frontier: dict[int, dict[int, list[Reach]]] = {UP: {}, DOWN: {}}
            for reach in fresh:
                if depth <= depths[reach.direction]:
                    frontier[reach.direction].setdefault(reach.asset, []).append(reach)
            if not frontier[UP] and not frontier[DOWN]:
                self.unexplored = fresh
                break
            before = len(self.steps)
            await self._advance(frontier, depth)
            if self.suspect and not self.full:
                self.steps += (await self.suspect(frontier[DOWN], depth))[: self.page.needed - len(self.steps)]
            reached = (reach for step in self.steps[before:] for reach in step.reached)
            fresh = list(dict.fromkeys(reach for reach in reached if reach not in visited))
            visited.update(fresh)
            if goal is not None and any(reach.asset == goal for reach in fresh):
                break
        return self.steps

    async def _advance(self, frontier: Mapping[int, Mapping[int, list[Reach]]], depth: int) -> None:
        asked, seen, more = self.page.needed - len(self.steps), 0, True
        while more:
            edges, more = await self._edges(frontier, asked)
            async for edge in self._loaded(edges[seen:]):
                direction, near, far = (
                    (UP, edge.target, edge.source) if edge.upstream else (DOWN, edge.source, edge.target)
                )
                if self.follow is None:
                    step = Step(edge, direction, depth, self._all_columns(edge), [Reach(far, direction)])
                else:
                    columns, reached = self.follow(edge, frontier[direction][near])
                    self._count_followed(max(len(columns), len(reached)))
                    step = Step(replace(edge, columns=None), direction, depth, columns, reached)
                if step.reached and self._add(step):
                    return
            asked, seen = asked * 8, len(edges)  # If there are more, too many of these were passed over.

    async def _edges(self, frontier: Mapping[int, Mapping[int, list[Reach]]], limit: int) -> tuple[list[Edge], bool]:
        targets, sources = list(frontier[UP]), frontier[DOWN]
        if self.among is not None:
            return [edge for source in sources for edge in self.among.get(source, ())], False
        if self.follow is None:
            return await edges_beside(self.connection, self.view, targets, list(sources), limit)
        columns = {asset: [reach.column for reach in arrivals] for asset, arrivals in sources.items()}
        return await edges_citing(self.connection, self.view, targets, columns, limit)

    def _loaded(self, edges: Sequence[Edge]) -> AsyncIterator[Edge]:
        """The edges of earlier pages need their column lineage only if a column is being followed."""
        earlier = 0 if self.follow else self.page.start - len(self.steps)
        return with_columns(self.connection, edges, earlier if self.view.columns else len(edges))

    def _all_columns(self, edge: Edge) -> list[ColumnLineage] | None:
        shown = self.view.columns and len(self.steps) >= self.page.start
        return self.view.show_columns(edge, self.view.columns_of(edge)) if shown else None

    def _add(self, step: Step) -> bool:
        """Tells whether the walk is now full."""
        position = len(self.steps)
        if step.columns and position >= self.page.start:
            self._column_edges += len(step.columns)
            if self._column_edges > self.page.column_edges and position > self.page.start:
                self.page = self.page._replace(end=position)
        self.steps.append(step)
        return position >= self.page.end

    def _count_followed(self, count: int) -> None:
        self._columns_followed += count
        if self._columns_followed > MAX_COLUMNS_FOLLOWED:
            raise TooLargeError(f"This follows over {MAX_COLUMNS_FOLLOWED:,} column edges; lower the depth")


async def walk(
    connection: Connection,
    view: View,
    starts: Iterable[Reach],
    depths: Mapping[int, int],
    limit: int,
    goal: int | None = None,
) -> list[Step]:
    """Gives the first `limit` steps of a walk that needs no column lineage."""
    return await Walk(connection, view, Page(0, limit - 1)).go(starts, depths, goal)
