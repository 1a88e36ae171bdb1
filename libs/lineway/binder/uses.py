"""Stores what each variant reads and writes, in terms of assets."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from lineway.binder.admission import Candidate
from lineway.binder.changes import Changes
from lineway.binder.pieces import Piece
from lineway.binder.sql.queue import KnownSql
from lineway.rules.lineage.citations import Bound
from lineway.rules.lineage.columns import spellings
from lineway.rules.lineage.evidence import ColumnLink, Profile, Report, encode
from lineway.rules.lineage.flows import addresses_of, column_maps_of, run_lineage
from lineway.rules.lineage.names_in_text import last_words
from lineway.rules.naming.addresses import Address
from lineway.rules.naming.ids import storable
from lineway.rules.naming.pipelines import pipeline_id
from lineway.store.contents import load_contents
from lineway.store.database import Connection, load_queries
from lineway.store.history import Unit
from lineway.store.rows import insert, reader

_SQL = load_queries(__file__)
_MANUAL = pipeline_id("lineway", "manual")
_read_address = reader(Address)


class Use(NamedTuple):
    asset: int
    pipeline: int
    variant: int
    reads: bool
    flow: bytes | None = None  # This is set if the variant writes the asset.
    shared_inputs: int = 0
    columns_read: list[str] | None = None
    tests: bool = False  # The variant gives results of assertions, and writes nothing.


class GapRow(NamedTuple):
    variant: int
    pipeline: int
    kind: str
    asset: int | None
    detail: str
    names: Sequence[str]
    words: Sequence[str]


@dataclass
class _Rows:
    uses: list[Use] = field(default_factory=list)
    gaps: list[GapRow] = field(default_factory=list)
    shared: dict[int, bytes] = field(default_factory=dict)


@dataclass
class Reported:
    """Holds all that some variants have reported, and the assets that their addresses are bound to."""

    reports: dict[int, list[Report]]  # The keys are variants.
    column_maps: dict[int, list[ColumnLink]]
    bound: dict[int, Bound]
    sql: KnownSql
    _unbound: set[int]

    @classmethod
    async def load(cls, piece: Piece, variants: Mapping[int, list[int]], known: Mapping[int, Report]) -> "Reported":
        """`variants` lists each variant's reports, all of which must be `known`."""
        connection = piece.connection
        distinct = [known[report] for report in set[int]().union(*variants.values())]
        column_maps = await load_contents(connection, column_maps_of(distinct), list[ColumnLink])
        reports = {variant: [known[report] for report in own] for variant, own in variants.items()}
        sql = await KnownSql.load(piece, reports)
        addresses = _addresses(distinct, column_maps).union(*map(sql.addresses, sql.by_variant))
        bound = await _load_bound(connection, addresses)

        async def still_bound_so() -> bool:
            return await _load_bound(connection, bound.keys()) == bound

        if bound:
            piece.rely_on(still_bound_so)
        return cls(reports, column_maps, bound, sql, addresses - bound.keys())

    def unbound(self) -> dict[int, set[int]]:
        """Returns, for each variant that has any, the addresses that have no asset yet."""
        if not self._unbound:
            return {}
        waiting = {
            variant: _addresses(own, self.column_maps).union(self.sql.addresses(variant)) & self._unbound
            for variant, own in self.reports.items()
        }
        return {variant: addresses for variant, addresses in waiting.items() if addresses}


async def drop_uses(connection: Connection, variants: Collection[int]) -> dict[tuple[int, int], bytes]:
    """Returns the flows that the variants had, by variant and target."""
    rows = await connection.fetch(_SQL["drop"], variants) if variants else ()
    return {(row["variant"], row["asset"]): row["flow"] for row in rows}


async def store_uses(
    piece: Piece, reported: Reported, variants: Sequence[tuple[Candidate, datetime]], changes: Changes
) -> None:
    """Works out the flows of these variants, each given with the time from which its units may change."""
    connection, by_id = piece.connection, {variant.id: (variant, since) for variant, since in variants}
    old_flows = await drop_uses(connection, by_id.keys())
    # Any event can give its job the name of the manual pipeline, so only the correction proves that a person spoke.
    named_manual = [variant.id for variant, _ in variants if variant.pipeline == _MANUAL]
    manual = {row["subject"] for row in await connection.fetch(_SQL["manual"], named_manual)} if named_manual else ()
    rows = await piece.compute(lambda: _rows(reported, [variant for variant, _ in variants], manual))
    if rows.shared:
        await connection.execute(_SQL["share"], *zip(*sorted(rows.shared.items()), strict=True))
    await insert(connection, "asset_use", rows.uses)
    await insert(connection, "gap", rows.gaps)
    await reported.sql.queue_waiting(piece, by_id.keys())
    flows = {(use.variant, use.asset): use.flow for use in rows.uses if use.flow}
    for key in flows.keys() | old_flows.keys():
        (variant, since), target = by_id[key[0]], key[1]
        if variant.pipeline is not None and (variant.set_aside or flows.get(key) != old_flows.get(key)):
            changes.note(Unit(target, variant.pipeline), since)


def _rows(reported: Reported, variants: Sequence[Candidate], manual: Collection[int]) -> _Rows:
    rows = _Rows()
    for variant in variants:
        if (pipeline := variant.pipeline) is None:
            continue
        sql = reported.sql.by_variant.get(variant.id)
        run = run_lineage(reported.reports[variant.id], reported.column_maps, reported.bound, variant.id in manual, sql)
        tests = not run.writes and any(report.asserts for report in reported.reports[variant.id])
        for asset in run.reads.keys() | run.writes.keys():
            flow, columns = run.writes.get(asset), run.reads.get(asset)
            count = len(run.shared[flow.shared]) if flow and flow.shared else 0
            read = None if columns is None else list(map(storable, columns))
            stored = encode(flow) if flow else None
            rows.uses.append(Use(asset, pipeline, variant.id, asset in run.reads, stored, count, read, tests))
        rows.gaps += [
            GapRow(variant.id, pipeline, gap.kind, gap.asset, gap.detail, gap.names, last_words(gap.names))
            for gap in run.gaps
        ]
        rows.shared |= {content: encode(inputs) for content, inputs in run.shared.items()}
    return rows


def _addresses(reports: Sequence[Report], column_maps: Mapping[int, list[ColumnLink]]) -> set[int]:
    cited = {link.source for each in column_maps_of(reports) for link in column_maps[each]}
    return cited.union(addresses_of(reports))


async def _load_bound(connection: Connection, addresses: Collection[int]) -> dict[int, Bound]:
    rows = await connection.fetch(_SQL["bound"], addresses) if addresses else ()
    profiles = await load_contents(
        connection, {row["catalog_profile"] for row in rows if row["catalog_profile"]}, Profile
    )
    columns = {key: spellings(column.name for column in profile.columns or ()) for key, profile in profiles.items()}
    return {
        row["id"]: Bound(_read_address(row), row["asset"], row["waiting"], columns.get(row["catalog_profile"], {}))
        for row in rows
    }
