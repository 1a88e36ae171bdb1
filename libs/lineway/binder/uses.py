"""Keeps what each variant reads and writes, in terms of assets."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from lineway.binder.assets import Placed
from lineway.binder.changes import Changes
from lineway.binder.variants import Variant
from lineway.rules.lineage.columns import spellings
from lineway.rules.lineage.evidence import ColumnLink, Profile, Report, encode
from lineway.rules.lineage.flows import Bound, addresses_of, column_maps_of, run_lineage
from lineway.rules.naming.addresses import Address
from lineway.store.contents import load_contents
from lineway.store.database import Connection, load_queries
from lineway.store.history import Unit
from lineway.store.rows import insert

_SQL = load_queries(__file__)
_FEEDS_A_STATEMENT = 20_000  # bounds memory, and the time for which the transaction looks idle


@dataclass
class Reported:
    """Some variants with all that they reported."""

    variants: list[Variant]
    reports: dict[int, Report]
    column_maps: dict[int, list[ColumnLink]]
    addresses: set[int]

    @classmethod
    async def load(cls, connection: Connection, variants: Iterable[Variant], known: dict[int, Report]) -> "Reported":
        """`known` must hold their reports."""
        variants = [variant for variant in variants if variant.pipeline is not None]
        reports = {report: known[report] for variant in variants for report in variant.reports}
        column_maps = await load_contents(connection, column_maps_of(reports.values()), list[ColumnLink])
        addresses = {link.source for links in column_maps.values() for link in links}
        return cls(variants, reports, column_maps, addresses.union(addresses_of(reports.values())))


async def drop_uses(connection: Connection, variants: Collection[int], changes: Changes) -> None:
    for target, pipeline, variant in await connection.fetch(_SQL["drop"], variants) if variants else ():
        changes.variants[Unit(target, pipeline)].add(variant)


async def add_uses(connection: Connection, reported: Reported, known: Mapping[int, Placed], changes: Changes) -> None:
    """All of `reported.addresses` must be bound. `known` saves looking them up."""
    bound = await _bound(connection, reported.addresses, known)
    uses: list[tuple[int, int, int, bool, bytes | None]] = []
    feeds = 0
    for variant in reported.variants:
        assert variant.pipeline is not None
        reads, writes = run_lineage([reported.reports[each] for each in variant.reports], reported.column_maps, bound)
        uses += [(asset, variant.pipeline, variant.id, True, None) for asset in reads - writes.keys()]
        for asset, flow in writes.items():
            uses.append((asset, variant.pipeline, variant.id, asset in reads, encode(flow)))
            changes.variants[Unit(asset, variant.pipeline)].add(variant.id)
            feeds += len(flow.inputs)
        changes.note(variant.job, variant.first_seen)
        if feeds > _FEEDS_A_STATEMENT or variant is reported.variants[-1]:
            await insert(connection, "asset_use", uses)
            uses, feeds = [], 0


async def _bound(connection: Connection, addresses: set[int], known: Mapping[int, Placed]) -> dict[int, Bound]:
    placed = [known[address] for address in addresses if address in known]
    if unknown := [address for address in addresses if address not in known]:
        placed += [Placed(Address(*row[:7]), *row[7:]) for row in await connection.fetch(_SQL["placed"], unknown)]
    profiles = await load_contents(
        connection, {each.catalog_profile for each in placed if each.catalog_profile}, Profile
    )
    columns = {key: spellings(column.name for column in profile.columns or ()) for key, profile in profiles.items()}
    return {
        each.address.id: Bound(each.address, each.asset, each.waiting, columns.get(each.catalog_profile or 0, {}))
        for each in placed
    }
