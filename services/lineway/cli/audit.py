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
def audit(as_json: bool, **filters: str | int | None) -> None:
    """List admin changes, newest first."""
    entries = Lineway().get("/api/v1/audit", **filters)
    if as_json:
        return print_json(entries)
    rows = ((e["at"][:19], e["actor"], e["action"], json.dumps(e["detail"], ensure_ascii=False)) for e in entries)
    return print_table(("Time (UTC)", "Actor", "Action", "Detail"), rows)
