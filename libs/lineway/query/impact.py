"""What a change to an asset or column would affect."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from typing import Literal

from asyncpg import Record

from lineway.query.column_path import ColumnPath
from lineway.query.edges import View
from lineway.query.lookup import Asset, load_assets
from lineway.query.namesakes import namesakes
from lineway.query.paging import Page
from lineway.query.profiles import asset_profiles, job_profiles
from lineway.query.replies import AffectedAsset, AffectedColumn, AffectedJob, Certainty, Impact, Masking
from lineway.query.walk import DOWN, Effect, Reach, Step, Walk
from lineway.rules.lineage.evidence import Profile
from lineway.rules.naming.ids import job_id
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)
_NAMESAKES_SOUGHT = 50
_PROFILES_AT_ONCE = 500
_READS_SCHEMA = "map_partitions_parallel_collection"
_SPARKS_OWN_STEPS = {_READS_SCHEMA, "deserialize_to_object", "adaptive_spark_plan"}
_EFFECTS: dict[Effect, Literal["direct", "masked", "indirect"]] = {
    Effect.DIRECT: "direct",
    Effect.MASKED: "masked",
    Effect.INDIRECT: "indirect",
}
# This holds the strongest effect on each column of each asset. The column None stands for all of an asset's columns.
_Effects = Mapping[int, Mapping[str | None, Effect]]
_LoadProfiles = Callable[[Connection, Collection[int]], Awaitable[dict[int, Profile]]]


async def impact(
    connection: Connection, view: View, asset: Asset, column: str | None, depth: int, page: Page
) -> Impact:
    start = Reach(asset.id, DOWN, column)
    walk = Walk(connection, view, page, ColumnPath(view, indirect=True, cautious=True, only_masking=True).follow)
    walked = await walk.go([start], {DOWN: depth})
    page = walk.page
    steps, cursor = page.cut(walked)

    effects: dict[int, dict[str | None, Effect]] = defaultdict(dict)
    arrivals: dict[int, Step] = {}
    for step in walked[: page.end]:
        if step.far not in arrivals or (_is_certain(step) and not _is_certain(arrivals[step.far])):
            arrivals[step.far] = step
        for reach in step.reached:
            known = effects[reach.asset]
            known[reach.column] = max(reach.effect, known.get(reach.column, reach.effect))

    ids = list(dict.fromkeys(step.far for step in steps if column is not None or step.far != asset.id))
    passed = (step.near for step in (*steps, *(arrivals[each] for each in ids)))
    assets = await load_assets(connection, {asset.id, *ids, *passed})
    names = {each.id: each.fqn for each in assets.values()}
    owners = await _owners(connection, asset_profiles, ids)
    affected = [_affected(assets[each], arrivals[each], names, effects[each], owners[each]) for each in ids]
    effects[asset.id][column] = Effect.DIRECT
    jobs = await _jobs(connection, view, steps, ids if page.start else [asset.id, *ids], effects, names)
    masking = {
        (names[step.near], each.source, names[step.far], each.target, step.edge.pipeline): None
        for step in steps
        for each in step.columns or ()
        if each.masking
    }
    nearest = [] if page.start else [asset, *(assets[each] for each in ids[:_NAMESAKES_SOUGHT])]
    alike = await _namesakes_in_use(connection, nearest, effects.keys())
    masked = [Masking(*each) for each in masking]
    return Impact(asset.fqn, column, affected, jobs, masked, alike, cursor is not None, cursor)


async def _owners(connection: Connection, load: _LoadProfiles, ids: Sequence[int]) -> dict[int, list[str]]:
    """Loads a few profiles at a time, because each holds a whole schema."""
    owners = {}
    for start in range(0, len(ids), _PROFILES_AT_ONCE):
        profiles = await load(connection, some := ids[start : start + _PROFILES_AT_ONCE])
        owners.update({each: profiles[each].owners or [] for each in some})
    return owners


async def _namesakes_in_use(connection: Connection, assets: Sequence[Asset], listed: Collection[int]) -> list[str]:
    """A job that reaches a table by another host name must not pass for one that does not use it."""
    alike = (await namesakes(connection, assets)).values()
    others = {other.id: other.fqn for each in alike for other in each if other.id not in listed}
    rows = await connection.fetch(_SQL["read"], others.keys()) if others else []
    return sorted(others[row["id"]] for row in rows)[:_NAMESAKES_SOUGHT]


def _is_certain(step: Step) -> bool:
    return any(reach.effect for reach in step.reached)


def _certainty(certain: object) -> Certainty:
    return "affected" if certain else "may be affected"


def _affected(
    asset: Asset, arrival: Step, names: Mapping[int, str], effects: Mapping[str | None, Effect], owners: list[str]
) -> AffectedAsset:
    return AffectedAsset(
        asset.fqn,
        asset.kind,
        arrival.depth,
        _certainty(any(effects.values())),
        names[arrival.near],
        arrival.edge.pipeline,
        [AffectedColumn(name, _EFFECTS[effect]) for name, effect in effects.items() if name is not None],
        _certainty(effects[None]) if None in effects else None,
        owners,
    )


async def _jobs(
    connection: Connection,
    view: View,
    steps: Sequence[Step],
    assets: list[int],
    effects: _Effects,
    names: Mapping[int, str],
) -> list[AffectedJob]:
    """Gives the jobs behind the steps' edges, and those that read one of `assets` without making an edge from it."""
    edges = [step.edge for step in steps]
    rows = await connection.fetch(
        _SQL["jobs"],
        [edge.source for edge in edges],
        [edge.target for edge in edges],
        [edge.pipeline_id for edge in edges],
        list(map(_is_certain, steps)),
        assets,
        # Which columns a job reads is known only from what it writes.
        [bool(effects[asset].get(None)) for asset in assets],
        view.bounds[1],
    )
    rows = _without_sparks_own_reads(rows)
    # A job without owners has those of its pipeline's own job, such as an Airflow DAG.
    roots = {row["pipeline_id"]: job_id(row["pipeline_namespace"], row["pipeline_name"]) for row in rows}
    owners = await _owners(connection, job_profiles, list({*roots.values(), *(row["job"] for row in rows)}))
    return [
        AffectedJob.of(
            row,
            certainty=_certainty(row["certain"]),
            reads=sorted(names[asset] for asset in row["reads"]),
            owners=owners[row["job"]] or owners[roots[row["pipeline_id"]]],
        )
        for row in rows
    ]


def _without_sparks_own_reads(jobs: Sequence[Record]) -> list[Record]:
    """Spark reports reading a folder's schema, and the scan behind a JDBC write, as steps that write nothing.

    Such a step is left out if it adds nothing to what its application's other steps say. Reading a schema depends on
    no one column.
    """

    def application(job: Record) -> tuple[int, str]:
        return job["pipeline_id"], job["name"].partition(".")[0]

    written_from: dict[tuple[int, str], set[int]] = defaultdict(set)
    for job in jobs:
        if not job["read_only"]:
            written_from[application(job)].update(job["reads"])

    def redundant(job: Record) -> bool:
        step = job["name"].partition(".")[2]
        if not job["read_only"] or step not in _SPARKS_OWN_STEPS:
            return False
        return (step == _READS_SCHEMA and not job["certain"]) or written_from[application(job)].issuperset(job["reads"])

    return [job for job in jobs if not redundant(job)]
