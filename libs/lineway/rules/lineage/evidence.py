"""Defines the stored form of what events said. Each value is content: it is stored once, under the hash of its bytes.

Stored bytes must stay readable, so add fields at the end, with defaults.
"""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from lineway.rules.lineage.gaps import GapKind
from lineway.rules.naming.pipelines import PipelineCandidate
from lineway.rules.producers.operations import Operation
from lineway.rules.producers.recognition import Producer
from lineway.rules.sql.dialects import Dialect

T = TypeVar("T")
_EARLIEST = datetime.min.replace(tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_STAMP_BYTES = 8

encode = msgspec.msgpack.Encoder().encode
_decoder: Callable[[Any], msgspec.msgpack.Decoder[Any]] = cache(msgspec.msgpack.Decoder)


class Value(Struct, array_like=True, frozen=True, gc=False):
    pass


class ColumnLink(Value, frozen=True):
    """Says that one source column affects a table. A column map is the list of these for that table."""

    source: int  # This is an address.
    source_column: str
    target_column: str | None  # None means the whole table.
    direct: bool
    subtypes: tuple[str, ...]
    masking: bool


class Input(NamedTuple):
    address: int
    table: int  # This is the table that the dataset's own symlink names, or else `address`.


class Output(NamedTuple):
    address: int
    table: int
    lifecycle: str = ""
    previous: int | None = None  # A rename gives the address that the dataset had before.
    column_map: int | None = None
    temporary: bool = False
    # These columns have no source in the column map, and are no constants. None means that any column may be such.
    untraced: tuple[str, ...] | None = None


class Declaration(NamedTuple):
    """Holds one entry of the `lineage` facet, in which a producer lists the sources of a target outright."""

    target: int
    sources: list[int]
    column_map: int | None
    untraced: tuple[str, ...] | None = None  # See `Output.untraced`.


class Consumer(NamedTuple):
    """Says that a dashboard shows one of the report's inputs or outputs."""

    table: int
    dashboard: int


class JobSql(NamedTuple):
    text: int  # This is the content that holds the normalised SQL.
    dialect: Dialect
    schemas: tuple[tuple[int, int], ...] = ()  # Each item is an input's table with the profile that this event gave it.
    step: int = 0  # If dbt sent it as one of a node's statements, this is its place among them.
    confined: bool = False  # The sender may write only the datasets that the event lists.


class Report(Value, frozen=True):
    """Holds what one event says of its job and datasets. It has no run id or time, so later runs share it."""

    namespace: str
    job_name: str
    job_type: str
    engine: str
    spark: bool
    pipeline: PipelineCandidate | None  # A Spark application has none, and joins that of its actions.
    inputs: list[Input]
    outputs: list[Output]
    declarations: list[Declaration] | None
    producer: Producer = Producer.UNKNOWN  # 0.1.0 noted only `spark`.
    consumers: tuple[Consumer, ...] = ()
    operation: Operation = Operation.UNSTATED
    # Each item is an input's table with all the columns that the job uses of it. Few producers say so.
    columns_read: tuple[tuple[int, tuple[str, ...]], ...] = ()
    unnamed_sources: tuple[str, ...] = ()  # The job read datasets in these namespaces, and did not name them.
    # This is set if the producer failed to extract some lineage. It lists the names in the job's statements.
    extraction_error: tuple[str, ...] | None = None
    sql: JobSql | None = None
    # Stored SQL has no literals. If this SQL may hand one to a procedure, these are the names in its text.
    dynamic_names: tuple[str, ...] = ()
    # Each item is an input's table with the columns that a query returned from it. See `spark.columns_fetched`.
    columns_fetched: tuple[tuple[int, tuple[str, ...]], ...] = ()
    omission: GapKind | None = None  # The producer leaves this kind of read out of such a job's events.
    asserts: bool = False  # The event gives results of assertions on its inputs. Those are kept with its run.


class Column(Value, frozen=True):
    name: str  # A nested field is named `parent.child`.
    type: str | None = None
    description: str | None = None


class Label(Value, frozen=True):
    key: str
    value: str | None = None
    column: str | None = None


class Profile(Value, frozen=True):
    """Describes a dataset or job. None means that the event did not say; an empty value removes what was said."""

    columns: list[Column] | None = None
    description: str | None = None
    owners: list[str] | None = None
    tags: list[Label] | None = None
    dropped: bool | None = None
    mapped_columns: list[str] | None = None  # Without a typed schema, these are the columns in its column lineage.
    appended: bool | None = None  # The write only added rows, so the table may have more columns than it lists.
    location: str | None = None  # This is a dashboard's URL, or where a job's source code is.
    type: str | None = None  # Examples are `view`, `materialized view` and `notebook`.
    storage: str | None = None  # An example is `iceberg, parquet`.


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
    """Puts a time in front of a value, so that as bytes the newest is the greatest, and content breaks ties."""
    return ((time - _EARLIEST) // _MICROSECOND).to_bytes(_STAMP_BYTES) + encode(value)


def unstamp(stamped: bytes, shape: type[T]) -> T:
    return decode(stamped[_STAMP_BYTES:], shape)
