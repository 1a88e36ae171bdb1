"""`lineway losses`: lists the events that Kafka dropped unread, and acknowledges that they are gone."""

import click

from lineway.cli.terminal import counted, print_json, print_table
from lineway.cli.wording import AS_JSON, Json
from lineway.client import Lineway

_ROUTE = "/api/v1/losses"


@click.group()
def losses() -> None:
    """List or acknowledge events that Kafka dropped unread."""


@losses.command("list")
@AS_JSON
def list_(as_json: bool) -> None:
    """List the latest losses, newest first."""
    listed = Lineway().get(_ROUTE)["losses"]
    if as_json:
        print_json(listed)
    elif listed:
        _print(listed)
    else:
        click.echo("No event has been lost.")


@losses.command()
@click.option("--yes", is_flag=True, help="Do not ask.")
def acknowledge(yes: bool) -> None:
    """Stop reporting the present losses. Their lineage stays missing until producers send the events again."""
    client = Lineway()
    shown = [loss for loss in client.get(_ROUTE)["losses"] if not loss["acknowledgedAt"]]
    if not shown:
        click.echo("No loss waits to be acknowledged.")
        return
    _print(shown)
    if not yes:
        click.confirm("Impact will no longer warn that this lineage is missing. Go on?", abort=True)
    taken = client.call("POST", f"{_ROUTE}/acknowledge", json={"through": shown[0]["id"]})["losses"]
    click.echo(f"Acknowledged the loss of {counted(sum(loss['events'] for loss in taken), 'event')}.")


def _print(listed: list[Json]) -> None:
    rows = (
        (
            loss["noticedAt"][:19],
            f"{loss['events']:,}" if loss["exact"] else f"{loss['events']:,} (estimate)",
            loss["acknowledgedBy"] or "",
            loss["reason"],
        )
        for loss in listed
    )
    print_table(("Noticed (UTC)", "Events", "Acknowledged by", "Reason"), rows)
