"""Amends the account of a run with Lineway's own reading of its SQL.

That overrides what a producer got by parsing with no schemas, and fills in what an engine left untraced.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from lineway.rules.lineage.accounts import Account, Source, Target
from lineway.rules.lineage.caveats import queries_another_server
from lineway.rules.lineage.citations import Bound
from lineway.rules.lineage.evidence import Report
from lineway.rules.lineage.gaps import Gap, GapKind
from lineway.rules.lineage.names_in_text import ANY_NAME, names_in
from lineway.rules.lineage.parsed_targets import ParsedWrite, fill_in, parsed_write
from lineway.rules.lineage.readings import Reading, RunSql
from lineway.rules.lineage.tracing import Basis
from lineway.rules.naming.ids import storable
from lineway.rules.producers.recognition import ENGINES, PARSING, Producer
from lineway.rules.sql.results import Name, Write

_MAX_LISTED_PROBLEMS = 5


def without_overridden(reports: Sequence[Report], sql: RunSql, bound: Mapping[int, Bound]) -> list[Report]:
    """Leaves out the datasets that are no tables, and the column lineage that the reading overrides or is about to."""
    absent, written = set[int](), set[int]()
    if reading := sql.reading:
        absent, tables = set(reading.locations.absent), dict(reading.locations.tables)
        traced = (each for each in reading.findings.analysis.writes if each.edges or not each.untraced)
        written = {bound[tables[each.table]].asset for each in traced if each.table in tables}
    kept = []
    for report in reports:
        outputs = [each for each in report.outputs if each.table not in absent]
        if report.producer in PARSING:
            outputs = [
                each._replace(column_map=None) if sql.waiting or bound[each.table].asset in written else each
                for each in outputs
            ]
        kept.append(
            replace(report, inputs=[each for each in report.inputs if each.table not in absent], outputs=outputs)
        )
    return kept


def amend(account: Account, reports: Sequence[Report], sql: RunSql, bound: Mapping[int, Bound]) -> None:
    if sql.reading:
        _Amendment(account, reports, sql.reading, bound).apply()
    if sql.waiting:
        account.gaps.append(Gap(GapKind.WAITING_SQL))
        for target in account.targets.values():
            target.replaces = False  # The SQL may yet show a source that the events leave out.


class _Amendment:
    def __init__(
        self, account: Account, reports: Sequence[Report], reading: Reading, bound: Mapping[int, Bound]
    ) -> None:
        self._account, self._reading, self._analysis = account, reading, reading.findings.analysis
        self._producer = max(report.producer for report in reports)
        self._declared = any(report.declarations is not None for report in reports)
        self._dynamic_names = {name for report in reports for name in report.dynamic_names}
        self._ends = {name: bound[address] for name, address in reading.locations.tables}
        self._assets = {name: end.asset for name, end in self._ends.items()}
        self._unfed = {bound[address].asset for address in reading.locations.unfed}
        self._unknown = set(reading.locations.unknown)
        # The run lists these inputs and its SQL does not name them: they may be behind a view, say.
        self._unnamed = account.inputs.difference(self._assets.values())
        self._columns_read: dict[int, set[str | None]] = defaultdict(set)  # None stands for any column.

    def apply(self) -> None:
        account, analysis = self._account, self._analysis
        listed = set(account.inputs), set(account.targets)
        for asset in self._unfed & account.targets.keys() if not self._declared else ():
            account.targets[asset] = Target(closed=True)
        for write in analysis.writes:
            self._add_write(write)
        for read in analysis.reads:
            # Spark gives the SQL that a DataFrame began with, and any steps may follow it.
            whole = read.complete and self._producer != Producer.SPARK
            self._note_read(read.table, [*read.columns, *read.possible, *([] if whole else [None])])
        self._keep_lone_pair(*listed)
        self._add_gaps()
        self._add_unlisted_sources()
        unparsed = any(not each.closed for each in account.targets.values())
        for asset, columns in self._columns_read.items() if not (analysis.problems or unparsed) else ():
            if None not in columns:
                known = account.columns_read.get(asset, ())
                spelled = {name.lower(): name for name in (*sorted(filter(None, columns)), *known)}
                account.columns_read[asset] = tuple(sorted(spelled.values()))

    def _add_write(self, write: Write) -> None:
        account, end = self._account, self._ends.get(write.table)
        if write.mode == "drop":
            return
        parsed = parsed_write(write, self._assets, self._unknown)
        for name in {*write.sources, *(edge.source for edge in write.edges)}:
            self._note_read(name, parsed.columns_read(self._assets.get(name)))
        if write.mode == "update" and end and end.asset in self._columns_read:
            self._note_read(write.table, write.columns)  # The statement fails without a column that it sets.
        reported = account.targets.get(end.asset) if end else None
        if end is None or (reported is None and (self._declared or _moves_nothing(write))):
            return
        parsed.sources.pop(end.asset, None)
        if reported and (self._declared or any(each.columns for each in reported.sources.values())):
            fill_in(reported, parsed, add_sources=not self._declared)
            target = reported
        else:
            target = account.targets[account.add(end)] = self._target(write, parsed, reported)
        if not target.closed and not self._declared:
            target.closed = True
            tied = set[int]().union(*(each.sources for each in account.targets.values() if each is not target))
            target.sources = dict.fromkeys(self._unnamed - tied, Source(Basis.ASSUMED)) | target.sources
        if parsed.unbounded and not (self._producer in ENGINES and self._unnamed):
            account.gaps.append(Gap(GapKind.NO_SOURCE, end.asset))
        target.needs_source &= bool(write.constants) and write.mode != "update" and not parsed.unbounded

    def _target(self, write: Write, parsed: ParsedWrite, reported: Target | None) -> Target:
        """As for a listed output, a job's next run replaces what it wrote before, unless an engine only adds."""
        replaces = write.mode == "replace" or (write.mode != "rename" and self._producer not in ENGINES)
        sources = parsed.sources
        if reported:
            replaces = reported.replaces or (write.mode == "replace" and self._producer not in ENGINES)
            sources = reported.sources | sources
        return Target(
            sources,
            replaces=replaces and not (self._analysis.problems and reported is None),
            untraced=parsed.untraced,
            columns_known=parsed.columns_known,
            needs_source=reported.needs_source if reported else True,
        )

    def _note_read(self, name: Name, columns: Collection[str | None]) -> None:
        if end := self._ends.get(name):
            self._account.reads.add(self._account.add(end))
            self._columns_read[end.asset].update(columns)

    def _keep_lone_pair(self, inputs: set[int], outputs: set[int]) -> None:
        """That a run lists one input and one output vouches for that pair, and for no table that only its SQL names."""
        account = self._account
        if account.least_basis == Basis.REPORTED and (
            account.reads - inputs - outputs or account.targets.keys() - outputs
        ):
            account.least_basis = Basis.ASSUMED
            for target in (account.targets[asset] for asset in outputs):
                for asset in inputs & target.sources.keys():
                    source = target.sources[asset]
                    target.sources[asset] = Source(
                        max(source.basis, Basis.REPORTED), source.columns, source.coverage, source.candidates
                    )

    def _add_gaps(self) -> None:
        account, problems = self._account, self._analysis.problems
        reasons = [
            f"Statement {each.statement}: {each.reason} {each.excerpt}".strip()
            for each in problems[:_MAX_LISTED_PROBLEMS]
        ]
        if reasons:
            names = tuple(sorted(self._dynamic_names.union(self._reading.findings.names)))
            account.gaps.append(Gap(GapKind.UNREAD_SQL, None, storable("\n".join(reasons)), names))
        if unknown := [str(name) for name in self._reading.locations.unknown]:
            reason = f"Lineway cannot tell which asset is meant by {', '.join(unknown[:_MAX_LISTED_PROBLEMS])[:500]}."
            account.gaps.append(Gap(GapKind.UNREAD_SQL, None, storable(reason), tuple(names_in(" ".join(unknown)))))
        elif not problems and self._analysis.writes and self._producer in PARSING:
            account.gaps = [gap for gap in account.gaps if gap.kind != GapKind.EXTRACTION_ERROR]

    def _add_unlisted_sources(self) -> None:
        """Notes the tables that the SQL reads, or may read, without an edge to show it."""
        gaps = self._account.gaps
        if queries_another_server(self._dynamic_names):
            gaps.append(Gap(GapKind.REMOTE_SQL, names=tuple(sorted(self._dynamic_names))))
        if functions := ", ".join(self._analysis.functions[:_MAX_LISTED_PROBLEMS])[:500]:
            gaps.append(Gap(GapKind.FUNCTION, detail=storable(functions), names=(ANY_NAME,)))
        for name in sorted({*self._ends, *self._unknown}):
            if name.parts and name.parts[-1].endswith("*"):
                gaps.append(Gap(GapKind.WILDCARD, detail=storable(str(name)), names=(ANY_NAME,)))


def _moves_nothing(write: Write) -> bool:
    """Tells whether the statement only defines or empties its table."""
    return not (write.sources or write.edges or write.constants or write.untraced)
