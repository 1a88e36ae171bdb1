"""Stores what each variant reads and writes, in terms of assets."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from lineway.binder.admission import Candidate
from lineway.binder.changes import Changes
from lineway.binder.pieces import Piece
from lineway.rules.lineage.columns import spellings
from lineway.rules.lineage.evidence import ColumnLink, Profile, Report, encode
from lineway.rules.lineage.flows import Bound, addresses_of, column_maps_of, run_lineage
from lineway.rules.naming.addresses import Address
from lineway.store.contents import load_contents
from lineway.store.database import Connection, load_queries
from lineway.store.history import Unit
from lineway.store.rows import insert, reader

_SQL = load_queries(__file__)
_read_address = reader(Address)


class Use(NamedTuple):
    asset: int
    pipeline: int
    variant: int
    reads: bool
    flow: bytes | None = None  # This is set if the variant writes the asset.
    shared_inputs: int = 0


@dataclass
class Reported:
    """Holds all that some variants have reported, and the assets that their addresses are bound to."""

    reports: dict[int, list[Report]]  # The keys are variants.
    column_maps: dict[int, list[ColumnLink]]
    bound: dict[int, Bound]
    _unbound: set[int]

    @classmethod
    async def load(cls, piece: Piece, variants: Mapping[int, list[int]], known: Mapping[int, Report]) -> "Reported":
        """`variants` lists each variant's reports, all of which must be `known`."""
        connection = piece.connection
        distinct = [known[report] for report in set[int]().union(*variants.values())]
        column_maps = await load_contents(connection, column_maps_of(distinct), list[ColumnLink])
        addresses = _addresses(distinct, column_maps)
        bound = await _load_bound(connection, addresses)

        async def still_bound_so() -> bool:
            return await _load_bound(connection, bound.keys()) == bound

        if bound:
            piece.rely_on(still_bound_so)
        reports = {variant: [known[report] for report in own] for variant, own in variants.items()}
        return cls(reports, column_maps, bound, addresses - bound.keys())

    def unbound(self) -> dict[int, set[int]]:
        """Returns, for each variant that has any, the addresses that have no asset yet."""
        if not self._unbound:
            return {}
        waiting = {variant: _addresses(own, self.column_maps) & self._unbound for variant, own in self.reports.items()}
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
    uses, shared = await piece.compute(lambda: _uses(reported, [variant for variant, _ in variants]))
    if shared:
        await connection.execute(_SQL["share"], *zip(*sorted(shared.items()), strict=True))
    await insert(connection, "asset_use", uses)
    flows = {(use.variant, use.asset): use.flow for use in uses if use.flow}
    for key in flows.keys() | old_flows.keys():
        (variant, since), target = by_id[key[0]], key[1]
        if variant.pipeline is not None and (variant.set_aside or flows.get(key) != old_flows.get(key)):
            changes.note(Unit(target, variant.pipeline), since)


def _uses(reported: Reported, variants: Sequence[Candidate]) -> tuple[list[Use], dict[int, bytes]]:
    uses: list[Use] = []
    shared: dict[int, bytes] = {}
    for variant in variants:
        if (pipeline := variant.pipeline) is None:
            continue
        run = run_lineage(reported.reports[variant.id], reported.column_maps, reported.bound)
        uses += [Use(asset, pipeline, variant.id, True) for asset in run.reads - run.writes.keys()]
        for asset, flow in run.writes.items():
            count = len(run.shared[flow.shared]) if flow.shared else 0
            uses.append(Use(asset, pipeline, variant.id, asset in run.reads, encode(flow), count))
        shared |= {content: encode(inputs) for content, inputs in run.shared.items()}
    return uses, shared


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
