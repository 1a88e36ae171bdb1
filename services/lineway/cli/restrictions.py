"""`lineway restrictions`: says which groups may see which assets."""

import click

from lineway.base.errors import NotFoundError
from lineway.cli.terminal import counted, print_json, print_table, printable
from lineway.cli.wording import AS_JSON, Json
from lineway.client import Lineway

_ROUTE = "/api/v1/restrictions"


@click.group()
def restrictions() -> None:
    """Keep assets from all but some groups and admins."""


@restrictions.command("list")
@AS_JSON
def list_(as_json: bool) -> None:
    """List the restrictions, and how many assets each hides."""
    listed = Lineway().get(_ROUTE)["restrictions"]
    if as_json:
        print_json(listed)
    elif listed:
        rows = ((each["assets"], ", ".join(each["groups"]) or "(admins only)", each["matched"]) for each in listed)
        print_table(("Assets", "Groups", "Matched"), rows)
    else:
        click.echo("Nothing is restricted.")


@restrictions.command("set")
@click.argument("pattern")
@click.option("--group", "groups", multiple=True, help="A group that may see them. With none, only admins do.")
def set_(pattern: str, groups: tuple[str, ...]) -> None:
    """Restrict the assets whose FQNs match PATTERN, in which * stands for any text.

    \b
    lineway restrictions set 'warehouse.dw.hr.*' --group hr --group audit
    """
    client, pattern = Lineway(), pattern.strip()
    others = [each for each in client.get(_ROUTE)["restrictions"] if each["assets"] != pattern]
    stored = _save(client, [*others, {"assets": pattern, "groups": groups}])
    matched = next(each["matched"] for each in stored if each["assets"] == pattern)
    click.echo(printable(f"Restricted {counted(matched, 'asset')} to {', '.join([*groups, 'admins'])}."))
    if not matched:
        click.echo("No asset matches yet. A pattern must match the whole FQN, as `lineway search` shows it.")


@restrictions.command()
@click.argument("pattern")
def remove(pattern: str) -> None:
    """Remove the restriction that has this PATTERN."""
    client = Lineway()
    listed = client.get(_ROUTE)["restrictions"]
    others = [each for each in listed if each["assets"] != pattern]
    if len(others) == len(listed):
        raise NotFoundError(f"No restriction has the pattern {pattern!r}; see `lineway restrictions list`")
    _save(client, others)
    click.echo("Removed.")


def _save(client: Lineway, wanted: list[Json]) -> list[Json]:
    stored: list[Json] = client.call("PUT", _ROUTE, json={"restrictions": wanted})["restrictions"]
    return stored
