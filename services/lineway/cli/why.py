"""`lineway why`: explains why an edge is there, or is not."""

import shlex
from collections.abc import Iterator

import click

from lineway.cli.documents import section
from lineway.cli.names import complete_asset
from lineway.cli.status import backlog_lines
from lineway.cli.terminal import print_json, print_lines
from lineway.cli.wording import (
    AS_JSON,
    Json,
    column_edges,
    first_line,
    format_time,
    labelled_lines,
    outcome,
    run_command,
)
from lineway.client import Lineway


@click.command()
@click.argument("source")
@click.argument("target")
@AS_JSON
def why(source: str, target: str, as_json: bool) -> None:
    """Show the job, SQL and columns behind the edge from SOURCE to TARGET, or why it is missing.

    \b
    lineway why raw.orders marts.revenue
    """
    client = Lineway()
    ends = {"source": complete_asset(client, source), "target": complete_asset(client, target)}
    reply = client.get("/api/v1/why", **ends)
    if as_json:
        return print_json(reply)
    lines = [f"{reply['source']} → {reply['target']}"]
    lines += (line for finding in reply["findings"] for line in _finding(finding))
    lines += section("Path", (f"{each['source']} → {each['target']}  [{each['pipeline']}]" for each in reply["path"]))
    lines += (line for edge in reply["edges"] for line in _edge(edge))
    if reply["findings"][0]["reason"] == "unconnected":
        lines += section("Its events may not have reached the graph:", backlog_lines(client))
    return print_lines(lines)


def _finding(finding: Json) -> Iterator[str]:
    yield from ("", finding["text"])
    yield from (f"  {name}" for name in finding["assets"])
    if run := finding["run"]:
        yield from (f"  {line}" for line in (first_line(run["error"]), run_command(run)) if line)
    yield from (f"  $ {shlex.join(command)}" for command in finding["fix"])


def _edge(edge: Json) -> Iterator[str]:
    run = edge["run"]
    yield from ("", edge["pipeline"])
    yield from labelled_lines(
        {
            "Job": edge["job"],
            "Basis": edge["basis"],
            "Last run": run and f"{outcome(run)}  ({run_command(run)})",
            "First seen": format_time(edge["firstSeen"]),
            "Last seen": format_time(edge["lastSeen"]),
            "Superseded": edge["supersededAt"] and format_time(edge["supersededAt"]),
            "Columns": ", ".join(column_edges(edge["columns"], mark_past=edge["current"])) or "not reported",
            "Not traced": ", ".join(edge["untracedColumns"] or ()),
        }
    )
    computed = ((each["target"] or "*", each.get("expression")) for each in edge["columns"])
    yield from section("Expressions", (f"{target}: {text}" for target, text in dict.fromkeys(computed) if text))
    yield from section("SQL", (edge["sql"] or "").strip().expandtabs().splitlines())
