"""Places runs in the pipelines that their ancestors and `pipelineRules` give them.

A run stays in the pipeline that its own events name unless it gets a placement. That is part of its variant's id, so a
run that is placed moves to another variant, and deriving does the rest.

The writer queues a run only if it disagrees with its parent or its children, or is placed already. Placing a run marks
its ancestors as disagreeing, so that their later events are queued too.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from lineway.binder.pieces import OutdatedError, Piece
from lineway.binder.placed_names import claim_of
from lineway.rules.lineage.evidence import Report
from lineway.rules.lineage.facts import DISAGREEING
from lineway.rules.naming.ancestry import Link, follow_parents
from lineway.rules.naming.ids import name_id
from lineway.rules.naming.pipeline_rules import PipelineRules
from lineway.rules.naming.pipelines import PipelineCandidate
from lineway.store.contents import load_contents
from lineway.store.database import Connection, load_queries
from lineway.store.placements import Placement, placement_in, save_placements
from lineway.store.rows import arrays, reader
from lineway.store.work import Kind

RUNS_A_PIECE = 1000
_MAX_ANCESTORS = 50_000  # A chain is cut where one piece has loaded this many runs.
_SQL = load_queries(__file__)


class _Run(NamedTuple):
    key: bytes
    parent: bytes | None
    reports: list[int]
    first_time: datetime | None
    claimed: int | None  # This is the pipeline that the writer gave it.
    variant: int | None
    placement: int | None
    children_pipeline: int | None
    passed_down: int | None


_read_run = reader(_Run)


async def keys_of_runs(connection: Connection, numbers: Collection[int]) -> list[bytes]:
    keys: list[bytes] = await connection.fetchval(_SQL["keys"], numbers) if numbers else []
    return keys


async def place_runs(
    piece: Piece, rules: PipelineRules, keys: Collection[bytes], descendants: Collection[bytes]
) -> None:
    """Places all these runs and their ancestors, and queues what is below those of `keys` that have changed.

    A piece may call this only once: runs are locked in one statement, in the writers' order, so none can deadlock.
    """
    connection = piece.connection
    runs = await _lock_with_ancestors(connection, {*keys, *descendants})
    reports = await load_contents(connection, {report for run in runs for report in run.reports}, Report)
    found = follow_parents({run.key: Link(run.parent, claim_of(map(reports.__getitem__, run.reports))) for run in runs})
    placements = await _placements(connection, rules, runs, found)

    parents, descend = {run.parent for run in runs}, _with_ancestors(keys, runs)
    updates, changed_ancestors = [], []
    variants: dict[int, datetime] = {}
    for run in runs:
        placement = placements.get(run.key)
        new = run._replace(placement=placement.id if placement else None)
        if run.key in parents:
            new = new._replace(children_pipeline=DISAGREEING)
        inherited = name_id(found[run.key], run.parent)  # A new parent can close or open a cycle.
        if new.children_pipeline is not None and inherited != run.passed_down:
            # Descendants are queued a whole tree at a time. What they passed down is only forgotten, so that a turn
            # of their own still finds them changed.
            new = new._replace(passed_down=inherited if run.key in descend else None)
            changed_ancestors += [run.key] if run.key in descend else []
        if new.placement != run.placement and run.variant is not None and run.first_time:
            moved_to = run.variant ^ (run.placement or 0) ^ (new.placement or 0)
            new = new._replace(variant=moved_to)
            for variant in (run.variant, moved_to):
                variants[variant] = min(run.first_time, variants.get(variant, run.first_time))
        if new != run:
            pipeline = placement.pipeline if placement else run.claimed
            updates.append((run.key, new.placement, pipeline, new.variant, new.children_pipeline, new.passed_down))
    if updates:
        await save_placements(connection, set(placements.values()))
        await connection.execute(_SQL["update"], *arrays(updates))
    if changed_ancestors:
        await connection.execute(
            _SQL["queue_descendants"], piece.accepted_at, changed_ancestors, [run.key for run in runs], RUNS_A_PIECE
        )
    piece.later(Kind.VARIANT, variants)


def _with_ancestors(keys: Collection[bytes], runs: Sequence[_Run]) -> set[bytes]:
    parents, found = {run.key: run.parent for run in runs}, set[bytes]()
    for start in keys:
        key: bytes | None = start
        while key is not None and key not in found:
            found.add(key)
            key = parents.get(key)
    return found


async def _lock_with_ancestors(connection: Connection, keys: Collection[bytes]) -> list[_Run]:
    rows = await connection.fetch(_SQL["lock"], keys, _MAX_ANCESTORS)
    if any(row["parent"] != row["parent_followed"] for row in rows):
        raise OutdatedError
    return list(map(_read_run, rows))


async def _placements(
    connection: Connection, rules: PipelineRules, runs: Sequence[_Run], found: Mapping[bytes, PipelineCandidate | None]
) -> dict[bytes, Placement]:
    """Returns the placement of each run that needs one."""
    names = {pipeline.id: (pipeline.namespace, pipeline.name) for pipeline in found.values() if pipeline}
    # A run that names no pipeline joins that of a child. If a rule matches it, that child has a placement.
    unruled = {run.key: pipeline.id if (pipeline := found[run.key]) else run.claimed for run in runs}
    if rules and (unknown := set(unruled.values()) - names.keys()):
        names |= {
            row["unruled"]: (row["namespace"], row["name"]) for row in await connection.fetch(_SQL["names"], unknown)
        }
    by_pipeline: dict[int | None, Placement] = {key: placement_in(*name, rules) for key, name in names.items()}
    return {
        run.key: placement
        for run in runs
        if (placement := by_pipeline.get(unruled[run.key]))
        if placement.ruled_name or placement.pipeline != run.claimed
    }
