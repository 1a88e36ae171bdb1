"""Raw events, packed into chunks."""

from collections.abc import Iterable, Sequence

import zstandard

from lineway.lineage.facts import Chunk
from lineway.naming.ids import content_id
from lineway.openlineage.events import Event

_compress = zstandard.ZstdCompressor(level=3).compress


def pack(events: Sequence[Event], run_keys: Iterable[bytes]) -> Chunk:
    # In valid JSON a line break can only be white space.
    body = _compress(b"\n".join(event.body.replace(b"\n", b" ").replace(b"\r", b" ") for event in events))
    times = [event.time for event in events]
    return Chunk(content_id(body), len(events), min(times), max(times), sorted(set(map(run_marker, run_keys))), body)


def unpack(body: bytes) -> list[bytes]:
    return zstandard.decompress(body).split(b"\n")


def run_marker(run_key: bytes) -> int:
    """Finds the chunks that may hold a run's events."""
    return int.from_bytes(run_key[:8], signed=True)
