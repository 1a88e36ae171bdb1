"""`lineway correct`: records an admin's corrections to the graph, which no later event erases."""

from typing import Any

import click

from lineway.cli.names import asset_or_as_typed, pipeline_or_as_typed, suggest_names
from lineway.cli.terminal import print_json, print_table, printable
from lineway.cli.wording import AS_JSON
from lineway.client import Lineway

ROUTE = "/api/v1/corrections"
_ASSET_FIELDS = ("asset", "source", "target")
_REASON = click.Option(["--reason"], default="", help="It is kept with the correction, and shown by `list`.")
_NAMESPACE = click.Option(["--namespace"], help="The pipeline's namespace, where two have the same name.")
_PIPELINE = click.Option(["--pipeline"], help="Only this pipeline's edge, not every pipeline's.")
_COLUMNS = click.Option(
    ["--column", "columns"], nargs=2, multiple=True, metavar="FROM TO", help="A column edge; may be repeated."
)


@click.group()
def correct() -> None:
    """Retire or delete what is gone; add or suppress an edge; confirm a job; retract events. Each can be undone."""


def _add_command(kind: str, arguments: str, summary: str, *options: click.Option) -> None:
    """Add the command that records a correction of this kind. Its parameters are the fields of the request."""

    named = [
        click.Argument([name], shell_complete=suggest_names if name in (*_ASSET_FIELDS, "pipeline") else None)
        for name in arguments.split()
    ]

    @correct.command(kind, help=summary, params=[*named, *options, _REASON])
    def record(**fields: Any) -> None:
        client = Lineway()
        fields |= {field: asset_or_as_typed(client, fields[field]) for field in _ASSET_FIELDS if field in fields}
        if pipeline := fields.get("pipeline"):
            fields["pipeline"], fields["namespace"] = pipeline_or_as_typed(client, pipeline, fields["namespace"])
        if "columns" in fields:
            fields["columns"] = [{"source": source, "target": target} for source, target in fields["columns"]]
        made = client.call("POST", ROUTE, json={"kind": kind} | fields)
        click.echo(printable(f"Recorded {kind} {made['description']}"))
        click.echo(f"To take it back: lineway correct undo {made['id']}")


_add_command("retire-job", "namespace job", "Turn the edges of one job into past edges.")
_add_command("retire-pipeline", "pipeline", "Turn the edges of all a pipeline's jobs into past edges.", _NAMESPACE)
_add_command("delete-pipeline", "pipeline", "Hide all that a pipeline has reported until now.", _NAMESPACE)
_add_command("delete-asset", "asset", "Hide an asset and the edges reported for it until now.")
_add_command("add-edge", "source target", "Add an edge that no job reports, between two known assets.", _COLUMNS)
_add_command("suppress-edge", "source target", "Hide an edge, however often it is reported.", _PIPELINE, _NAMESPACE)
_add_command("confirm-job", "namespace job", "Say that a job reads no table besides those in the graph.")
_add_command("confirm-pipeline", "pipeline", "Say so of all a pipeline's jobs.", _NAMESPACE)
_add_command("retract-run", "namespace run_id", "Take back the events of one run that are stored by now.")
_add_command("retract-namespace", "namespace", "Take back the events of a job namespace that are stored by now.")
_add_command("retract-token", "token", "Take back the events that the token with this id has sent until now.")


@correct.command("list")
@AS_JSON
def list_(as_json: bool) -> None:
    """List the corrections in force."""
    corrections = Lineway().corrections()
    if as_json:
        print_json(corrections)
    elif corrections:
        rows = (
            [each.id, each.kind, each.description, each.made_by, each.made_at.date(), each.reason]
            for each in corrections
        )
        print_table(["Id", "Kind", "What", "By", "On", "Reason"], rows)
    else:
        click.echo("No corrections")


@correct.command()
@click.argument("correction_id", metavar="ID", type=click.IntRange(min=1))
def undo(correction_id: int) -> None:
    """Take back a correction."""
    undone = Lineway().call("DELETE", f"{ROUTE}/{correction_id}")
    click.echo(printable(f"Undid {undone['kind']} {undone['description']}"))
