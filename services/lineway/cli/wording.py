"""Puts times, runs and column edges into words, for the commands that read the graph."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

import click
from msgspec import to_builtins

from lineway.client.replies import ColumnLineage, RunDetail, RunSummary, SchemaChange, SchemaVersion, Tag
from lineway.rules.documents import edges, text
from lineway.rules.documents.text import Json as Json

AS_JSON = click.option("--json", "as_json", is_flag=True, help="Print the server's reply.")


def format_time(time: datetime | str) -> str:
    return text.format_time(str(time))


def column_edges(columns: Sequence[ColumnLineage] | None, mark_past: bool = False) -> list[str]:
    return edges.column_edges(to_builtins(columns or ()), mark_past)


def outcome(run: RunSummary | RunDetail) -> str:
    return "a step failed" if run.child_failed and run.state != "FAIL" else run.state or "not reported"


def first_line(message: str | None) -> str:
    return next(iter((message or "").strip().splitlines()), "")


def run_command(run: RunSummary) -> str:
    return shlex.join(["lineway", "run", run.namespace, run.run_id])


def tag_list(tags: list[Tag]) -> str:
    return ", ".join(": ".join(filter(None, [tag.key, tag.value])) for tag in tags if not tag.column)


def labelled_lines(values: Mapping[str, object]) -> Iterator[str]:
    """Yield a line for each label, except those whose value is empty."""
    return (f"  {label + ':':<13}{value}" for label, value in values.items() if value)


def schema_difference(change: SchemaChange | SchemaVersion) -> list[str]:
    return [
        *(f"- {name}" for name in change.removed),
        *(f"+ {name}" for name in change.added),
        *(f"{name} no longer seen" for name in change.no_longer_seen),
        *(f"{each.name}: {each.before} → {each.after}" for each in change.retyped),
    ]
