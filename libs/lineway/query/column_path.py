"""How a walk follows one column."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec.structs import replace

from lineway.base.errors import NotFoundError
from lineway.query.edges import Edge, View, edges_beside, with_columns
from lineway.query.lookup import Asset
from lineway.query.profiles import asset_profiles
from lineway.query.replies import ColumnLineage
from lineway.query.walk import UP, Effect, Reach
from lineway.rules.lineage.columns import ColumnEdge, ColumnKey
from lineway.rules.lineage.evidence import Profile
from lineway.rules.lineage.tracing import Coverage
from lineway.store.database import Connection

_EDGES_TO_CONSULT = 10_000


@dataclass
class ColumnPath:
    view: View
    # The walk follows joins, filters and sorts as well as values.
    indirect: bool = False
    # The walk goes on, with Effect.POSSIBLE, over edges whose column lineage is too incomplete to rule the column out.
    cautious: bool = False
    # The walk lists only the column edges that mask, and collects no `links`.
    only_masking: bool = False
    # The walk collects here the assets at which it met such an edge.
    untraced: set[int] = field(default_factory=set)
    # The walk collects here each column edge that it takes, by source and target, whichever pipelines report it.
    links: dict[tuple[int, int, ColumnKey], ColumnLineage] = field(default_factory=dict)

    def follow(self, edge: Edge, arrivals: list[Reach]) -> tuple[list[ColumnLineage], list[Reach]]:
        near, direction = arrivals[0].asset, arrivals[0].direction
        far = edge.source if direction == UP else edge.target
        whole = max((reach.effect for reach in arrivals if reach.column is None), default=None)
        by_root = defaultdict(list)
        for reach in arrivals:
            if reach.column is not None:
                by_root[_root(reach.column)].append((reach.column, reach.effect))

        taken, reached = [], []
        for column in self.view.columns_of(edge):
            if not column.direct and not self.indirect:
                continue
            name, exact = (
                (column.target, column.target_exact) if direction == UP else (column.source, column.source_exact)
            )
            if name is None:
                effects = [reach.effect for reach in arrivals]
            else:
                effects = [effect for held, effect in by_root.get(_root(name), ()) if _overlap(name, held, exact)]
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
            reached.append(Reach(far, direction, None, whole))
        elif edge.coverage < (Coverage.FULL if self.indirect else Coverage.VALUES):
            self.untraced.add(near)
            if self.cautious:
                reached.append(Reach(far, direction, None, Effect.POSSIBLE))
        return taken, reached

    def _record(self, edge: Edge, key: ColumnKey, link: ColumnLineage) -> None:
        """A current column edge outranks a superseded one, and one that passes raw values outranks a masked one."""
        known = self.links.get((edge.source, edge.target, key), link)
        self.links[edge.source, edge.target, key] = max(known, link, key=lambda each: (each.current, not each.masking))


def column_names(profile: Profile) -> list[str]:
    return [column.name for column in profile.columns or ()]


async def find_column(connection: Connection, asset: Asset, column: str, known_only: bool = False) -> str:
    """Gives the column's stored spelling. A mistyped name must not pass for a column that nothing depends on.

    An asset without a schema may have any column, unless `known_only`.
    """
    profile = (await asset_profiles(connection, [asset.id]))[asset.id]
    if spelling := _spelling(column_names(profile), column):
        return spelling
    view = View(past=True, columns=True)
    edges, _ = await edges_beside(connection, view, [asset.id], [asset.id], _EDGES_TO_CONSULT)
    cited: set[str] = set()
    async for edge in with_columns(connection, edges):
        cited.update((each.target or "") if edge.upstream else each.source for each in view.columns_of(edge))
    if spelling := _spelling(sorted(cited), column):
        return spelling
    if (profile.columns or known_only) and not any(_overlap(name, column, exact=False) for name in cited):
        raise NotFoundError(f"{asset.fqn!r} has no column named {column!r}")
    return column


def _spelling(names: Iterable[str], wanted: str) -> str | None:
    alike = [name for name in names if name.lower() == wanted.lower()]
    return wanted if wanted in alike else next(iter(alike), None)


def _effect(column: ColumnEdge) -> Effect:
    return Effect.INDIRECT if not column.direct else Effect.MASKED if column.masking else Effect.DIRECT


def _root(name: str) -> str:
    return name.partition(".")[0].lower()


def _overlap(one: str, other: str, exact: bool) -> bool:
    """Tells whether the names are of one column, or one is a field nested in the other."""
    if not exact:
        one, other = one.lower(), other.lower()
    return one == other or one.startswith(f"{other}.") or other.startswith(f"{one}.")
