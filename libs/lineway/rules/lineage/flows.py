"""Works out what flowed between assets, from one run's reports."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from lineway.base.errors import LinewayError
from lineway.rules.lineage.columns import ColumnEdge, encode_columns
from lineway.rules.lineage.evidence import ColumnLink, Report, Value, encode
from lineway.rules.lineage.temporary import pass_through
from lineway.rules.naming import fqn
from lineway.rules.naming.addresses import Address, is_complete
from lineway.rules.naming.ids import content_id

MAX_DATASET_PAIRS = 250_000
_PAIRS_BEFORE_SHARING = 256


class TooManyPairsError(LinewayError):
    pass


class Coverage(IntEnum):
    """Says how much of an edge its column edges account for."""

    NONE = 0
    VALUES = 1  # The producer does not report joins and filters.
    FULL = 2


class FlowInput(Value, frozen=True):
    source: int  # This is an asset.
    waiting: bool  # The edge is hidden until the catalog has both of its ends.
    coverage: int
    columns: bytes  # This is an encoded list of ColumnEdge.


class Flow(Value, frozen=True):
    """Describes one run's write to one asset."""

    replaces: bool
    inputs: list[FlowInput]
    shared: int | None = None  # This is the id of the content that lists further inputs, which other outputs have too.


class Bound(Struct, frozen=True, gc=False):
    """Gives an address with the asset that it is bound to."""

    address: Address
    asset: int
    waiting: bool
    catalog_columns: Mapping[str, str]  # See `columns.spellings`.


class RunLineage(NamedTuple):
    reads: set[int]
    writes: dict[int, Flow]
    shared: dict[int, list[FlowInput]]  # These are the lists that the flows name.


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
    reports: Sequence[Report], column_maps: Mapping[int, list[ColumnLink]], bound: Mapping[int, Bound]
) -> RunLineage:
    _check_size(reports, column_maps)
    citations = _Citations(reports, bound)
    cited = citations.meaning
    ends: dict[int, Bound] = {}

    def asset(end: Bound) -> int:
        ends[end.asset] = end
        return end.asset

    def assets(addresses: Iterable[int]) -> set[int]:
        return {asset(end) for address in addresses if (end := cited(address))}

    def add_links(found: dict[int, list[ColumnLink]], column_map: int | None, stated: Collection[int | None]) -> None:
        """The addresses `stated` are known to be tables, however short their names are."""
        by_address: dict[int, list[ColumnLink]] = defaultdict(list)
        for link in column_maps[column_map] if column_map is not None else ():
            by_address[link.source].append(link)
        for address, own in by_address.items():
            if (address in stated or citations.is_table(address)) and (end := cited(address)):
                found[asset(end)] += own

    inputs = {asset(bound[item.table]) for report in reports for item in report.inputs}
    lifecycles: dict[int, set[str]] = defaultdict(set)
    links: dict[int, dict[int, list[ColumnLink]]] = defaultdict(lambda: defaultdict(list))
    temporary: set[int] = set()
    renamed_to: dict[int, int] = {}
    outputs = {output for report in reports for output in report.outputs}
    for output in sorted(outputs, key=lambda output: output.table):
        target = asset(bound[output.table])
        lifecycles[target].add(output.lifecycle)
        add_links(links[target], output.column_map, [output.previous])
        if output.temporary:
            temporary.add(target)
        if output.previous is not None:
            previous = asset(cited(output.previous) or bound[output.previous])
            links[target].setdefault(previous, [])
            if previous != target:
                renamed_to[previous] = target
    inputs.update(*links.values())

    if any(report.declarations is not None for report in reports):
        sources: dict[int, set[int]] = defaultdict(set)
        declared_links: dict[int, dict[int, list[ColumnLink]]] = defaultdict(lambda: defaultdict(list))
        for declaration in (each for report in reports for each in report.declarations or ()):
            target = asset(cited(declaration.target) or bound[declaration.target])
            lifecycles.setdefault(target, set())
            sources[target] |= assets(declaration.sources)
            add_links(declared_links[target], declaration.column_map, set(declaration.sources))
        inputs.update(*sources.values())
        links.update({target: found for target, found in declared_links.items() if found})
        implied = _ImpliedInputs(ends, set(), set(), len(lifecycles))
    else:
        used_up = [table for table in lifecycles if table in inputs and table in temporary]
        pass_through(used_up, links, inputs, renamed_to)
        for table in used_up:
            del lifecycles[table]
        sources = {target: set(links[target]) for target, changes in lifecycles.items() if "DROP" not in changes}
        implied = _ImpliedInputs(ends, inputs, inputs.difference(*sources.values()), len(lifecycles))

    spark = any(report.spark for report in reports)
    writes = {}
    for target, changes in lifecycles.items():
        if "DROP" in changes:
            writes[target] = Flow(False, [])
            continue
        named = sources.get(target, set())
        unnamed, shared = implied.of(ends[target], has_named_sources=bool(named))
        replaces = ("OVERWRITE" in changes or not spark) and "RENAME" not in changes and target not in inputs
        own = [
            _flow_input(ends[source], ends[target], links[target].get(source, []))
            for source in sorted((named | unnamed) - {target})
        ]
        writes[target] = Flow(replaces and bool(own or shared), own, shared)
    return RunLineage(inputs, writes | _dashboard_flows(reports, bound, inputs | writes.keys()), implied.shared)


