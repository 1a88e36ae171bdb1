"""Gives the account of a run as its producer reported it, with each producer taken only as far as it can be."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from lineway.rules.lineage.accounts import Account, Source, Target
from lineway.rules.lineage.caveats import MAX_UNTRACED_COLUMNS, left_out
from lineway.rules.lineage.citations import Bound, Citations
from lineway.rules.lineage.columns import ColumnEdge, root_of
from lineway.rules.lineage.evidence import ColumnLink, Declaration, Output, Report
from lineway.rules.lineage.gaps import Gap, GapKind
from lineway.rules.lineage.names_in_text import ANY_NAME
from lineway.rules.lineage.temporary import Sources, pass_through
from lineway.rules.lineage.tracing import Basis, Coverage
from lineway.rules.producers import debezium
from lineway.rules.producers.operations import Operation
from lineway.rules.producers.recognition import PARSING, Producer


@dataclass(slots=True)
class _Written:
    """Adds up what a run's events say of one target."""

    links: Sources = field(default_factory=dict)
    lifecycles: set[str] = field(default_factory=set)
    renamed_from: set[int] = field(default_factory=set)
    untraced: set[str] | None = None  # None means that no event gave both its columns and their lineage.
    # Each of these columns, or the whole table for None, has a source that is none of the run's assets.
    lost: set[str | None] = field(default_factory=set)


def reported_account(
    reports: Sequence[Report], column_maps: Mapping[int, list[ColumnLink]], bound: Mapping[int, Bound], manual: bool
) -> Account:
    reader = _Reader(reports, column_maps, bound)
    account = reader.read()
    if manual:
        account.least_basis = Basis.MANUAL
    for report in reports:
        for table, columns in report.columns_read:
            asset = bound[table].asset
            account.columns_read[asset] = tuple(sorted({*columns, *account.columns_read.get(asset, ())}))
        for table, columns in report.columns_fetched:
            asset = bound[table].asset
            # To fetch only some of a table's columns takes a query, which may also filter by those that it returns.
            is_query = not {*map(root_of, bound[table].catalog_columns)} <= {*columns}
            fetched = {*columns} & {*account.columns_fetched.get(asset, columns)}
            account.columns_fetched[asset] = () if is_query else tuple(sorted(fetched))
        for consumer in report.consumers:
            _add_dashboard(account, bound[consumer.table], bound[consumer.dashboard])
    if reader.errors:
        account.gaps.append(Gap(GapKind.EXTRACTION_ERROR, names=tuple(sorted(set[str]().union(*reader.errors)))))
    for namespace in {namespace for report in reports for namespace in report.unnamed_sources}:
        account.gaps.append(Gap(GapKind.UNNAMED_SOURCE, detail=namespace))
    if all(report.declarations is None for report in reports):
        account.gaps += [Gap(kind, names=(ANY_NAME,)) for kind in {each.omission for each in reports} if kind]
    return account


def _add_dashboard(account: Account, table: Bound, dashboard: Bound) -> None:
    """A run names only those of a dashboard's tables that it uses, so it replaces none of the others."""
    if table.asset in account.reads or table.asset in account.targets:
        target = account.targets.setdefault(account.add(dashboard), Target(closed=True, dashboard=True))
        target.sources[account.add(table)] = Source(Basis.DECLARED)


