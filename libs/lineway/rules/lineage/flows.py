"""Works out what flowed between assets, from one run's reports."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from lineway.base.errors import LinewayError
from lineway.rules.lineage.accounts import Account, Source, Target
from lineway.rules.lineage.citations import Bound
from lineway.rules.lineage.columns import encode_columns
from lineway.rules.lineage.evidence import ColumnLink, Report, Value, encode
from lineway.rules.lineage.gaps import Gap, GapKind
from lineway.rules.lineage.parsed import amend, without_overridden
from lineway.rules.lineage.readings import RunSql
from lineway.rules.lineage.reported import reported_account
from lineway.rules.lineage.tracing import COLUMNS_UNKNOWN, Basis, Tracing
from lineway.rules.naming.ids import content_id
from lineway.rules.producers.recognition import Producer

MAX_DATASET_PAIRS = 250_000
_PAIRS_BEFORE_SHARING = 256


class TooManyPairsError(LinewayError):
    def __init__(self) -> None:
        super().__init__(f"The run's events together make over {MAX_DATASET_PAIRS} pairs of datasets")


class FlowInput(Value, frozen=True):
    source: int  # This is an asset.
    waiting: bool  # The edge is hidden until the catalog has both of its ends.
    coverage: int
    columns: bytes  # This is an encoded list of ColumnEdge.
    stated_basis: int | None = None  # 0.1.0 stored none.
    untraced: bytes = COLUMNS_UNKNOWN  # This is an encoded Untraced.

    @property
    def tracing(self) -> Tracing:
        basis = self.stated_basis
        if basis is None:
            basis = Basis.REPORTED if self.coverage else Basis.ASSUMED
        return Tracing(basis, self.coverage, self.untraced)


class Flow(Value, frozen=True):
    """Describes one run's write to one asset."""

    replaces: bool
    inputs: list[FlowInput]
    shared: int | None = None  # This is the id of the content that lists further inputs, which other outputs have too.


class RunLineage(NamedTuple):
    reads: dict[int, tuple[str, ...] | None]  # This gives the columns that the run uses of each asset, where known.
    writes: dict[int, Flow]
    shared: dict[int, list[FlowInput]]  # These are the lists that the flows name.
    gaps: list[Gap]


def column_maps_of(reports: Iterable[Report]) -> set[int]:
    return {
        item.column_map
        for report in reports
        for item in (*report.outputs, *(report.declarations or ()))
        if item.column_map is not None
    }


def addresses_of(reports: Iterable[Report]) -> Iterator[int]:
    """Yields the addresses that the reports name, apart from those that only their column maps cite."""
    for report in reports:
        for item in report.inputs:
            yield from item
        for output in report.outputs:
            yield from (output.address, output.table)
        yield from (output.previous for output in report.outputs if output.previous is not None)
        for declaration in report.declarations or ():
            yield declaration.target
            yield from declaration.sources
        yield from (consumer.dashboard for consumer in report.consumers)


def run_lineage(
    reports: Sequence[Report],
    column_maps: Mapping[int, list[ColumnLink]],
    bound: Mapping[int, Bound],
    manual: bool = False,
    sql: RunSql | None = None,
) -> RunLineage:
    """`manual` says that a person stated this lineage. Further evidence amends the account before it becomes flows."""
    _check_size(reports, column_maps)
    account = reported_account(without_overridden(reports, sql, bound) if sql else reports, column_maps, bound, manual)
    if sql:
        amend(account, reports, sql, bound)
    return _flows(account)


def _check_size(reports: Sequence[Report], column_maps: Mapping[int, list[ColumnLink]]) -> None:
    """This counts addresses and not assets, so that no later change of names can take a run over the limit."""
    outputs = {output for report in reports for output in report.outputs}
    if len(outputs) > 1 and all(each.declarations is None and each.producer != Producer.DEBEZIUM for each in reports):
        inputs = {item.address for report in reports for item in report.inputs}
        inputs.update(link.source for each in column_maps_of(reports) for link in column_maps[each])
        if len(inputs) * len({output.table for output in outputs}) > MAX_DATASET_PAIRS:
            raise TooManyPairsError


def _flows(account: Account) -> RunLineage:
    implied, ends, gaps = _ImpliedInputs(account), account.ends, list(account.gaps)
    writes = {}
    for asset, target in account.targets.items():
        unnamed, shared = implied.of(asset, target)
        sources = dict.fromkeys(unnamed, implied.source) | target.sources if unnamed else target.sources
        own = [
            _flow_input(ends[each], ends[asset], sources[each], target, account)
            for each in sorted(sources)
            if each != asset
        ]
        writes[asset] = Flow(target.replaces and bool(own or shared), own, shared)
        if target.needs_source and not (sources or shared):
            gaps.append(Gap(GapKind.NO_SOURCE, asset))
    return RunLineage({asset: account.columns_read.get(asset) for asset in account.reads}, writes, implied.shared, gaps)


class _ImpliedInputs:
    """Connects the inputs and outputs that no evidence ties together to all on the other side.

    A wide run lists such inputs once for all of its outputs, so that it costs its datasets and not their pairs.
    """

    def __init__(self, account: Account) -> None:
        self._account = account
        self._inputs = account.inputs
        self._outputs = sum(not target.closed for target in account.targets.values())
        if len(self._inputs) * self._outputs > MAX_DATASET_PAIRS:
            raise TooManyPairsError
        self._unmentioned = self._inputs.difference(
            *(each.sources for each in account.targets.values() if not each.dashboard)
        )
        self._list_ids: dict[tuple[bool, bool], int] = {}
        self.source = Source(account.least_basis)
        self.shared: dict[int, list[FlowInput]] = {}

    def of(self, asset: int, target: Target) -> tuple[set[int], int | None]:
        """Returns the target's implied sources, or else the id of the shared list that holds them."""
        if target.closed:
            return set(), None
        sources, account = self._unmentioned if target.sources else self._inputs, self._account
        if self._outputs == 1 or len(sources) * self._outputs <= _PAIRS_BEFORE_SHARING:
            return sources, None
        end = account.ends[asset]
        if (key := (bool(target.sources), end.waiting)) not in self._list_ids:
            listed = [_flow_input(account.ends[each], end, self.source, target, account) for each in sorted(sources)]
            self._list_ids[key] = content_id(encode(listed))
            self.shared[self._list_ids[key]] = listed
        return set(), self._list_ids[key]


def _flow_input(near: Bound, far: Bound, source: Source, target: Target, account: Account) -> FlowInput:
    candidates = account.columns_read.get(near.asset) if source.candidates is None else source.candidates
    fetched = None if near.asset in account.columns_read else account.columns_fetched.get(near.asset)
    untraced = target.encode_untraced(source.coverage, candidates, fetched)
    columns = encode_columns(source.columns, near.catalog_columns, far.catalog_columns)
    basis = max(source.basis, account.least_basis)
    return FlowInput(near.asset, near.waiting or far.waiting, source.coverage, columns, basis, untraced)
