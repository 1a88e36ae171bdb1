"""Reads a SQL file as the tool that runs it would, which takes out its own lines before the database sees any."""

import re
from pathlib import Path

from lineway.integrations.files.opening import read_text
from lineway.rules.sql.limits import MAX_TEXT

_NOTEBOOK = "-- Databricks notebook source"
_CELL_BREAK = re.compile(r"^-- COMMAND -+[ \t]*$", re.M)
# A cell in another language is saved as comments. Markdown does nothing, but code may change any table.
_CODE_CELL = re.compile(r"^-- MAGIC (%(?!md\b)\w+)", re.M)
_PSQL_COMMAND = re.compile(r"^[ \t]*+\\([a-z]++)(?: .*)?$", re.M)
_PSQL_SETTINGS = {"echo", "encoding", "pset", "qecho", "restrict", "set", "timing", "unrestrict", "unset", "warn", "x"}


def read_sql(path: Path) -> str:
    """What is not SQL and may still do something becomes a statement of its own, which is reported as not read."""
    text = read_text(path, MAX_TEXT)
    if text.startswith(_NOTEBOOK):
        return _CODE_CELL.sub(r"\1;--", _CELL_BREAK.sub(";", text))
    return _PSQL_COMMAND.sub(lambda line: "" if line[1] in _PSQL_SETTINGS else f"\\{line[1]};", text)
