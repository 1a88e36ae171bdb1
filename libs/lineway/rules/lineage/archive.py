"""Packs raw events into the archive's chunks, and unpacks them."""

from collections.abc import Iterable, Sequence

import zstandard

from lineway.rules.lineage.facts import Chunk
from lineway.rules.naming.ids import content_id
from lineway.rules.openlineage.events import Event

# Events repeat whole facets at long distances, which the quickest search finds as well as the default one.
_LONG_WINDOW = zstandard.ZstdCompressionParameters.from_level(1, window_log=22, write_content_size=True)
_compress = zstandard.ZstdCompressor(compression_params=_LONG_WINDOW).compress


def pack(events: Sequence[Event], run_keys: Iterable[bytes]) -> Chunk:
    # In valid JSON a line break can only be white space.
    body = _compress(b"\n".join([event.body.replace(b"\n", b" ").replace(b"\r", b" ") for event in events]))
    times = [event.time for event in events]
    return Chunk(content_id(body), len(events), min(times), max(times), sorted(set(map(run_marker, run_keys))), body)


def unpack(body: bytes) -> list[bytes]:
    return zstandard.decompress(body).split(b"\n")


def run_marker(run_key: bytes) -> int:
    """Returns the short form of a run's key, which each chunk lists so that the run's events can be found."""
    return int.from_bytes(run_key[:8], signed=True)
