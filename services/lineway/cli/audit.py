"""`lineway audit`: lists the changes that admins have made."""

import json

import click

from lineway.cli.terminal import print_json, print_table
from lineway.cli.wording import AS_JSON
from lineway.client import Lineway


@click.command()
@click.option("--action", help="Only actions that start with this, such as `token` or `settings`.")
@click.option("--actor", help="Only changes made by the person or token of this name.")
@click.option("--limit", type=click.IntRange(1, 10_000), default=50)
@AS_JSON
def audit(action: str | None, actor: str | None, limit: int, as_json: bool) -> None:
    """List admin changes, newest first."""
    entries = Lineway().audit(action=action, actor=actor, limit=limit)
    if as_json:
        return print_json(entries)
    rows = (
        (f"{each.at:%Y-%m-%dT%H:%M:%S}", each.actor, each.action, json.dumps(each.detail, ensure_ascii=False))
        for each in entries
    )
    return print_table(("Time (UTC)", "Actor", "Action", "Detail"), rows)
