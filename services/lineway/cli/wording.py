"""Puts times, runs and column edges into words, for the commands that read the graph."""

import shlex
from collections.abc import Iterator, Mapping

import click

from lineway.rules.documents.edges import column_edges as column_edges
from lineway.rules.documents.text import Json as Json
from lineway.rules.documents.text import format_time as format_time

AS_JSON = click.option("--json", "as_json", is_flag=True, help="Print the server's reply.")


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


def schema_difference(change: Json) -> list[str]:
    return [
        *(f"- {name}" for name in change["removed"]),
        *(f"+ {name}" for name in change["added"]),
        *(f"{name} no longer seen" for name in change["noLongerSeen"]),
        *(f"{each['name']}: {each['before']} → {each['after']}" for each in change["retyped"]),
    ]
