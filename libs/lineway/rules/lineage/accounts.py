"""Defines the account of a run: what the evidence says that it read and wrote, before that is stored as flows.

Each kind of evidence fills in or amends the one account, in which every dataset is an asset's id.
"""

from dataclasses import dataclass, field

from lineway.rules.lineage.citations import Bound
from lineway.rules.lineage.columns import ColumnEdge
from lineway.rules.lineage.gaps import Gap
from lineway.rules.lineage.tracing import ALL_TRACED, COLUMNS_UNKNOWN, Basis, Coverage, Untraced, encode_untraced


@dataclass(slots=True)
class Source:
    """Says how one asset feeds one target."""

    basis: Basis
    columns: list[ColumnEdge] = field(default_factory=list)
    coverage: Coverage = Coverage.NONE
    candidates: tuple[str, ...] | None = None  # See `Untraced.candidates`. The default is `Account.columns_read`.


@dataclass(slots=True)
class Target:
    sources: dict[int, Source] = field(default_factory=dict)  # These are the sources that evidence ties to it.
    closed: bool = False  # It has no other sources, so the run's other inputs are not assumed to feed it.
    replaces: bool = False
    # These columns are neither traced nor constants, and there may be further ones unless `columns_known`.
    untraced: tuple[str, ...] = ()
    columns_known: bool = False
    needs_source: bool = False  # Its data came from somewhere, so to find no source is a gap.
    dashboard: bool = False

    def encode_untraced(
        self, coverage: Coverage, candidates: tuple[str, ...] | None, fetched: tuple[str, ...] | None
    ) -> bytes:
        """Says what is left open for one source. `Untraced` explains the last two arguments."""
        if coverage == Coverage.NONE:
            return COLUMNS_UNKNOWN if candidates is None else encode_untraced(Untraced((), True, candidates))
        all_traced = self.columns_known and not self.untraced
        if coverage == Coverage.FULL and (all_traced or candidates == ()):
            return ALL_TRACED if fetched is None else encode_untraced(Untraced(candidates=(), fetched=fetched))
        return encode_untraced(Untraced(self.untraced, not self.columns_known, candidates, fetched))


@dataclass(slots=True)
class Account:
    ends: dict[int, Bound] = field(default_factory=dict)  # This holds every asset that the other fields name.
    reads: set[int] = field(default_factory=set)
    inputs: set[int] = field(
        default_factory=set
    )  # These of `reads` may be assumed to feed a target that is not closed.
    targets: dict[int, Target] = field(default_factory=dict)
    # This gives all the columns that the run uses of an asset, where that is known.
    columns_read: dict[int, tuple[str, ...]] = field(default_factory=dict)
    columns_fetched: dict[int, tuple[str, ...]] = field(default_factory=dict)  # See `Untraced.fetched`.
    least_basis: Basis = Basis.ASSUMED  # Every edge of the run has this basis or a stronger one.
    gaps: list[Gap] = field(default_factory=list)

    def add(self, end: Bound) -> int:
        """Returns the asset's id, which the other fields may then name."""
        self.ends[end.asset] = end
        return end.asset
