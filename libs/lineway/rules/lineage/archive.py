"""Raw events, packed into chunks."""

from collections.abc import Iterable, Sequence

import zstandard

from lineway.rules.lineage.facts import Chunk
from lineway.rules.naming.ids import content_id
from lineway.rules.openlineage.events import Event

# Events repeat whole facets at long distances, which the quickest search finds as well as the default one.
_QUICK_AND_FAR_SIGHTED = zstandard.ZstdCompressionParameters.from_level(1, window_log=22, write_content_size=True)
_compress = zstandard.ZstdCompressor(compression_params=_QUICK_AND_FAR_SIGHTED).compress


def pack(events: Sequence[Event], run_keys: Iterable[bytes]) -> Chunk:
    # In valid JSON a line break can only be white space.
    body = _compress(b"\n".join([event.body.replace(b"\n", b" ").replace(b"\r", b" ") for event in events]))
    times = [event.time for event in events]
    return Chunk(content_id(body), len(events), min(times), max(times), sorted(set(map(run_marker, run_keys))), body)


def unpack(body: bytes) -> list[bytes]:
    return zstandard.decompress(body).split(b"\n")


def run_marker(run_key: bytes) -> int:
    """Finds the chunks that may hold a run's events."""
    return int.from_bytes(run_key[:8], signed=True)