def _dashboard_flows(reports: Sequence[Report], bound: Mapping[int, Bound], used: set[int]) -> dict[int, Flow]:
    """A run names only those of a dashboard's tables that it uses, so it replaces none of the others."""
    shown: dict[int, dict[int, FlowInput]] = defaultdict(dict)
    for consumer in (consumer for report in reports for consumer in report.consumers):
        table, dashboard = bound[consumer.table], bound[consumer.dashboard]
        if table.asset in used:
            shown[dashboard.asset][table.asset] = _flow_input(table, dashboard, [])
    return {dashboard: Flow(False, [tables[each] for each in sorted(tables)]) for dashboard, tables in shown.items()}


def _check_size(reports: Sequence[Report], column_maps: Mapping[int, list[ColumnLink]]) -> None:
    """This counts addresses and not assets, so that no later change of names can take a run over the limit."""
    outputs = {output for report in reports for output in report.outputs}
    if len(outputs) > 1 and all(report.declarations is None for report in reports):
        inputs = {item.address for report in reports for item in report.inputs}
        inputs.update(link.source for each in column_maps_of(reports) for link in column_maps[each])
        if len(inputs) * len({output.table for output in outputs}) > MAX_DATASET_PAIRS:
            raise TooManyPairsError(f"The run's events together make over {MAX_DATASET_PAIRS} pairs of datasets")


class _ImpliedInputs:
    """Connects the inputs and outputs that column lineage does not mention to all on the other side.

    A wide run lists such inputs once for all of its outputs, so that it costs its datasets and not their pairs.
    """

    def __init__(self, ends: Mapping[int, Bound], inputs: set[int], unmentioned: set[int], outputs: int) -> None:
        self._ends, self._inputs, self._unmentioned, self._outputs = ends, inputs, unmentioned, outputs
        self._list_ids: dict[tuple[bool, bool], int] = {}
        self.shared: dict[int, list[FlowInput]] = {}

    def of(self, target: Bound, has_named_sources: bool) -> tuple[set[int], int | None]:
        """Returns the target's implied sources, or else the id of the shared list that holds them."""
        sources = self._unmentioned if has_named_sources else self._inputs
        if self._outputs == 1 or len(sources) * self._outputs <= _PAIRS_BEFORE_SHARING:
            return sources, None
        if (key := (has_named_sources, target.waiting)) not in self._list_ids:
            listed = [_flow_input(self._ends[source], target, []) for source in sorted(sources)]
            self._list_ids[key] = content_id(encode(listed))
            self.shared[self._list_ids[key]] = listed
        return set(), self._list_ids[key]


class _Citations:
    """Decides which of a run's datasets an address in its column lineage means."""

    def __init__(self, reports: Sequence[Report], bound: Mapping[int, Bound]) -> None:
        self._bound = bound
        self._inputs = {item for report in reports for item in report.inputs}
        read = {item.address for item in self._inputs}
        only_written = [item[:2] for report in reports for item in report.outputs if item.address not in read]
        self._meanings: dict[int, dict[int, Bound]] = defaultdict(dict)
        for address, table in (*self._inputs, *only_written):
            end = bound[table]
            self._meanings[address][end.asset] = end

    def meaning(self, address: int) -> Bound | None:
        """Returns None where the address could mean two of the run's datasets."""
        if not (found := self._meanings.get(address)):
            end = self._bound[address]
            found = self._endings.get(_spelling(end.address)) or {end.asset: end}
        return next(iter(found.values())) if len(found) == 1 else None

    def is_table(self, address: int) -> bool:
        """A short name that ends no input's name is a CTE, an alias or a struct, whatever the catalog holds."""
        cited = self._bound[address].address
        return address in self._meanings or is_complete(cited) or _spelling(cited) in self._endings

    @cached_property
    def _endings(self) -> dict[tuple[str, ...], dict[int, Bound]]:
        """dbt cites `schema.table` for the input `database.schema.table`. An input's whole name comes first."""
        whole: dict[tuple[str, ...], dict[int, Bound]] = {}
        shorter: dict[tuple[str, ...], dict[int, Bound]] = defaultdict(dict)
        for address, table in self._inputs:
            end = self._bound[table]
            for spelling in filter(None, (_spelling(self._bound[address].address), _spelling(end.address))):
                whole[spelling] = {}
                for length in range(1, len(spelling) - 1):
                    shorter[spelling[0], *spelling[-length:]][end.asset] = end
        return shorter | whole


def _spelling(address: Address) -> tuple[str, ...]:
    return (address.namespace, *fqn.split(address.name.lower())) if address.kind == "table" else ()


def _flow_input(source: Bound, target: Bound, links: list[ColumnLink]) -> FlowInput:
    coverage = Coverage.NONE
    if links:
        coverage = Coverage.FULL if any(link.subtypes or not link.direct for link in links) else Coverage.VALUES
    edges = [
        ColumnEdge(link.source_column, link.target_column, link.direct, link.subtypes, link.masking) for link in links
    ]
    columns = encode_columns(edges, source.catalog_columns, target.catalog_columns)
    return FlowInput(source.asset, source.waiting or target.waiting, coverage, columns)
