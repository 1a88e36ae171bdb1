"""What the analysis of a script is given, and what it finds. All of it can be stored with msgspec."""

from collections.abc import Callable, Iterable
from importlib.metadata import version
from typing import Literal

from msgspec import Struct

# Raise the first number with any change that can give another result for the same script and schemas.
ANALYSER_VERSION = f"4+sqlglot-{version('sqlglot')}"

Mode = Literal["replace", "append", "update", "rename", "drop"]
Kind = Literal["table", "view", "materialized view"]


class Name(Struct, frozen=True, order=True, cache_hash=True, array_like=True, gc=False):
    """A table by the parts of its name, or else files by their location (a path, a URL or a Snowflake `@stage/path`).

    Parts are as written, without quotes, and after what `USE` put before them. They are in lower case where the engine
    folds them so. A table that is spelled in several cases has its first spelling throughout a script.
    """

    parts: tuple[str, ...] = ()
    location: str = ""

    def __str__(self) -> str:
        return self.location or ".".join(self.parts)


class Schema(Struct, frozen=True):
    """A table's columns, in order. A struct's field is listed by its path (`device.os`), besides the struct itself."""

    columns: tuple[str, ...]
    complete: bool


Schemas = Callable[[Name], Schema | None]


class ColumnEdge(Struct, frozen=True, array_like=True, gc=False):
    """One way in which a source column affects a written table."""

    source: Name
    source_column: str
    target_column: str | None  # None stands for the whole table.
    direct: bool
    subtype: str | None  # OpenLineage's. None marks a column that is named but not used.
    masking: bool
    expression: str  # The last step that is more than a copy, with `?` for literals. A plain copy has none.


class Candidate(Struct, frozen=True, array_like=True, gc=False):
    """A source column that may affect an output. With no `column`, any column of the table may."""

    source: Name
    column: str | None


class Untraced(Struct, frozen=True, omit_defaults=True):
    """An output whose edges may not be all. With no `column`, it is the table's rows or any of its columns."""

    column: str | None
    reason: str
    candidates: tuple[Candidate, ...] = ()
    unbounded: bool = False  # Data that the script does not name may affect it too.


def candidates_of(untraced: Iterable[Untraced]) -> list[Candidate]:
    """Lists the candidates of all these outputs. A tuple that several of them share is gone through once."""
    distinct = {id(each.candidates): each.candidates for each in untraced}
    return [candidate for candidates in distinct.values() for candidate in candidates]


class Write(Struct, frozen=True, omit_defaults=True):
    """All that a script does to one table that outlasts it.

    `replace` leaves none of the earlier rows, `append` only adds rows, and `update` changes or deletes some. `rename`
    gives this name to the table `renamed_from`, with an edge for each known column.

    A source is a table as it was before the script, unless the script also writes it and then reads it.
    A column in `columns` that is not in `untraced` is fully traced, even with no edge (`count(*)`). The table that an
    UPDATE, DELETE or MERGE changes is not among its own `sources`, though `edges` may start from its columns.
    """

    table: Name
    mode: Mode
    kind: Kind = "table"
    sources: tuple[Name, ...] = ()
    columns: tuple[str | None, ...] = ()  # Those written or declared, in order. None is one with no known name.
    complete: bool = False  # The script makes the table, and `columns` is its whole schema.
    edges: tuple[ColumnEdge, ...] = ()
    constants: tuple[str, ...] = ()  # These take nothing from any table: literals, parameters, the time.
    untraced: tuple[Untraced, ...] = ()
    renamed_from: Name | None = None
    location: str = ""  # Where the script says that the table's files are.


class Read(Struct, frozen=True, omit_defaults=True):
    """What the statements that write no lasting table read of one table."""

    table: Name
    columns: tuple[str, ...] = ()
    possible: tuple[str, ...] = ()  # These are of this table or of another.
    complete: bool = True  # False when other columns may be read too, as by a star over a partial schema.


class Problem(Struct, frozen=True):
    """A statement that could not be read, so that anything it names may be read or written."""

    statement: int  # Its place in the script, from 1.
    reason: str
    excerpt: str


class Analysis(Struct, frozen=True, omit_defaults=True):
    writes: tuple[Write, ...] = ()
    reads: tuple[Read, ...] = ()
    problems: tuple[Problem, ...] = ()
    temporary: tuple[Name, ...] = ()  # Temporary tables, and others that the script makes and then renames or drops.
    functions: tuple[str, ...] = ()  # The script calls these functions of its users.


class TablesNamed(Struct, frozen=True, omit_defaults=True):
    """The real tables and locations of a script."""

    reads: tuple[Name, ...] = ()
    writes: tuple[Name, ...] = ()
    renames: tuple[tuple[Name, Name], ...] = ()  # Each is the old name and the new one.
    drops: tuple[Name, ...] = ()
    maybe_temporary: tuple[Name, ...] = ()  # Spark's one-part names, which are tables only if they are known as such.
    problems: tuple[Problem, ...] = ()
    schemas_wanted: tuple[Name, ...] = ()  # The analysis asks for no other schema, save that of its target.
    makes: tuple[Name, ...] = ()  # The script gives these tables their columns, by creating or renaming them.
    alters: tuple[Name, ...] = ()  # The script changes the columns or constraints of these tables.
    ctes: tuple[Name, ...] = ()
