"""The formats of the messages on the topics.

Events are JSON, as OpenLineage's own transport sends them; the header marks those that a gateway has scrubbed.
Facts and dead letters are MessagePack in a zstd frame, which spares the broker unpacking them to check them.
"""

from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple, TypeVar

import msgspec
import zstandard
from aiokafka import ConsumerRecord

from lineway.base.errors import LinewayError
from lineway.rules.lineage.evidence import decode, encode
from lineway.rules.lineage.facts import EVIDENCE_VERSION, Chunk, Facts

T = TypeVar("T")
_FORMAT_HEADER = "lineway-format"
_SCRUBBED = (_FORMAT_HEADER, b"1")
HEADERS = [(_FORMAT_HEADER, b"%d" % EVIDENCE_VERSION)]  # These go on messages of facts and on dead letters.
_TOKEN_HEADER = "lineway-token"
_ACCEPTED_HEADER = "lineway-accepted"
_compress = zstandard.ZstdCompressor(level=1).compress
_decompress = zstandard.ZstdDecompressor().decompress


class Resolved(NamedTuple):
    accepted_at: datetime  # This is when the broker took the oldest of the events behind these facts.
    facts: Facts


class _OutdatedFacts(msgspec.Struct, array_like=True):
    """Only the raw events are read, and every version has them in this place."""

    addresses: msgspec.Raw
    contents: msgspec.Raw
    queries: msgspec.Raw
    observations: msgspec.Raw
    runs: msgspec.Raw
    chunks: list[Chunk]


class OutdatedResolved(NamedTuple):
    """A resolver of an older version made these facts, so the writer resolves their events again."""

    accepted_at: datetime
    facts: _OutdatedFacts


class NewerFormatError(LinewayError):
    """A later release wrote the message. The message is sound, so the worker stops and makes no dead letter."""


def is_scrubbed(record: ConsumerRecord) -> bool:
    return _SCRUBBED in record.headers


@lru_cache(maxsize=1024)
def event_headers(token: int) -> list[tuple[str, bytes]]:
    """Returns the headers of a scrubbed event that this token sent."""
    return [_SCRUBBED, (_TOKEN_HEADER, token.to_bytes(8, signed=True))]


def token_of(record: ConsumerRecord) -> int:
    """Returns the number of the token that sent an event, or 0 if no gateway has named one."""
    return int.from_bytes((dict(record.headers).get(_TOKEN_HEADER) or b"")[:8], signed=True)


def write_message(message: object) -> bytes:
    return _compress(encode(message))


def _format_of(record: ConsumerRecord) -> int:
    version = dict(record.headers).get(_FORMAT_HEADER) or b""
    return int(version[:9]) if version.isdigit() else EVIDENCE_VERSION


def is_outdated(record: ConsumerRecord) -> bool:
    return _format_of(record) < EVIDENCE_VERSION


def read_message(record: ConsumerRecord, shape: type[T]) -> T:
    if (version := _format_of(record)) > EVIDENCE_VERSION:
        raise NewerFormatError(f"{origin(record)} has the format {version}: upgrade writers before resolvers")
    try:
        return decode(_decompress(record.value or b""), shape)
    except zstandard.ZstdError as error:
        raise msgspec.DecodeError(str(error)) from None


def origin(record: ConsumerRecord) -> str:
    return f"{record.topic}[{record.partition}]@{record.offset}"


def appended_at(record: ConsumerRecord) -> datetime:
    return _time(record.timestamp)


def accepted_header(time: datetime) -> tuple[str, bytes]:
    """The header lets `waiting_since` date a message of facts without decoding it."""
    return _ACCEPTED_HEADER, b"%d" % (time.timestamp() * 1000)


def waiting_since(record: ConsumerRecord) -> datetime:
    """Returns when the broker took the oldest event behind a message on any of the topics."""
    accepted = dict(record.headers).get(_ACCEPTED_HEADER) or b""
    return min(appended_at(record), _time(int(accepted[:16]))) if accepted.isdigit() else appended_at(record)


def _time(milliseconds: int) -> datetime:
    return datetime.fromtimestamp(min(max(milliseconds, 0) / 1000, 4e9), UTC)
