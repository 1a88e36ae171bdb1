"""Tells what a job does to its outputs, which few producers state. The first words of its SQL are enough for that."""

import re
from enum import StrEnum


class Operation(StrEnum):
    """Reports store these values, so none may change."""

    UNSTATED = ""
    DEFINE = "define"  # It makes, alters or drops tables, and moves no data.
    APPEND = "append"  # It adds rows, and keeps those that are there.
    CHANGE = "change"  # It updates or deletes some rows, and keeps the others.


_FIRST_WORD = re.compile(r"(?>\s++|--[^\n]*+|/\*.*?\*/)*+(\w*)", re.DOTALL)
_DEFINING = frozenset({"create", "drop", "alter", "truncate", "comment"})
_MOVING = re.compile(
    r"\b(select|from|insert|merge|update|copy|load|call|do|exec|execute|as|clone|rename|swap|exchange|refresh)\b",
    re.IGNORECASE,
)
CHANGING = frozenset({"merge", "update", "delete"})


def first_word(sql: str) -> str:
    """Passes over comments, and gives the word in lower case."""
    match = _FIRST_WORD.match(sql)
    return match[1].lower() if match else ""


def only_defines(sql: str) -> bool:
    """Airflow lists the tables of `DROP TABLE` and `CREATE TABLE IF NOT EXISTS` as outputs, like any that it fills.

    A word that could move data counts even in a comment or a name, since a wrong yes would hide a blind spot.
    """
    return first_word(sql) in _DEFINING and not _MOVING.search(sql)
