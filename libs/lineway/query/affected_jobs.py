"""Finds the jobs that a change would affect, and who owns them."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence

import msgspec
from asyncpg import Record

from lineway.query.edges import View
from lineway.query.profiles import job_profiles
from lineway.query.replies import AffectedJob, Certainty
from lineway.query.walk import Effect, Step
from lineway.rules.lineage.evidence import Profile
from lineway.rules.naming.ids import job_id, storable
from lineway.rules.producers import spark
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)
_PROFILES_AT_ONCE = 500
# This holds the strongest effect on each column of each asset. The column None stands for all of an asset's columns.
Effects = dict[int, dict[str | None, Effect]]
_LoadProfiles = Callable[[Connection, Collection[int]], Awaitable[dict[int, Profile]]]


def is_certain(step: Step) -> bool:
    return any(reach.effect for reach in step.reached)


def certainty(certain: object) -> Certainty:
    return "affected" if certain else "may be affected"


async def load_owners(connection: Connection, load: _LoadProfiles, ids: Sequence[int]) -> dict[int, list[str]]:
    """Loads a few profiles at a time, because each holds a whole schema."""
    owners = {}
    for start in range(0, len(ids), _PROFILES_AT_ONCE):
        profiles = await load(connection, some := ids[start : start + _PROFILES_AT_ONCE])
        owners.update({each: profiles[each].owners or [] for each in some})
    return owners


async def affected_jobs(
    connection: Connection,
    view: View,
    steps: Sequence[Step],
    assets: list[int],
    effects: Effects,
    names: Mapping[int, str],
    doubted: Sequence[tuple[int, int]] = (),
) -> list[AffectedJob]:
    """Gives the jobs behind the steps' edges, and those that read one of `assets` without making an edge from it.

    `doubted` pairs further variants with the asset through which each may be affected.
    """
    edges = [step.edge for step in steps if not step.suspected]
    suspected = [*doubted, *((step.edge.variant, step.edge.source) for step in steps if step.suspected)]
    rows = await connection.fetch(
        _SQL["jobs"],
        [edge.source for edge in edges],
        [edge.target for edge in edges],
        [edge.pipeline_id for edge in edges],
        [is_certain(step) for step in steps if not step.suspected],
        assets,
        [bool(effects[asset].get(None)) for asset in assets],
        view.bounds[1],
        [_as_json(effects[asset]) for asset in assets],
        [variant for variant, _ in suspected],
        [asset for _, asset in suspected],
    )
    rows = [row for row in _without_sparks_own_reads(rows) if not _is_ephemeral_model(row)]
    # A job without owners has those of its pipeline's own job, such as an Airflow DAG.
    roots = {row["pipeline_id"]: job_id(row["pipeline_namespace"], row["pipeline_name"]) for row in rows}
    owners = await load_owners(connection, job_profiles, list({*roots.values(), *(row["job"] for row in rows)}))
    return [
        AffectedJob.of(
            row,
            certainty=certainty(row["certain"]),
            reads=sorted(names[asset] for asset in row["reads"]),
            owners=owners[row["job"]] or owners[roots[row["pipeline_id"]]],
        )
        for row in rows
    ]


def _is_ephemeral_model(job: Record) -> bool:
    """dbt's structured logs give such a model inputs alone. Its SQL is part of each job that uses it."""
    return bool(job["read_only"]) and job["job_type"] == "MODEL" and job["name"].startswith("model.")


def _as_json(effects: Mapping[str | None, Effect]) -> str:
    return msgspec.json.encode({storable(column or ""): bool(effect) for column, effect in effects.items()}).decode()


def _without_sparks_own_reads(jobs: Sequence[Record]) -> list[Record]:
    """Such a step is left out if it adds nothing to what its application's other steps say."""

    def application(job: Record) -> tuple[int, str]:
        return job["pipeline_id"], job["name"].partition(".")[0]

    written_from: dict[tuple[int, str], set[int]] = defaultdict(set)
    for job in jobs:
        if not job["read_only"]:
            written_from[application(job)].update(job["reads"])

    def redundant(job: Record) -> bool:
        if not job["read_only"] or not spark.is_own_read(job["name"]):
            return False
        about_one_column = spark.only_reads_schema(job["name"]) and not job["certain"]
        return about_one_column or written_from[application(job)].issuperset(job["reads"])

    return [job for job in jobs if not redundant(job)]
