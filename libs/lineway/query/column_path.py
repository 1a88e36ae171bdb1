"""How a walk follows one column."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec.structs import replace

from lineway.query.edges import Edge, EdgeKey, View
from lineway.query.replies import ColumnLineage
from lineway.query.walk import DOWN, UP, Effect, Reach
from lineway.rules.lineage.columns import ColumnEdge, ColumnKey, overlap, root_of
from lineway.rules.lineage.gone_columns import gone_at
from lineway.rules.lineage.tracing import Coverage, decode_untraced


@dataclass
class ColumnPath:
    view: View
    # The walk follows joins, filters and sorts as well as values.
    indirect: bool = False
    # The walk goes on, with Effect.POSSIBLE, over edges whose column lineage is too incomplete to rule the column out.
    cautious: bool = False
    # The walk lists only the column edges that mask, and collects no `links`.
    only_masking: bool = False
    # The walk collects here the assets at which it met such an edge, and the edges themselves.
    untraced: set[int] = field(default_factory=set)
    doubtful: set[EdgeKey] = field(default_factory=set)
    # The walk collects here each column edge that it takes, by source and target, whichever pipelines report it.
    links: dict[tuple[int, int, ColumnKey], ColumnLineage] = field(default_factory=dict)

    def follow(self, edge: Edge, arrivals: list[Reach]) -> tuple[list[ColumnLineage], list[Reach]]:
        near, direction = arrivals[0].asset, arrivals[0].direction
        far = edge.source if direction == UP else edge.target
        whole = max((reach.effect for reach in arrivals if reach.column is None), default=None)
        held = _Held(arrivals)

        taken, reached = [], []
        for column in self.view.columns_of(edge):
            if not column.direct and not self.indirect:
                continue
            name, exact = (
                (column.target, column.target_exact) if direction == UP else (column.source, column.source_exact)
            )
            effects = [reach.effect for reach in arrivals] if name is None else held.effects_on(name, exact)
            if effects:
                onward = column.source if direction == UP else column.target
                reached.append(Reach(far, direction, onward, min(max(effects), _effect(column))))
            if (not effects and whole is None) or (self.only_masking and not column.masking):
                continue
            taken += self.view.show_columns(edge, [column])
            if not self.only_masking:
                copies_masked = direction != UP and column.direct and max(effects, default=None) == Effect.MASKED
                self._record(edge, column.key, replace(taken[-1], masking=column.masking or copies_masked))

        if whole is not None:
            return taken, [*reached, Reach(far, direction, None, whole)]
        if open_columns := self._left_open(edge, direction, held):
            self.untraced.add(near)
            if self.cautious and all(reach.column is not None for reach in reached):
                self.doubtful.add(edge.key)
                reached += [Reach(far, direction, column, Effect.POSSIBLE) for column in open_columns]
        elif self.cautious and not reached and self._fed_a_lost_column(edge, held):
            reached.append(Reach(far, direction, None, Effect.POSSIBLE))
        return taken, reached

    def _left_open(self, edge: Edge, direction: int, held: "_Held") -> list[str | None]:
        """Lists the columns at the far end that the path may go on to, with None for any."""
        untraced = decode_untraced(edge.untraced)
        if self.cautious and untraced.fetched is not None and held.goes_beyond(untraced.fetched):
            return [None]
        if direction == DOWN and untraced.candidates is not None and not held.includes_any(untraced.candidates):
            return []
        if edge.coverage < (Coverage.FULL if self.indirect else Coverage.VALUES):
            return [None]
        if self.cautious and untraced.unknown_columns:
            return [None]
        if direction == UP:
            return [None] if held.includes_any(untraced.columns) else []
        return list(untraced.columns)

    def _fed_a_lost_column(self, edge: Edge, held: "_Held") -> bool:
        """A job that has not run since its target lost a column may still read what it used to copy there."""
        gone = self.view.gone.get(edge.target)
        return gone is not None and any(
            (end := gone_at(gone, column.target)) and end >= edge.last_seen and held.effects_on(column.source)
            for column in self.view.reported_columns_of(edge)
            if column.target
        )

    def _record(self, edge: Edge, key: ColumnKey, link: ColumnLineage) -> None:
        """A current column edge outranks a superseded one, and one that passes raw values outranks a masked one."""
        known = self.links.get((edge.source, edge.target, key), link)
        self.links[edge.source, edge.target, key] = max(known, link, key=lambda each: (each.current, not each.masking))


class _Held:
    """Holds the columns of one asset at which the walk has arrived."""

    def __init__(self, arrivals: Iterable[Reach]) -> None:
        self._by_root: dict[str, list[tuple[str, Effect]]] = defaultdict(list)
        for reach in arrivals:
            if reach.column is not None:
                self._by_root[root_of(reach.column)].append((reach.column, reach.effect))

    def effects_on(self, name: str, exact: bool = False) -> list[Effect]:
        return [effect for held, effect in self._by_root.get(root_of(name), ()) if overlap(name, held, exact)]

    def includes_any(self, names: Iterable[str]) -> bool:
        return any(map(self.effects_on, names))

    def goes_beyond(self, roots: Iterable[str]) -> bool:
        return bool(self._by_root.keys() - roots)


def _effect(column: ColumnEdge) -> Effect:
    return Effect.INDIRECT if not column.direct else Effect.MASKED if column.masking else Effect.DIRECT
