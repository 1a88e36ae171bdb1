"""Shrinks an event that is larger than the broker allows."""

import zlib
from collections.abc import Callable
from functools import partial

import msgspec
import zstandard
from msgspec import Raw

from lineway.base.errors import TooLargeError

# These facets are often most of a Spark event, and lineage does not use them.
_DROPPABLE = ("spark.logicalPlan", "spark_unknown", "debug")
_MARGIN = 0.95  # This leaves room for the record's framing, and for a producer that compresses less well.
_COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    "zstd": partial(zstandard.compress, level=3),
    "gzip": zlib.compress,
    "none": bytes,
}
_decode_object = msgspec.json.Decoder(dict[str, Raw]).decode


def shrink_to_fit(body: bytes, limit: int, compression: str) -> bytes:
    """Returns the event unchanged if it fits once compressed, and otherwise without its plan and debug facets."""
    if _fits(body, limit, compression):
        return body
    try:
        event = _decode_object(body)
        run = _decode_object(event.get("run", b"{}"))
        facets = {
            name: facet for name, facet in _decode_object(run.get("facets", b"{}")).items() if name not in _DROPPABLE
        }
    except (msgspec.ValidationError, RecursionError):
        pass  # The event has no run facets that could be dropped.
    else:
        body = msgspec.json.encode(event | {"run": run | {"facets": facets}}) if run else body
    if not _fits(body, limit, compression):
        raise TooLargeError(f"Compressed and without its plan and debug facets, the event is still over {limit} bytes")
    return body


def _fits(body: bytes, limit: int, compression: str) -> bool:
    return len(body) < limit * _MARGIN or len(_COMPRESSORS[compression](body)) < limit * _MARGIN
