"""Packs raw events into the archive's chunks, and unpacks them."""

from binascii import hexlify, unhexlify
from collections.abc import Iterable, Sequence
from functools import lru_cache

import zstandard

from lineway.rules.lineage.facts import NOTHING, Chunk
from lineway.rules.naming.ids import content_id
from lineway.rules.openlineage.events import Event, parse_event

# Events repeat whole facets at long distances, which the quickest search finds as well as the default one.
_LONG_WINDOW = zstandard.ZstdCompressionParameters.from_level(1, window_log=22, write_content_size=True)
_compress = zstandard.ZstdCompressor(compression_params=_LONG_WINDOW).compress
# This takes about five times as long as the quickest search, and saves a third of the space.
_THOROUGH = zstandard.ZstdCompressionParameters.from_level(
    7, window_log=22, write_content_size=True, write_checksum=True
)
_TOKEN_MARK = b"@"  # No JSON begins with it. The lines that 0.1.0 wrote have no token, and so no mark.
_BODY_START = len(_TOKEN_MARK) + 16


def pack(events: Sequence[Event], run_keys: Iterable[bytes]) -> Chunk:
    body = _compress(b"\n".join([line_of(event.body, event.token) for event in events]))
    times = [event.time for event in events]
    return Chunk(content_id(body), len(events), min(times), max(times), sorted(set(map(run_marker, run_keys))), body)


def compress_thoroughly(lines: bytes) -> bytes:
    """Compresses for the background tasks that rewrite chunks. Any thread may call it."""
    return zstandard.ZstdCompressor(compression_params=_THOROUGH).compress(lines)


def unpack(body: bytes) -> list[bytes]:
    """Returns the chunk's lines, which `parse_line` and `split_line` read."""
    return zstandard.decompress(body).split(b"\n")


def line_of(body: bytes, token: int) -> bytes:
    """Puts the number of the sender's token before an event. In valid JSON a line break can only be white space."""
    return _prefix(token) + body.replace(b"\n", b" ").replace(b"\r", b" ")


def split_line(line: bytes) -> tuple[bytes, int]:
    """Returns the plain OpenLineage event, and the number of the token that sent it."""
    if not line.startswith(_TOKEN_MARK):
        return line, NOTHING
    return line[_BODY_START:], int.from_bytes(unhexlify(line[len(_TOKEN_MARK) : _BODY_START]), signed=True)


def parse_line(line: bytes) -> Event:
    return parse_event(*split_line(line))


@lru_cache(maxsize=1024)
def _prefix(token: int) -> bytes:
    return _TOKEN_MARK + hexlify(token.to_bytes(8, signed=True))


def run_marker(run_key: bytes) -> int:
    """Returns the short form of a run's key, which each chunk lists so that the run's events can be found."""
    return int.from_bytes(run_key[:8], signed=True)
