"""What events said, as it is stored. Each value here is content: encoded once and named by the hash of its bytes.

Stored bytes must stay readable: add fields at the end, with defaults.
"""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from lineway.rules.naming.pipelines import PipelineCandidate

T = TypeVar("T")
_EARLIEST = datetime.min.replace(tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_STAMP_BYTES = 8

encode = msgspec.msgpack.Encoder().encode
_decoder: Callable[[Any], msgspec.msgpack.Decoder[Any]] = cache(msgspec.msgpack.Decoder)


class Value(Struct, array_like=True, frozen=True, gc=False):
    pass


class ColumnLink(Value, frozen=True):
    """An item of a column map, which is a list of these."""

    source: int  # address
    source_column: str
    target_column: str | None  # None: the whole table
    direct: bool
    subtypes: tuple[str, ...]
    masking: bool


class Input(NamedTuple):
    address: int
    table: int  # what its own symlink says it is; else `address`


class Output(NamedTuple):
    address: int
    table: int
    lifecycle: str = ""
    previous: int | None = None  # its address before a rename
    column_map: int | None = None


class Declaration(NamedTuple):
    """An entry of the `lineage` facet."""

    target: int
    sources: list[int]
    column_map: int | None


class Report(Value, frozen=True):
    """What one event says of its job, without run id or time, so that later runs repeat it."""

    namespace: str
    job_name: str
    job_type: str
    engine: str
    spark: bool
    pipeline: PipelineCandidate | None  # None: a Spark application, which joins its children's
    inputs: list[Input]
    outputs: list[Output]
    declarations: list[Declaration] | None


class Column(Value, frozen=True):
    name: str  # a nested field is `parent.child`
    type: str | None = None
    description: str | None = None


class Label(Value, frozen=True):
    key: str
    value: str | None = None
    column: str | None = None


class Profile(Value, frozen=True):
    """What one event says of a dataset or job. None is unsaid; an empty value removes what was said before."""

    columns: list[Column] | None = None
    description: str | None = None
    owners: list[str] | None = None
    tags: list[Label] | None = None
    dropped: bool | None = None
    mapped_columns: list[str] | None = None  # with no schema, the columns that its column lineage has


class Assertion(Value, frozen=True):
    name: str
    success: bool | None
    column: str | None


class Measure(Value, frozen=True):
    address: int
    rows: int | None
    bytes: int | None
    assertions: list[Assertion]


class Failure(Value, frozen=True):
    message: str
    stack_trace: str | None


def decode(body: bytes, shape: type[T]) -> T:
    value: T = _decoder(shape).decode(body)
    return value


def stamp(time: datetime, value: object) -> bytes:
    """Stamped values compare as bytes: the newest is the greatest, and content breaks ties."""
    return ((time - _EARLIEST) // _MICROSECOND).to_bytes(_STAMP_BYTES) + encode(value)


def unstamp(stamped: bytes, shape: type[T]) -> T:
    return decode(stamped[_STAMP_BYTES:], shape)


def newest_profile(profiles: list[Profile]) -> Profile:
    """Field by field, the last value said in `profiles`, which run from oldest to newest."""
    said = {
        name: value
        for profile in profiles
        for name, value in msgspec.structs.asdict(profile).items()
        if value is not None
    }
    return Profile(**said)
