"""Works off a piece of the SQL lane: it reads variants' SQL, and finds those whose schemas have changed."""

from lineway.binder.pieces import Piece
from lineway.binder.sql.reading import read_variants
from lineway.binder.sql.schema_changes import follow_schema_changes
from lineway.store.work import Kind


async def read_sql(piece: Piece) -> None:
    """The changes come last, because other binders wait for the lock that they take."""
    if variants := piece.dated_ids(Kind.SQL):
        await read_variants(piece, variants.keys())
    if addresses := piece.dated_ids(Kind.SCHEMA):
        await follow_schema_changes(piece, addresses.keys())
