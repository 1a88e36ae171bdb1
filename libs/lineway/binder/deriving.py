"""Works off the deriving in a piece: from changed runs to variants, from variants to flows, and from flows to edges."""

from lineway.binder.changes import Changes
from lineway.binder.pieces import Piece
from lineway.binder.ruling import AppliedRules
from lineway.binder.sql.queue import follow_variants
from lineway.binder.units import derive_units
from lineway.binder.variants import refresh_variants
from lineway.store.database import load_queries
from lineway.store.history import Unit
from lineway.store.work import Kind

_SQL = load_queries(__file__)
_VARIANTS_A_ROW = 500


async def derive(piece: Piece, rules: AppliedRules) -> None:
    for kind, query in ((Kind.ASSET, "queue_flows"), (Kind.CORRECTED, "queue_units")):
        if ids := piece.dated_ids(kind):
            await piece.connection.execute(_SQL[query], piece.accepted_at, ids.keys(), _VARIANTS_A_ROW, piece.bulk)
    changes = Changes()
    for row in piece.rows:
        if row.kind == Kind.UNIT and row.pipeline is not None:
            for target, since in row.dated_ids().items():
                changes.note(Unit(target, row.pipeline), since)
    await refresh_variants(piece, changes, rules)
    await derive_units(piece, changes)
    await follow_variants(piece)
