"""How a walk follows one column."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from lineway.base.errors import NotFoundError
from lineway.query.edges import Edge, View, edges_beside
from lineway.query.lookup import Asset
from lineway.query.profiles import asset_profiles
from lineway.query.replies import ColumnLineage
from lineway.query.walk import UP, Effect, Reach
from lineway.rules.lineage.columns import ColumnEdge
from lineway.rules.lineage.evidence import Profile
from lineway.rules.lineage.flows import Coverage
from lineway.store.database import Connection

_EDGES_TO_CONSULT = 10_000


@dataclass
class Trail:
    view: View
    indirect: bool = False
    # Go on, as Effect.POSSIBLE, wherever column lineage cannot rule it out.
    cautious: bool = False
    # Assets beside which it could not.
    untraced: set[int] = field(default_factory=set)

    def follow(self, edge: Edge, standing: list[Reach]) -> tuple[list[ColumnLineage], list[Reach]]:
        near, direction = standing[0].asset, standing[0].direction
        far = edge.source if direction == UP else edge.target
        whole = max((reach.effect for reach in standing if reach.column is None), default=None)
        by_root = defaultdict(list)
        for reach in standing:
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
                effects = [reach.effect for reach in standing]
            else:
                effects = [effect for held, effect in by_root.get(_root(name), ()) if _overlap(name, held, exact)]
            if effects:
                onward = column.source if direction == UP else column.target
                reached.append(Reach(far, direction, onward, min(max(effects), _effect(column))))
            if effects or whole is not None:
                taken.append(column)

        if whole is not None:
            reached.append(Reach(far, direction, None, whole))
        elif edge.coverage < (Coverage.FULL if self.indirect else Coverage.VALUES):
            self.untraced.add(near)
            if self.cautious:
                reached.append(Reach(far, direction, None, Effect.POSSIBLE))
        return self.view.show_columns(edge, taken), reached


def column_names(profile: Profile) -> list[str]:
    return [column.name for column in profile.columns or ()]


async def find_column(connection: Connection, asset: Asset, column: str, known_only: bool = False) -> str:
    """Its spelling. A mistyped name must not pass for a column that nothing depends on.

    An asset without a schema may have any column, unless `known_only`.
    """
    profile = (await asset_profiles(connection, [asset.id])).get(asset.id, Profile())
    if spelling := _spelling(column_names(profile), column):
        return spelling
    view = View(past=True, columns=True)
    edges, _ = await edges_beside(connection, view, [asset.id], [asset.id], _EDGES_TO_CONSULT)
    cited = {(each.target or "") if edge.upstream else each.source for edge in edges for each in view.columns_of(edge)}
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
    """They are one column, or one is a field nested in the other."""
    if not exact:
        one, other = one.lower(), other.lower()
    return one == other or one.startswith(f"{other}.") or other.startswith(f"{one}.")
