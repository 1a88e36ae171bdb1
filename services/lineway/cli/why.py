"""`lineway why`: explains why an edge is there, or is not."""

import shlex
from collections.abc import Iterator
from functools import partial

import click

from lineway.cli.documents import section
from lineway.cli.names import complete_asset, suggest_names
from lineway.cli.short_names import Names, print_with_short_names
from lineway.cli.status import backlog_lines
from lineway.cli.terminal import print_json
from lineway.cli.wording import AS_JSON, column_edges, first_line, format_time, labelled_lines, outcome, run_command
from lineway.client import Lineway
from lineway.client.replies import EdgeDetail, Finding, Why


@click.command()
@click.argument("source", shell_complete=suggest_names)
@click.argument("target", shell_complete=suggest_names)
@AS_JSON
def why(source: str, target: str, as_json: bool) -> None:
    """Show the job, SQL and columns behind the edge from SOURCE to TARGET, or why it is missing.

    \b
    lineway why raw.orders marts.revenue
    """
    client = Lineway()
    answer = client.why(complete_asset(client, source), complete_asset(client, target))
    if as_json:
        return print_json(answer)
    backlog = backlog_lines(client) if answer.findings[0].reason == "unconnected" else []
    return print_with_short_names(client, partial(_lines, answer, backlog))


def _lines(answer: Why, backlog: list[str], names: Names) -> Iterator[str]:
    yield f"{answer.source} → {answer.target}"
    yield from (line for finding in answer.findings for line in _finding(finding, names))
    steps = (
        f"{names.asset(hop.source)} → {names.reached_from(hop.source, hop.target)}  [{names.pipeline(hop.pipeline)}]"
        for hop in answer.path
    )
    yield from section("Path", steps)
    yield from (line for edge in answer.edges for line in _edge(edge, names))
    yield from section("Its events may not have reached the graph:", backlog)


def _finding(finding: Finding, names: Names) -> Iterator[str]:
    yield from ("", finding.text)
    yield from (f"  {line}" for line in names.by_service((fqn, names.asset(fqn)) for fqn in finding.assets))
    if run := finding.run:
        yield from (f"  {line}" for line in (first_line(run.error), run_command(run)) if line)
    yield from (f"  $ {shlex.join(command)}" for command in finding.fix)


def _edge(edge: EdgeDetail, names: Names) -> Iterator[str]:
    yield from ("", names.pipeline(edge.pipeline))
    yield from labelled_lines(
        {
            "Job": edge.job,
            "Basis": edge.basis,
            "Last run": edge.run and f"{outcome(edge.run)}  ({run_command(edge.run)})",
            "First seen": format_time(edge.first_seen),
            "Last seen": format_time(edge.last_seen),
            "Superseded": edge.superseded_at and format_time(edge.superseded_at),
            "Columns": ", ".join(column_edges(edge.columns, mark_past=edge.current)) or "not reported",
            "Not traced": ", ".join(edge.untraced_columns or ()),
        }
    )
    computed = ((each.target or "*", each.expression) for each in edge.columns or ())
    yield from section("Expressions", (f"{target}: {text}" for target, text in dict.fromkeys(computed) if text))
    yield from section("SQL", (edge.sql or "").strip().expandtabs().splitlines())
