"""Making a large event fit the broker."""

import msgspec
import zstandard
from msgspec import Raw

from lineway.base.errors import TooLargeError

# Often most of a Spark event, and of no use to lineage.
SHED_FACETS = ("spark.logicalPlan", "spark_unknown", "debug")
_MARGIN = 0.95  # for the record's framing, and for the producer's own compression
_decode_object = msgspec.json.Decoder(dict[str, Raw]).decode


def fit(body: bytes, limit: int) -> bytes:
    """The event as it is if it fits once compressed; else without its plan and debug facets."""
    if _fits(body, limit):
        return body
    try:
        event = _decode_object(body)
        run = _decode_object(event.get("run", b"{}"))
        facets = {
            name: facet for name, facet in _decode_object(run.get("facets", b"{}")).items() if name not in SHED_FACETS
        }
    except (msgspec.ValidationError, RecursionError):
        pass  # no run facets that can be shed
    else:
        body = msgspec.json.encode(event | {"run": run | {"facets": facets}}) if run else body
    if not _fits(body, limit):
        raise TooLargeError(f"Compressed and without its plan and debug facets, the event is still over {limit} bytes")
    return body


def _fits(body: bytes, limit: int) -> bool:
    return len(body) < limit * _MARGIN or len(zstandard.compress(body, 3)) < limit * _MARGIN
