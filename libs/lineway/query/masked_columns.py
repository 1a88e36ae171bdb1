"""Decodes an edge's column lineage for a restricted caller, so that a column can be followed through hidden assets.

SQL cannot rewrite MessagePack. So the mask of an edge with a hidden end puts a seal in front of its column lineage,
which makes the usual decoder fail, and this one gives the hidden end's columns names that say nothing.
"""

import secrets
import struct
from collections.abc import Callable
from functools import lru_cache
from hashlib import blake2b

from msgspec.structs import replace

from lineway.query.hidden import caller_is_restricted
from lineway.rules.lineage.columns import ColumnEdge, decode_columns

SEAL = b"\xc1"  # MessagePack never uses this byte.
_HIDDEN_ENDS = struct.Struct(">xqq")  # The ids of the source and target follow the seal, with 0 for a visible one.
_KEY = secrets.token_bytes(16)


def column_decoder() -> Callable[[bytes], list[ColumnEdge]]:
    """Gives the decoder for the present caller."""
    return _decode_masked if caller_is_restricted.get() else decode_columns


def _decode_masked(body: bytes) -> list[ColumnEdge]:
    """Leaves out all expressions, because one between two visible tables may name the column of a third."""
    if not body.startswith(SEAL):
        return [replace(each, expression="") if each.expression else each for each in decode_columns(body)]
    source, target = _HIDDEN_ENDS.unpack_from(body)
    return [
        replace(
            each,
            source=_stand_in(source, each.source) if source else each.source,
            target=_stand_in(target, each.target) if target and each.target else each.target,
            expression="",
        )
        for each in decode_columns(body[_HIDDEN_ENDS.size :])
    ]


@lru_cache(maxsize=1 << 14)
def _stand_in(asset: int, column: str) -> str:
    """A struct's fields all stand as one column, and so do names that differ in case. That can only widen an impact."""
    name = f"{asset} {column.partition('.')[0].lower()}"
    return f"(hidden column {blake2b(name.encode(), key=_KEY, digest_size=4).hexdigest()})"
