"""Defines a change to several columns at once, which may mend some of their consumers too."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from lineway.query.edges import Edge
from lineway.query.replies import ColumnLineage
from lineway.query.walk import Effect, Follow, Reach


@dataclass(frozen=True)
class Proposal:
    columns: Mapping[str | None, Effect]  # None stands for the whole asset.
    mends: Callable[[Edge, Reach], bool]  # This tells whether the edge will no longer depend on what was reached.

    def heeded_by(self, follow: Follow) -> Follow:
        def unless_mended(edge: Edge, arrivals: list[Reach]) -> tuple[list[ColumnLineage], list[Reach]]:
            left = [reach for reach in arrivals if not self.mends(edge, reach)]
            return follow(edge, left) if left else ([], [])

        return unless_mended