class _Reader:
    def __init__(
        self, reports: Sequence[Report], column_maps: Mapping[int, list[ColumnLink]], bound: Mapping[int, Bound]
    ) -> None:
        self._reports, self._column_maps, self._bound = reports, column_maps, bound
        self._citations, self._account = Citations(reports, bound), Account()
        self._producers = {report.producer for report in reports}
        self._operations = {report.operation for report in reports}
        self._written: dict[int, _Written] = defaultdict(_Written)
        self.errors = [report.extraction_error for report in reports if report.extraction_error is not None]

    def read(self) -> Account:
        account, reports, written = self._account, self._reports, self._written
        account.reads = {account.add(self._bound[item.table]) for report in reports for item in report.inputs}
        outputs = sorted({each for report in reports for each in report.outputs}, key=lambda each: each.table)
        for output in outputs:
            self._add_output(output)
        account.reads.update(*(each.links for each in written.values()))
        if declared := any(report.declarations is not None for report in reports):
            self._declare(each for report in reports for each in report.declarations or ())
        elif temporary := {self._bound[each.table].asset for each in outputs if each.temporary} & account.reads:
            self._pass_through([asset for asset in written if asset in temporary])
        account.inputs = set(account.reads)
        account.targets = {asset: self._target(asset, each, declared) for asset, each in written.items()}
        if Operation.CHANGE in self._operations:
            account.reads.update(written)
        if len(written) == 1 and len(account.inputs - written.keys()) == 1:
            account.least_basis = Basis.REPORTED
        elif Producer.DEBEZIUM in self._producers and not declared:
            self._pair_tables_with_topics()
        return account

    def _add_output(self, output: Output) -> None:
        written = self._written[self._account.add(self._bound[output.table])]
        written.lifecycles.add(output.lifecycle)
        self._add_links(written, output, [output.previous])
        if output.previous is not None:
            previous = self._account.add(self._citations.meaning(output.previous) or self._bound[output.previous])
            written.links.setdefault(previous, [])
            written.renamed_from.add(previous)

    def _add_links(self, written: _Written, given: Output | Declaration, stated: Collection[int | None]) -> None:
        """The addresses `stated` are known to be tables, however short their names are."""
        if given.untraced is not None:
            written.untraced = {*given.untraced, *(written.untraced or ())}
        if given.column_map is None:
            return
        links = self._column_maps[given.column_map]
        if Producer.TRINO in self._producers:
            links = [link for link in links if link.target_column is not None or link.subtypes]
        by_address: dict[int, list[ColumnLink]] = defaultdict(list)
        for link in links:
            by_address[link.source].append(link)
        for address, own in by_address.items():
            if (address in stated or self._citations.is_table(address)) and (end := self._citations.meaning(address)):
                written.links.setdefault(self._account.add(end), []).extend(own)
            else:
                written.lost.update(link.target_column for link in own)

    def _declare(self, declarations: Iterable[Declaration]) -> None:
        """The declarations decide each target's sources, and its columns too if they give any."""
        account, cited = self._account, self._citations.meaning
        sources: dict[int, set[int]] = defaultdict(set)
        columns: dict[int, _Written] = defaultdict(_Written)
        for each in declarations:
            target = account.add(cited(each.target) or self._bound[each.target])
            sources[target].update(account.add(end) for address in each.sources if (end := cited(address)))
            self._add_links(columns[target], each, set(each.sources))
        account.reads.update(*sources.values())
        for target in self._written.keys() | sources.keys():
            written = self._written[target]
            if (given := columns[target]).links:
                written.links, written.untraced, written.lost = given.links, given.untraced, given.lost
            written.links = {source: written.links.get(source, []) for source in sources[target]}

    def _pass_through(self, temporary: list[int]) -> None:
        written = self._written
        renamed_to = {old: new for new, each in written.items() for old in each.renamed_from if old != new}
        is_open = any(self._untraced(asset, written[asset]) != () for asset in temporary)
        pass_through(temporary, {asset: each.links for asset, each in written.items()}, self._account.reads, renamed_to)
        for asset in temporary:
            del written[asset]
        for each in written.values() if is_open else ():
            each.lost.add(None)

    def _target(self, asset: int, written: _Written, declared: bool) -> Target:
        changes, producers, operations = written.lifecycles, self._producers, self._operations
        if "DROP" in changes:
            return Target(closed=True)
        guessed = not declared and not PARSING.isdisjoint(producers)
        whole = not (guessed or self.errors or Operation.CHANGE in operations)
        basis = Basis.DECLARED if declared else Basis.PARSED if guessed else Basis.REPORTED
        sources = {source: _source(basis, links, whole) for source, links in written.links.items()}
        for source in written.renamed_from & sources.keys():
            sources[source].basis = max(basis, Basis.REPORTED)
        untraced = self._untraced(asset, written) if any(written.links.values()) else None
        appends = Operation.APPEND in operations or any(report.spark for report in self._reports)
        keeps = self.errors or Operation.CHANGE in operations or "RENAME" in changes or asset in self._account.reads
        return Target(
            sources,
            closed=declared,
            replaces=("OVERWRITE" in changes or not appends) and not keeps,
            untraced=untraced or (),
            columns_known=untraced is not None and not guessed,
            # Trino lists every table that a query reads, so a write of its with none has only constants.
            needs_source=not (declared or Operation.DEFINE in operations or Producer.TRINO in producers),
        )

    def _untraced(self, asset: int, written: _Written) -> tuple[str, ...] | None:
        """Gives None if the target's columns are not known. Without a schema in the event, they are the catalog's."""
        named, catalog = written.untraced, self._account.ends[asset].catalog_columns
        if None in written.lost or (named is None and not catalog):
            return None
        columns = [spelling or name for name, spelling in catalog.items()] if named is None else list(named)
        if columns:
            traced = {(link.target_column or "").lower() for links in written.links.values() for link in links}
            columns = left_out(columns, traced) if named is None else [c for c in columns if c.lower() not in traced]
        untraced = tuple(sorted({*columns, *filter(None, written.lost)}))
        return untraced if len(untraced) <= MAX_UNTRACED_COLUMNS else None

    def _pair_tables_with_topics(self) -> None:
        account, reports, bound = self._account, self._reports, self._bound
        inputs = {each.table: bound[each.table].address for report in reports for each in report.inputs}
        outputs = {each.table: bound[each.table].address for report in reports for each in report.outputs}
        for topic, tables in debezium.pair(inputs, outputs).items():
            if (target := account.targets.get(bound[topic].asset)) and target.needs_source:
                target.closed = True
                for table in tables:
                    target.sources.setdefault(bound[table].asset, Source(Basis.REPORTED))
                    account.inputs.discard(bound[table].asset)


def _source(basis: Basis, links: list[ColumnLink], whole: bool) -> Source:
    """A producer that reports joins and filters also says how each value was transformed."""
    if not links:
        return Source(basis)
    covers_joins = whole and any(link.subtypes or not link.direct for link in links)
    columns = [
        ColumnEdge(link.source_column, link.target_column, link.direct, link.subtypes, link.masking) for link in links
    ]
    return Source(basis, columns, Coverage.FULL if covers_joins else Coverage.VALUES)
