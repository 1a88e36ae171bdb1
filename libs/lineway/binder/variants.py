"""Keeps a row for each variant (the runs that reported the same), and what it reads and writes."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from lineway.lineage.columns import spellings
from lineway.lineage.evidence import ColumnLink, Profile, Report, encode
from lineway.lineage.flows import Bound, addresses_of, column_maps_of, run_lineage
from lineway.naming.addresses import Address
from lineway.naming.ids import fqn_key, job_id
from lineway.naming.pipelines import pipeline_label
from lineway.store.contents import load_contents
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)
_FEEDS_A_STATEMENT = 20_000  # bounds memory, and the time for which the transaction looks idle


class Unit(NamedTuple):
    """The edges that are derived together: one pipeline's, into one asset."""

    target: int
    pipeline: int


class Variant(NamedTuple):
    id: int
    job: int
    pipeline: int | None
    first_seen: datetime
    last_seen: datetime
    namespace: str
    job_name: str
    job_type: str
    engine: str
    reports: list[int]


@dataclass
class Refreshed:
    jobs: set[int] = field(default_factory=set)
    new: list[Variant] = field(default_factory=list)
    retimed: set[int] = field(default_factory=set)
    gone: set[int] = field(default_factory=set)
    reports: dict[int, Report] = field(default_factory=dict)  # those of `new`


async def refresh_variants(connection: Connection, ids: Collection[int]) -> Refreshed:
    refreshed = Refreshed()
    fresh, left_pipelines = [], set()
    for variant, job, pipeline, first_seen, last_seen, reports, retimed in await connection.fetch(_SQL["refresh"], ids):
        if job is not None:
            refreshed.jobs.add(job)
            if first_seen is None:
                refreshed.gone.add(variant)
                left_pipelines.add(pipeline)
            elif retimed:
                refreshed.retimed.add(variant)
        elif reports:
            fresh.append((variant, first_seen, last_seen, reports))

    refreshed.reports = await load_contents(connection, {report for *_, ids in fresh for report in ids}, Report)
    pipelines = {}
    for variant, first_seen, last_seen, report_ids in fresh:
        reports = [refreshed.reports[report] for report in report_ids]
        # The same choices as the run's row has made, by taking the greatest.
        job, namespace, name = max(
            (job_id(each.namespace, each.job_name), each.namespace, each.job_name) for each in reports
        )
        claim = max(
            (each.pipeline for each in reports if each.pipeline), key=lambda claim: claim.strength, default=None
        )
        if claim:
            label = pipeline_label(claim.namespace, claim.name)
            pipelines[claim.id] = (claim.id, fqn_key(label), claim.namespace, claim.name, label)
        job_type, engine = max(each.job_type for each in reports), max(each.engine for each in reports)
        pipeline = claim.id if claim else None
        refreshed.new.append(
            Variant(variant, job, pipeline, first_seen, last_seen, namespace, name, job_type, engine, report_ids)
        )
        refreshed.jobs.add(job)
    if refreshed.new:
        await connection.execute(_SQL["add"], refreshed.new, list(pipelines.values()))
    if refreshed.gone:
        await connection.execute("DELETE FROM variant WHERE id = ANY ($1)", refreshed.gone)
        await connection.execute(_SQL["drop_empty_pipelines"], left_pipelines)
    return refreshed


@dataclass
class Reported:
    """Some variants with all that they reported."""

    variants: list[Variant]
    reports: dict[int, Report]
    column_maps: dict[int, list[ColumnLink]]

    @classmethod
    async def load(cls, connection: Connection, variants: Iterable[Variant], known: dict[int, Report]) -> "Reported":
        variants = [variant for variant in variants if variant.pipeline is not None]
        ids = {report for variant in variants for report in variant.reports}
        reports = {report: known[report] for report in ids & known.keys()}
        reports |= await load_contents(connection, ids - known.keys(), Report)
        return cls(
            variants, reports, await load_contents(connection, column_maps_of(reports.values()), list[ColumnLink])
        )

    def addresses(self) -> set[int]:
        return {
            *addresses_of(self.reports.values()),
            *(link.source for links in self.column_maps.values() for link in links),
        }


async def stored_variants(connection: Connection, ids: Collection[int]) -> list[Variant]:
    return [Variant(*row) for row in await connection.fetch(_SQL["variants"], ids)]


async def drop_uses(connection: Connection, variants: Collection[int]) -> set[Unit]:
    """Return the units that they wrote."""
    return {Unit(*row) for row in await connection.fetch(_SQL["drop_uses"], variants)} if variants else set()


async def add_uses(connection: Connection, reported: Reported) -> set[Unit]:
    """Return the units that they write. All of `reported.addresses()` must be bound."""
    rows = await connection.fetch(_SQL["bound"], reported.addresses())
    profiles = await load_contents(connection, {row["catalog_profile"] for row in rows} - {None}, Profile)
    columns = {key: spellings(column.name for column in profile.columns or ()) for key, profile in profiles.items()}
    bound = {row[0]: Bound(Address(*row[:7]), row[7], row[8], columns.get(row[9], {})) for row in rows}
    units: set[Unit] = set()
    uses, feeds = [], 0
    for variant in reported.variants:
        assert variant.pipeline is not None
        reads, writes = run_lineage([reported.reports[each] for each in variant.reports], reported.column_maps, bound)
        for asset in reads | writes.keys():
            flow = encode(writes[asset]) if asset in writes else None
            uses.append((asset, variant.pipeline, variant.id, asset in reads, flow))
        units.update(Unit(asset, variant.pipeline) for asset in writes)
        feeds += sum(len(flow.feeds) for flow in writes.values())
        if feeds > _FEEDS_A_STATEMENT or variant is reported.variants[-1]:
            await connection.execute("INSERT INTO asset_use SELECT * FROM unnest($1::asset_use[])", uses)
            uses, feeds = [], 0
    return units
