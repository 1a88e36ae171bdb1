"""`lineway audit`."""

import json

import click

from lineway.cli.client import Client
from lineway.cli.terminal import print_table


@click.command()
@click.option("--action", help="Only actions that start with this, such as `token` or `settings`.")
@click.option("--actor", help="Only changes made with the token of this name.")
@click.option("--limit", type=click.IntRange(1, 10_000), default=50)
@click.option("--json", "as_json", is_flag=True)
def audit(as_json: bool, **filters: str | int | None) -> None:
    """List admin changes, newest first."""
    params = {name: value for name, value in filters.items() if value is not None}
    entries = Client().call("GET", "/api/v1/audit", params=params)
    if as_json:
        click.echo(json.dumps(entries, indent=2))
        return
    print_table(
        ("Time (UTC)", "Actor", "Action", "Detail"),
        (
            (each["at"][:19], each["actor"], each["action"], json.dumps(each["detail"], ensure_ascii=False))
            for each in entries
        ),
    )
