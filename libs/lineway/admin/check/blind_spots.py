"""Names what a check could not read, place or compare."""

from collections.abc import Sequence

from lineway.query.replies import BlindSpot
from lineway.rules.sql.results import Problem

CUT_SHORT = BlindSpot(
    "cut short", "The list was cut at its limit, so more is affected.", "Check fewer files at a time."
)
TOO_MANY_SCRIPTS = BlindSpot(
    "cut short",
    "The tables that gain columns have too many jobs for the SQL of all to be traced.",
    "Check fewer files at a time, or look for `*` in the jobs that the tables' impact lists.",
)
HIDDEN_SCRIPT = BlindSpot(
    "hidden",
    "A job that uses a table with new columns also uses assets that are hidden from you, so its SQL was not traced.",
    "Check with a token that may see every asset.",
)


def unread_consumer(job: str, pipeline: str, reason: str) -> BlindSpot:
    text = f"This job uses a table that gains columns, and its SQL could not be traced. {reason}"
    return BlindSpot("unread consumer", text, "See whether it takes columns by position.", job=job, pipeline=pipeline)


def unread(path: str, problem: Problem) -> BlindSpot:
    text = f"{path}, statement {problem.statement}: {problem.reason} {problem.excerpt}".rstrip()
    return BlindSpot("unread change", text, "Rewrite the statement, or ask for the impact of what it changes.")


def without_sql(path: str) -> BlindSpot:
    return BlindSpot(
        "unread change",
        f"{path} has no SQL to read: it was deleted or disabled, or is in another language.",
        "If a table goes with it, check `DROP TABLE` of that table. Else ask for the table's impact.",
    )


def unplaced(name: str, candidates: Sequence[str]) -> BlindSpot:
    if candidates:
        fix = "Qualify the name, or give its service, database or schema as `within`."
        return BlindSpot("unplaced", f"{name} could be any of these tables.", fix, candidates)
    fix = "Check the name and `within`. Give a lone query's table, or dbt's manifest."
    return BlindSpot("unplaced", f"No known table is named {name}, so its consumers are not known either.", fix)


def maybe_moved(name: str, candidates: Sequence[str]) -> BlindSpot:
    return BlindSpot(
        "unplaced",
        f"No known table is named {name}. It may be one of these under another name.",
        "Compile with the names that production uses. If the table moves, check `DROP TABLE` of the old one.",
        candidates,
    )


def new_or_hidden(name: str) -> BlindSpot:
    text = f"{name} is new, unless restrictions hide it from you."
    return BlindSpot("hidden", text, "Check with a token that may see every asset.")


def not_compared(table: str) -> BlindSpot:
    return BlindSpot(
        "not compared",
        "No single query is known to have last made this table, or it is hidden from you, so any column may change.",
        "Have the table's job send its SQL, or crawl the database for its views.",
        [table],
    )


def in_session(table: str) -> BlindSpot:
    text = "This table's query may use a temporary table or variable, whose changes are not followed."
    return BlindSpot("not compared", text, "Write it as one query, with CTEs.", [table])


def columns_unknown(table: str) -> BlindSpot:
    return BlindSpot(
        "not compared",
        "Not all of this table's columns can be listed, and those that cannot may change.",
        "Name the columns in the SQL, or crawl the database for the schemas of its sources.",
        [table],
    )


def unknown_column(table: str, column: str) -> BlindSpot:
    text = f"Lineway knows no column {column} of this table, so it may not know what reads it."
    return BlindSpot("unknown column", text, "Check the name, or crawl the database.", [table])


def still_used(table: str, column: str | None, consumer: str) -> BlindSpot:
    text = f"The change removes {f'the column {column} of ' if column else ''}the first table, which the second uses."
    return BlindSpot("still used", text, "Mend the second table's SQL.", [table, consumer])
