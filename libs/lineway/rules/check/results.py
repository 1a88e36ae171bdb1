"""What the analyser's process is asked about changed SQL, and what it answers."""

from typing import Literal

from msgspec import Struct

from lineway.rules.sql.results import Name, Problem, Schema

MAX_FILES, MAX_CHARACTERS, MAX_OPERATIONS = 2000, 10_000_000, 20_000  # These are of one check.

ChangeKind = Literal["added", "dropped", "renamed", "retyped", "recomputed", "moved", "rows", "unknown"]
Conflict = Literal["position", "name", "values"]  # A new column can break a script in these ways.
REMOVALS: frozenset[ChangeKind] = frozenset({"dropped", "renamed"})


class Change(Struct, frozen=True):
    kind: ChangeKind
    column: str | None = None  # None stands for the whole table.
    to: str | None = None  # This is the new name or type.
    inserted: bool = False  # The column is added somewhere before the end of the row.


class Alter(Struct, frozen=True, tag=True):
    """A statement changes the columns or rows of a table, or drops it."""

    table: Name
    change: Change


class Move(Struct, frozen=True, tag=True):
    """A statement gives tables new names, all at once."""

    pairs: tuple[tuple[Name, Name], ...]


class Define(Struct, frozen=True, tag=True):
    """A statement makes a table or view, from a query or else with declared columns."""

    table: Name
    query: str | None = None  # This is the whole statement.
    reads: tuple[Name, ...] = ()
    columns: tuple[tuple[str, str | None], ...] | None = None  # Each is a name and a type. None if not all are known.
    replaces: bool = False
    named_by_file: bool = False
    in_session: bool = False  # The query may depend on a temporary table or variable of the file.


Operation = Alter | Move | Define


class Outlining(Struct, frozen=True, tag=True):
    """Asks for the `Outline` of a file. A lone query makes `table`, or else a table that is named like the file."""

    path: str
    table: str | None = None


class Outline(Struct, frozen=True):
    operations: tuple[Operation, ...] = ()
    problems: tuple[Problem, ...] = ()


class Source(Struct, frozen=True):
    """A table that a changed query reads."""

    name: Name
    read_before: bool  # The query that it replaces read the same asset.
    before: Schema | None
    after: Schema | None  # This is its schema once the rest of the change is applied.
    renames: tuple[tuple[str, str], ...] = ()  # The change renames these columns. Each pair has the old name first.


class Comparing(Struct, frozen=True, tag=True):
    """Asks for the `Difference` that the first text makes. The others last made the table, and come newest first."""

    table: str  # This is the last part of its name.
    schema: Schema
    sources: tuple[Source, ...]
    wrapped: bool = False  # The other texts hold the query only as a subquery, as dbt's for a snapshot do.


class Difference(Struct, frozen=True):
    changes: tuple[Change, ...] = (Change("unknown"),)
    schema: Schema | None = None
    # The new query may use these columns, where None stands for any. The field is None if the query was not read.
    uses: tuple[tuple[Name, str | None], ...] | None = None
    compared: bool = False  # One of the earlier texts held the query that made the table.
    problems: tuple[Problem, ...] = ()


class WiderTable(Struct, frozen=True):
    name: Name
    schema: Schema  # This is its schema with the new columns.
    added: tuple[str, ...] = ()


class Widening(Struct, frozen=True, tag=True):
    """Asks how a script fares once its tables have new columns. The answer is `Widened`."""

    tables: tuple[WiderTable, ...]
    target: Name | None  # See `Script.analyse`.
    is_new: bool  # The script is part of the change, and so may be written for the new columns.


class Widened(Struct, frozen=True):
    conflict: Conflict | None = None
    # The script makes these tables, which gain columns too. Each comes with its new schema and its new columns.
    gains: tuple[tuple[Name, Schema, tuple[str, ...]], ...] = ()
    problems: tuple[Problem, ...] = ()
