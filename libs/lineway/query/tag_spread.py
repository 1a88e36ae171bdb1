"""Follows a tag downstream along value edges, until masking or a person stops it."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import NamedTuple

from lineway.query.edges import Edge, View
from lineway.query.paging import Page
from lineway.query.replies import ColumnLineage
from lineway.query.tag_origins import origins_of, stops_of
from lineway.query.walk import DOWN, MAX_COLUMNS_FOLLOWED, Reach, Walk
from lineway.rules.lineage.columns import overlap, root_of
from lineway.rules.lineage.tags import OwnTag, PersonsTag, TagSource
from lineway.rules.lineage.tracing import Coverage, decode_untraced
from lineway.store.database import Connection

Place = tuple[int, str | None]  # This is an asset and a column in lower case. None stands for the whole asset.
_ANY_DEPTH = {DOWN: 1 << 30}


class Arrival(NamedTuple):
    """Says that the tag has come to a column, and from where. At an origin, `source` is None."""

    asset: int
    column: str | None
    source: "Arrival | None" = None
    edge: Edge | None = None
    depth: int = 0

    @property
    def place(self) -> Place:
        return self.asset, self.column and self.column.lower()


@dataclass
class Spread:
    """Collects where one tag goes, nearest first. Any path with no masking carries it, whatever other paths do."""

    tag: str
    stops: Mapping[int, Sequence[PersonsTag]]
    among: Mapping[int, Sequence[Edge]] | None = None  # See `Walk.among`.
    sources: dict[Place, list[TagSource]] = field(default_factory=dict)  # The keys are the origins.
    reached: dict[Place, Arrival] = field(default_factory=dict)
    # The tag has come as far as these. Where column lineage is missing, it may have gone into those in `untraced`.
    masked: dict[Place, Arrival] = field(default_factory=dict)
    stopped: dict[Place, Arrival] = field(default_factory=dict)
    untraced: dict[Place, Arrival] = field(default_factory=dict)
    view: View = field(default_factory=lambda: View(columns=True))

    def start_at(self, asset: int, own: OwnTag) -> None:
        origin = Arrival(asset, own.column)
        self.reached.setdefault(origin.place, origin)
        if own.source not in (sources := self.sources.setdefault(origin.place, [])):
            sources.append(own.source)

    async def go(self, connection: Connection, enough: int = MAX_COLUMNS_FOLLOWED) -> None:
        """Goes on until the tag can get no further, or has reached at least `enough` places."""
        if (missing := enough - len(self.reached)) > 0:
            starts = [Reach(each.asset, DOWN, each.column) for each in self.reached.values()]
            await Walk(connection, self.view, Page(0, missing), self._follow, among=self.among).go(starts, _ANY_DEPTH)
        for ends in (self.masked, self.stopped, self.untraced):
            for place in ends.keys() & self.reached.keys():
                del ends[place]

    def _follow(self, edge: Edge, arrivals: list[Reach]) -> tuple[list[ColumnLineage], list[Reach]]:
        held: dict[str | None, list[Arrival]] = {}
        for reach in arrivals:
            here = self.reached[reach.asset, reach.column and reach.column.lower()]
            held.setdefault(reach.column and root_of(reach.column), []).append(here)

        onward = []
        for column in self.view.columns_of(edge):
            if not column.direct or not (source := self._holder(held, column.source, column.source_exact)):
                continue
            arrival = Arrival(edge.target, column.target, source, edge, source.depth + 1)
            place = arrival.place
            if self.is_stopped(edge.target, column.target):
                self.stopped.setdefault(place, arrival)
            elif column.masking:
                self.masked.setdefault(place, arrival)
            elif column.target is None:
                self.untraced.setdefault(place, arrival)
            elif place not in self.reached:
                self.reached[place] = arrival
                onward.append(Reach(edge.target, DOWN, column.target))
        if edge.untraced or edge.coverage == Coverage.NONE:
            self._note_untraced(edge, held)
        return [], onward

    def _holder(self, held: Mapping[str | None, list[Arrival]], column: str, exact: bool = False) -> Arrival | None:
        """Finds the tagged column that overlaps this one, else the asset itself if that has the tag."""
        for each in held.get(root_of(column), ()):
            if overlap(column, each.column or "", exact) and (
                each.column == column or not self.is_stopped(each.asset, column)
            ):
                return each
        return next((each for each in held.get(None, ()) if not self.is_stopped(each.asset, column)), None)

    def _note_untraced(self, edge: Edge, held: Mapping[str | None, list[Arrival]]) -> None:
        untraced = decode_untraced(edge.untraced)
        holders: Iterable[Arrival | None] = next(iter(held.values()))
        if untraced.candidates is not None:
            holders = (self._holder(held, column) for column in untraced.candidates)
        if source := next(filter(None, holders), None):
            anywhere = edge.coverage == Coverage.NONE or untraced.unknown_columns
            for column in (None,) if anywhere else untraced.columns:
                if not self.is_stopped(edge.target, column):
                    arrival = Arrival(edge.target, column, source, edge, source.depth + 1)
                    self.untraced.setdefault(arrival.place, arrival)

    def is_stopped(self, asset: int, column: str | None) -> bool:
        return asset in self.stops and any(stop.stops(self.tag, column) for stop in self.stops[asset])


async def spread_of(connection: Connection, tag: str, enough: int = MAX_COLUMNS_FOLLOWED) -> Spread:
    spread = Spread(tag, await stops_of(connection, tag))
    async with aclosing(origins_of(connection, tag)) as origins:
        async for asset, own in origins:
            if len(spread.reached) >= enough and asset != next(reversed(spread.reached.values())).asset:
                break
            spread.start_at(asset, own)
    await spread.go(connection, enough)
    return spread
