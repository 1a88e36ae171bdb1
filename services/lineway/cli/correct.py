"""`lineway correct`: what an admin says about the graph, which no later event erases."""

import json
from typing import Any

import click

from lineway.cli.client import Client
from lineway.cli.terminal import print_table, printable

ROUTE = "/api/v1/corrections"
reason_option = click.option("--reason", default="", help="Kept with the correction, and shown by `list`.")
namespace_option = click.option("--namespace", help="The pipeline's namespace, where two have the same name.")


@click.group()
def correct() -> None:
    """Retire or delete what is gone; add or suppress an edge. Every correction can be undone."""


@correct.command("retire-job")
@click.argument("namespace")
@click.argument("job")
@reason_option
def retire_job(**fields: Any) -> None:
    """Turn the edges of one job into past edges."""
    _make("retire-job", fields)


@correct.command("retire-pipeline")
@click.argument("pipeline")
@namespace_option
@reason_option
def retire_pipeline(**fields: Any) -> None:
    """Turn the edges of all a pipeline's jobs into past edges."""
    _make("retire-pipeline", fields)


@correct.command("delete-pipeline")
@click.argument("pipeline")
@namespace_option
@reason_option
def delete_pipeline(**fields: Any) -> None:
    """Hide all that a pipeline has reported until now."""
    _make("delete-pipeline", fields)


@correct.command("delete-asset")
@click.argument("asset")
@reason_option
def delete_asset(**fields: Any) -> None:
    """Hide an asset and the edges reported for it until now."""
    _make("delete-asset", fields)


@correct.command("add-edge")
@click.argument("source")
@click.argument("target")
@click.option("--column", "columns", nargs=2, multiple=True, metavar="FROM TO", help="A column edge; may be repeated.")
@reason_option
def add_edge(columns: tuple[tuple[str, str], ...], **fields: Any) -> None:
    """Add an edge that no job reports, between two known assets."""
    _make("add-edge", fields | {"columns": [{"source": source, "target": target} for source, target in columns]})


@correct.command("suppress-edge")
@click.argument("source")
@click.argument("target")
@click.option("--pipeline", help="Only this pipeline's edge, not every pipeline's.")
@namespace_option
@reason_option
def suppress_edge(**fields: Any) -> None:
    """Hide an edge, however often it is reported."""
    _make("suppress-edge", fields)


@correct.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print the server's reply.")
def list_(as_json: bool) -> None:
    """List the corrections in force."""
    corrections = Client().call("GET", ROUTE)
    if as_json:
        click.echo(json.dumps(corrections, indent=2))
    elif corrections:
        rows = (
            [each["id"], each["kind"], each["description"], each["madeBy"], each["madeAt"][:10], each["reason"]]
            for each in corrections
        )
        print_table(["Id", "Kind", "What", "By", "On", "Reason"], rows)
    else:
        click.echo("No corrections")


@correct.command()
@click.argument("correction_id", metavar="ID", type=click.IntRange(min=1))
def undo(correction_id: int) -> None:
    """Take back a correction."""
    undone = Client().call("DELETE", f"{ROUTE}/{correction_id}")
    click.echo(printable(f"Undid {undone['kind']} {undone['description']}"))


def _make(kind: str, fields: dict[str, Any]) -> None:
    made = Client().call("POST", ROUTE, json={"kind": kind} | fields)
    click.echo(printable(f"Recorded {kind} {made['description']}"))
    click.echo(f"To take it back: lineway correct undo {made['id']}")
