"""Defines gaps: signs that a run did more than its edges show. Impact turns those that matter into blind spots."""

from enum import StrEnum
from typing import NamedTuple


class GapKind(StrEnum):
    """The table `gap` stores these values."""

    NO_SOURCE = "no source"  # The run wrote `asset` from nothing that it named.
    EXTRACTION_ERROR = "extraction error"  # Its producer failed to extract some of its lineage.
    UNNAMED_SOURCE = "unnamed source"  # It read something in the namespace `detail`.
    WILDCARD = "wildcard"  # Its SQL reads every table whose name fits the pattern `detail`.
    REMOTE_SQL = "remote sql"  # Its SQL has another server run a query, which may read any of `names`.
    LOOKUP_JOIN = "lookup join"  # It is a Flink SQL job, whose events leave out any table that it looks rows up in.
    FUNCTION = "function"  # Its SQL calls the users' functions in `detail`, which may read any table of the database.
    DROPPED_READ = "dropped read"  # It reads a database in a Spark session whose listener drops some reads.
    WAITING_SQL = "waiting sql"  # Its SQL has not been read yet.
    UNREAD_SQL = "unread sql"  # Some of its SQL could not be followed, for the reason in `detail`.


class Gap(NamedTuple):
    """Unless its kind has a rule of its own, a gap matters where its job is reached or `names` has a reached table."""

    kind: GapKind
    asset: int | None = None
    detail: str = ""
    names: tuple[str, ...] = ()  # These are what `names_in_text.names_in` finds in the text that was not understood.
