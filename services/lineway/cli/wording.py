"""Puts times, runs and column edges into words, for the commands that read the graph."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

import click

Json = dict[str, Any]
AS_JSON = click.option("--json", "as_json", is_flag=True, help="Print the server's reply.")


def format_time(time: str) -> str:
    """Shorten a time to a form that options such as --since accept."""
    return f"{datetime.fromisoformat(time):%Y-%m-%dT%H:%M:%SZ}"


def outcome(run: Json) -> str:
    return "a step failed" if run["childFailed"] and run["state"] != "FAIL" else run["state"] or "not reported"


def first_line(text: str | None) -> str:
    return next(iter((text or "").strip().splitlines()), "")


def run_command(run: Json) -> str:
    return shlex.join(["lineway", "run", run["namespace"], run["runId"]])


def tag_list(tags: list[Json]) -> str:
    return ", ".join(": ".join(filter(None, [tag["key"], tag["value"]])) for tag in tags if not tag["column"])


def labelled_lines(values: Mapping[str, object]) -> Iterator[str]:
    """Yield a line for each label, except those whose value is empty."""
    return (f"  {label + ':':<13}{value}" for label, value in values.items() if value)


def column_edges(columns: Iterable[Json], mark_past: bool = False) -> list[str]:
    def remarks(column: Json) -> str:
        how = [each.lower() for each in column["subtypes"] if each != "IDENTITY"] + ["masked"] * column["masking"]
        how += ["past"] * (mark_past and not column.get("current", True))
        how += ["broken: the source column is gone"] * column["broken"]
        return f" ({', '.join(how)})" if how else ""

    return [f"{each['source']} → {each['target'] or '*'}{remarks(each)}" for each in columns]


def schema_difference(change: Json) -> list[str]:
    return [
        *(f"- {name}" for name in change["removed"]),
        *(f"+ {name}" for name in change["added"]),
        *(f"{name} no longer seen" for name in change["noLongerSeen"]),
        *(f"{each['name']}: {each['before']} → {each['after']}" for each in change["retyped"]),
    ]
