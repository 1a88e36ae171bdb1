"""Finds the runs that `pipelineRules` puts in another pipeline than their variant is in.

A piece moves a limited number of runs. If deriving then finds that a variant still has some, it queues it here again.
"""

from collections.abc import Collection, Sequence

import msgspec
from asyncpg import Record

from lineway.binder.pieces import Piece
from lineway.binder.placed_names import PlacedNames, add_pipelines, claim_of, placed_names
from lineway.binder.placing import RUNS_A_PIECE
from lineway.rules.lineage.evidence import Report
from lineway.rules.naming.pipeline_rules import PipelineRules
from lineway.store.contents import load_contents
from lineway.store.database import load_queries
from lineway.store.placements import placement_in, save_placements
from lineway.store.work import Kind, lock_pipelines

ALL_VARIANTS = 0  # In the queue, this id stands for every variant.
_VARIANTS_A_ROW = 500
_SQL = load_queries(__file__)


class AppliedRules:
    """Gives deriving the pipeline rules that naming has taken up."""

    def __init__(self) -> None:
        self._rules, self._version = PipelineRules({}), 0

    async def load(self, piece: Piece, version: int) -> PipelineRules:
        """`version` is that of the settings. The piece does not commit if others have been taken up meanwhile."""
        connection = piece.connection
        if version != self._version:
            (state,) = await connection.fetch(_SQL["applied"])
            self._rules = PipelineRules(msgspec.json.decode(state["rules"], type=dict[str, str]))
            self._version = state["version"]

        async def still_applied() -> bool:
            return bool(await connection.fetchval("SELECT settings_version = $1 FROM binder_state", version))

        piece.rely_on(still_applied)
        return self._rules


async def runs_to_move(piece: Piece, rules: PipelineRules, variants: Collection[int]) -> list[bytes]:
    """Returns the keys of some runs of those variants that do not follow the rules."""
    connection = piece.connection
    if ALL_VARIANTS in variants:
        await connection.execute(_SQL["queue_all"], piece.accepted_at, _VARIANTS_A_ROW)
    wanted = set(variants) - {ALL_VARIANTS}
    rows = await connection.fetch(_SQL["variants"], wanted)
    wrong = {row["id"] for row in rows if rules.name_for(row["namespace"], row["name"]) != row["ruled_name"]}
    changing = [row for row in rows if row["id"] in wrong or row["moving"]]
    destinations = {
        row["id"]: placement_in(row["namespace"], row["name"], rules).pipeline for row in changing if row["id"] in wrong
    }
    locked = await lock_pipelines(connection, [*(row["pipeline"] for row in changing), *destinations.values()])
    free = [row for row in changing if {row["pipeline"], destinations.get(row["id"], row["pipeline"])} <= locked]
    piece.later(Kind.RULED, {row["id"] for row in changing} - {row["id"] for row in free})

    leaving = {row["id"] for row in free} & wrong
    if free:
        await connection.execute(_SQL["mark"], [row["id"] for row in free], leaving)
        await _move_kept(piece, rules, [row for row in free if row["id"] in leaving and row["kept"]])
    # Deriving has held back the variants that have no row.
    leaving |= wanted - {row["id"] for row in rows}
    piece.later(Kind.VARIANT, leaving)
    keys: list[bytes] = await connection.fetchval(_SQL["runs"], leaving, RUNS_A_PIECE) if leaving else []
    return keys


async def _move_kept(piece: Piece, rules: PipelineRules, rows: Sequence[Record]) -> None:
    """Hands what each variant keeps of its expired runs to the variant that those runs would move to."""
    connection = piece.connection
    reports = await load_contents(connection, {report for row in rows for report in row["reports"]}, Report)
    moves: list[tuple[int, int, PlacedNames]] = []
    for row in rows:
        own = [reports[each] for each in row["reports"]]
        claim, placement = claim_of(own), placement_in(row["namespace"], row["name"], rules)
        needed = claim is None or placement.ruled_name or placement.pipeline != claim.id
        moved_to = row["id"] ^ (row["placement"] or 0) ^ (placement.id if needed else 0)
        moves.append((row["id"], moved_to, placed_names(own, placement if needed else None)))
    if not moves:
        return
    await save_placements(connection, {names.placement for _, _, names in moves if names.placement})
    await add_pipelines(connection, (names for _, _, names in moves))
    await connection.executemany(
        _SQL["move_kept"],
        [
            (old, new, names.job, names.job_name, names.pipeline, names.placement and names.placement.id, names.unruled)
            for old, new, names in moves
        ],
    )
    piece.later(Kind.VARIANT, {new for _, new, _ in moves})
