"""Finds the statements of a script that a ROLLBACK undoes."""

import re
from collections.abc import Sequence

from lineway.rules.sql.dialects import Dialect

# In the scripts of other dialects, a ROLLBACK is usually in a branch that runs only after an error.
_WITHOUT_BRANCHES = {"postgres", "redshift", "duckdb", "mysql", "trino"}
_CONTROL = re.compile(
    r"(?P<begin>begin|start transaction)\b.*"
    r"|(?P<commit>commit|end)\b.*"
    r"|(?P<rollback>rollback|abort)(?: work| transaction)?(?: to(?: savepoint)? (?P<to>\S+)| and .*)?"
    r"|savepoint (?P<savepoint>\S+)"
)


def rolled_back(statements: Sequence[str], dialect: Dialect) -> set[int]:
    """Gives the indexes of those normalised statements. Outside an explicit transaction, each counts as committed."""
    undone: set[int] = set()
    marks: dict[str | None, int] = {}  # The open transaction began at `marks[None]`. The other keys are savepoints.
    for index, statement in enumerate(statements if dialect in _WITHOUT_BRANCHES else ()):
        if not (control := _CONTROL.fullmatch(statement[:200].lower())):
            continue
        if control["begin"]:
            marks.setdefault(None, index)
        elif control["savepoint"]:
            marks[control["savepoint"]] = index
        else:
            if control["rollback"] and control["to"] in marks:
                undone.update(range(marks[control["to"]], index))
            if not control["to"]:
                marks = {None: index} if statement.lower().endswith("and chain") else {}
            elif control["to"] in marks:
                marks[control["to"]] = index
    return undone
