"""Derives the edges of the units that a piece has changed, as far as they fit into the piece."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime
from itertools import islice

from asyncpg import Record

from lineway.base.times import EARLIEST
from lineway.binder.changes import Changes
from lineway.binder.edges import Derived, store_edges
from lineway.binder.job_edges import load_job_edges
from lineway.binder.pieces import Piece
from lineway.rules.lineage.derivation import Derivation
from lineway.rules.lineage.job_edges import LookBackError
from lineway.store.corrections import Corrections
from lineway.store.database import load_queries
from lineway.store.history import Unit, find_replacements, load_sightings, read_writes
from lineway.store.rows import arrays
from lineway.store.work import Kind

_SQL = load_queries(__file__)
# A weight is about the number of edges that would cost as much to derive and store: 10,000 take a fifth of a second.
_PIECE_WEIGHT = 25_000
_HEAVY_PIPELINE = 5000
_UNITS_A_PIECE = 4000


async def derive_units(piece: Piece, changes: Changes) -> None:
    if not changes.since:
        return
    connection = piece.connection
    await changes.lock(connection, (unit.pipeline for unit in changes.since))
    corrections = await Corrections.load(connection)

    async def still_corrected_so() -> bool:
        return await Corrections.load(connection) == corrections

    piece.rely_on(still_corrected_so)
    locked = (item for item in changes.since.items() if item[0].pipeline in changes.locked)
    pending, room = dict(islice(locked, _UNITS_A_PIECE)), _PIECE_WEIGHT
    _postpone(piece, {unit: since for unit, since in changes.since.items() if unit not in pending})
    while pending:
        rows = await connection.fetch(_SQL["weigh"], *arrays(pending), pending.values(), EARLIEST)
        admitted = _admit(piece, {Unit(row["target"], row["pipeline"]): row for row in rows}, room)
        room -= sum(row["weight"] for row in admitted.values())
        pending = await _derive(piece, admitted, corrections) if admitted else {}


def _admit(piece: Piece, rows: dict[Unit, Record], room: int) -> dict[Unit, Record]:
    """A heavy pipeline gets a row of bulk work to itself, of which each piece does at least one unit."""
    weights: Counter[int] = Counter()
    for unit, row in rows.items():
        weights[unit.pipeline] += row["weight"]
    has_piece_to_itself = piece.bulk and len(weights) == 1
    admitted: dict[Unit, Record] = {}
    heavy, overflow = {}, {}
    for unit, row in sorted(rows.items(), key=lambda item: (weights[item[0].pipeline], item[0].pipeline)):
        if weights[unit.pipeline] > _HEAVY_PIPELINE and not has_piece_to_itself:
            heavy[unit] = row["since"]
        elif (room := room - row["weight"]) < 0 and admitted:
            overflow[unit] = row["since"]
        else:
            admitted[unit] = row
    _postpone(piece, heavy, bulk=True)
    _postpone(piece, overflow)
    return admitted


def _postpone(piece: Piece, units: dict[Unit, datetime], bulk: bool | None = None) -> None:
    by_pipeline: dict[int, dict[int, datetime]] = defaultdict(dict)
    for unit, since in units.items():
        by_pipeline[unit.pipeline][unit.target] = since
    for pipeline, targets in by_pipeline.items():
        piece.later(Kind.UNIT, targets, bulk, pipeline)


async def _derive(piece: Piece, rows: dict[Unit, Record], corrections: Corrections) -> dict[Unit, datetime]:
    """Returns the units that must be derived from an earlier time, with that time."""
    connection = piece.connection
    since = {unit: row["since"] for unit, row in rows.items()}
    sightings = await load_sightings(connection, since, corrections, piece.compute)
    revised = [row for unit, row in rows.items() if since[unit] > EARLIEST]
    newest_before = dict(await read_writes(connection, revised, corrections, piece.compute))
    # A revision needs the newest write, both as it was and as it is.
    again = {
        unit: EARLIEST
        for unit in rows
        if since[unit] > EARLIEST and (unit not in newest_before or sightings[unit].newest is None)
    }
    derivations = await piece.compute(
        lambda: {
            unit: Derivation(unit.target, sightings[unit], since[unit], newest_before.get(unit))
            for unit in rows
            if unit not in again
        }
    )
    stored = await load_job_edges(connection, derivations)

    def revise(units: Iterable[Unit]) -> None:
        for unit in units:
            try:
                derivations[unit].revise(stored.get(unit, {}))
            except LookBackError as error:
                again[unit] = error.since
                del derivations[unit]

    await piece.compute(lambda: revise(list(derivations)))
    await find_replacements(connection, derivations.values(), piece.compute)
    derived = [Derived(unit, each, rows[unit]["has_rows"]) for unit, each in derivations.items()]
    await store_edges(piece, derived, corrections)
    return again
