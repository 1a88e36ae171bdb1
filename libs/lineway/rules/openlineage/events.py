"""Parses the envelope of an OpenLineage event. Facets stay undecoded here, so no facet can cost an event its place."""

import codecs
import json
from collections.abc import Callable
from datetime import datetime
from typing import Annotated, NamedTuple, TypeVar, get_args

import msgspec
from msgspec import Meta, Raw, Struct

from lineway.base.errors import LinewayError
from lineway.base.times import parse_time
from lineway.rules.naming.settings import EventType

MAX_EVENT_BYTES = 32 << 20
MAX_NAME_LENGTH = 16_384
NO_FACETS = Raw(b"null")
NO_NAME = "\0"
_EVENT_TYPES = get_args(EventType)

T = TypeVar("T")
Name = Annotated[str, Meta(max_length=MAX_NAME_LENGTH)]
RequiredName = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_LENGTH)]


class InvalidEventError(LinewayError):
    """The event can never be processed; the message names the field."""


class TooDeepError(InvalidEventError):
    def __init__(self) -> None:
        super().__init__("The JSON is nested too deeply")


class Dataset(Struct, rename="camel", gc=False):
    namespace: Name
    name: Name
    facets: Raw = NO_FACETS
    input_facets: Raw = NO_FACETS
    output_facets: Raw = NO_FACETS


class InputDataset(Dataset):
    """Flink names no input where a pattern selects its topics, and the rest of that event is still worth having."""

    name: Name = NO_NAME


class Job(Struct, gc=False):
    namespace: Name
    name: RequiredName
    facets: Raw = NO_FACETS


class Run(Struct, rename="camel", gc=False):
    run_id: RequiredName | int
    facets: Raw = NO_FACETS


class Envelope(Struct, rename="camel", gc=False):
    """A RunEvent has a run and a job, a JobEvent only a job, a DatasetEvent only a dataset."""

    event_time: str
    event_type: str | None = None
    producer: Raw = NO_FACETS
    run: Run | None = None
    job: Job | None = None
    dataset: Dataset | None = None
    inputs: list[InputDataset | None] | None = None
    outputs: list[Dataset | None] | None = None


class Event(NamedTuple):
    body: bytes  # This is valid JSON in UTF-8.
    envelope: Envelope
    time: datetime
    type: str
    token: int  # This is the number of the token that sent it, or 0 if it did not come through a gateway.


_decode_envelope = msgspec.json.Decoder(Envelope).decode


def parse_event(body: bytes, token: int = 0) -> Event:
    body, envelope = decode_json(body, _decode_envelope)
    if envelope.job is None and (envelope.dataset is None or envelope.run is not None):
        raise InvalidEventError("Object missing required field `job`")
    event_type = envelope.event_type.strip().upper() if envelope.run and envelope.event_type else "OTHER"
    if event_type not in _EVENT_TYPES:
        raise InvalidEventError(f"Expected one of {', '.join(_EVENT_TYPES)} - at `$.eventType`")
    return Event(body, envelope, _parse_time(envelope.event_time), event_type, token)


def decode_json(body: bytes, decode: Callable[[bytes], T]) -> tuple[bytes, T]:
    """Return the decoded value with the bytes that gave it, which differ from `body` if it needed mending."""
    body = body.removeprefix(codecs.BOM_UTF8)
    try:
        try:
            if not body.isascii():
                body.decode()  # msgspec does not check the text that it skips.
            return body, decode(body)
        except msgspec.ValidationError:
            raise
        except ValueError:
            body = _mend(body)
            return body, decode(body)
    except msgspec.ValidationError as error:
        raise InvalidEventError(str(error)) from None
    except ValueError as error:
        raise InvalidEventError(f"The body is not JSON: {error}") from None
    except RecursionError:
        raise TooDeepError from None


def _mend(body: bytes) -> bytes:
    """Python clients write NaN, and Java ones cut strings inside a surrogate pair. Neither should lose an event."""
    value = json.loads(body.decode(errors="replace"), parse_constant=lambda _: None, parse_float=_finite, strict=False)
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def _finite(number: str) -> float | None:
    return value if abs(value := float(number)) != float("inf") else None


def _parse_time(text: str) -> datetime:
    try:
        time = parse_time(text)
    except ValueError as error:
        raise InvalidEventError(f"{error} - at `$.eventTime`") from None
    if not 1000 <= time.year <= 9000:
        raise InvalidEventError("Expected a year from 1000 to 9000 - at `$.eventTime`")
    return time
