"""`lineway changes`: lists the columns and edges that have changed since some time."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

import click
from msgspec import Struct, to_builtins

from lineway.cli import documents
from lineway.cli.documents import section
from lineway.cli.names import complete_asset, suggest_names
from lineway.cli.short_names import Names, print_with_short_names
from lineway.cli.terminal import print_json, tell
from lineway.cli.wording import AS_JSON, column_edges, format_time, outcome, run_command, schema_difference
from lineway.client import Lineway
from lineway.client.replies import DatedEdgeChange, FailedRun, PipelineSummary, SchemaChange, StoppedEdge
from lineway.rules.documents.changes import changes_document

_AGO = re.compile(r"(\d{1,5})([mhd])")
_UNITS = {"m": "minutes", "h": "hours", "d": "days"}
_SIGNS = {"added": "+", "removed": "-", "changed": "~"}


class Found(Struct, rename="camel"):
    """This is what `--json` prints."""

    schemas: list[SchemaChange]
    edges: list[DatedEdgeChange]
    stopped: list[StoppedEdge]
    failed: list[PipelineSummary]
    failed_runs: list[FailedRun]
    same_tables: dict[str, list[str]]


@click.command()
@click.argument("name", required=False, shell_complete=suggest_names)
@click.option("--since", default="1d", metavar="TIME", help="An ISO 8601 time, or how long ago: 30m, 12h, 7d.")
@click.option("--until", metavar="TIME", help="The end of the period, in the same form. Default: now.")
@click.option("-u", "--upstream", default=3, type=click.IntRange(0, 10_000), help="With NAME: how far upstream.")
@click.option("-d", "--downstream", default=3, type=click.IntRange(0, 10_000), help="With NAME: how far downstream.")
@click.option("--limit", default=200, type=click.IntRange(1, 1000), help="The most rows in each list.")
@click.option("--format", "form", type=click.Choice(["text", "csv", "markdown"]), default="text")
@AS_JSON
def changes(name: str | None, since: str, until: str | None, form: str, as_json: bool, **options: Any) -> None:
    """List the columns and edges that came or went, and the runs that failed, everywhere or around the asset NAME.

    \b
    lineway changes --since 7d
    lineway changes marts.revenue --upstream 10 --downstream 0
    """
    client = Lineway()
    period = _time(since), _time(until) if until else None
    options["asset"] = None if name is None else complete_asset(client, name)
    schemas, edges = client.schema_changes(*period, **options), client.edge_history(*period, **options)
    stopped, runs = client.stopped_edges(*period, **options), client.failed_runs(*period, **options)
    failed = client.pipelines(state="FAIL", limit=options["limit"]) if name is None and until is None else None
    pipelines = failed.pipelines if failed else []
    found = Found(schemas.changes, edges.changes, stopped.changes, pipelines, runs.changes, stopped.same_tables)
    if as_json:
        print_json(found)
    elif form != "text":
        documents.write(changes_document(form, to_builtins(found) | {"failed": to_builtins(runs.changes)}))
    else:
        nothing = ["No column or edge changed in this period."]
        print_with_short_names(client, lambda names: list(_lines(found, names))[1:] or nothing)
    if schemas.next or edges.next or stopped.next or runs.next or (failed and failed.next):
        tell("A list was cut short: raise --limit, shorten the period, or give a NAME.")


def _time(text: str) -> str:
    ago = _AGO.fullmatch(text.strip().lower())
    return (datetime.now(UTC) - timedelta(**{_UNITS[ago[2]]: int(ago[1])})).isoformat() if ago else text


def _lines(found: Found, names: Names) -> Iterator[str]:
    """An edge is listed under the service of its target."""
    yield from section(
        "Has a database moved? If so, give both addresses one service with `lineway settings map`",
        (f"{service} has the same tables as {', '.join(others)}" for service, others in found.same_tables.items()),
    )
    schemas = sorted(found.schemas, key=lambda each: each.at)
    yield from section("Columns", names.by_service((each.fqn, _schema_change(each, names)) for each in schemas))
    edges = sorted(found.edges, key=lambda each: (each.at, each.change, each.target, each.source))
    lines = ((change.target, line) for change in edges for line in _edge_change(change, names))
    yield from section("Edges", names.by_service(lines))
    lines = ((each.target, f"{_ends(each, names)}  last seen {format_time(each.last_seen)}") for each in found.stopped)
    yield from section("Edges that their pipeline's latest complete run did not report", names.by_service(lines))
    yield from section("Runs that failed", map(_failed_run, reversed(found.failed_runs)))
    failed = ((names.pipeline(each.fqn), each.last_run) for each in found.failed if each.last_run)
    yield from section(
        "Pipelines whose last run failed", (f"{name}  {outcome(run)}  ({run_command(run)})" for name, run in failed)
    )


def _failed_run(failure: FailedRun) -> str:
    step, mended = failure.failed_step, "it has succeeded since" * failure.succeeded_since
    what = [failure.run.job, outcome(failure.run), f"in {step.job}" if step else "", mended]
    return "  ".join(filter(None, [format_time(failure.at), *what, f"({run_command(step or failure.run)})"]))


def _schema_change(change: SchemaChange, names: Names) -> str:
    what = "dropped" if change.dropped else ", ".join(schema_difference(change))
    return f"{format_time(change.at)}  {names.asset(change.fqn)}  {what}"


def _ends(edge: DatedEdgeChange | StoppedEdge, names: Names) -> str:
    source = names.reached_from(edge.target, edge.source)
    return f"{source} → {names.asset(edge.target)}  [{names.pipeline(edge.pipeline)}]"


def _edge_change(change: DatedEdgeChange, names: Names) -> Iterator[str]:
    yield f"{format_time(change.at)}  {_SIGNS[change.change]} {_ends(change, names)}"
    if change.change == "changed":
        yield from (f"    - {each}" for each in column_edges(change.removed_columns))
        yield from (f"    + {each}" for each in column_edges(change.added_columns))
