"""`lineway channel`, `lineway watch` and `lineway deadline`: who is told of what."""

import sys
from urllib.parse import quote

import click

from lineway.base.errors import LinewayError
from lineway.cli.names import complete_asset, complete_name, request_fields, suggest_names
from lineway.cli.terminal import print_lines, print_table, tell
from lineway.client import Lineway


@click.group()
def channel() -> None:
    """Add, list, test and remove the places that messages go to."""


@channel.command("add")
@click.argument("name")
@click.option("--group", "groups", multiple=True, help="Let its messages name what this group may see.")
@click.option("--replace", is_flag=True, help="Change the channel of this name, and keep its watches.")
def add_channel(name: str, groups: list[str], replace: bool) -> None:
    """Add a channel. Its URL is a secret, so it is asked for, or read from standard input."""
    url = click.prompt("URL", hide_input=True, err=True) if sys.stdin.isatty() else sys.stdin.read()
    request = {"name": name, "url": url.lstrip("\ufeff").strip(), "groups": groups, "replace": replace}
    added = Lineway().call("POST", "/api/v1/channels", json=request)
    tell(f"Added the {added['kind']} channel {name}.")
    if added["secret"]:
        tell("This secret signs its messages. It is shown only this once:")
        click.echo(added["secret"])


@channel.command("list")
def list_channels() -> None:
    """List channels, with any messages that could not be delivered."""
    rows = (
        (each.name, each.kind, " ".join(each.groups), each.waiting, each.given_up, each.error)
        for each in Lineway().channels()
    )
    print_table(("Name", "Kind", "Groups", "Waiting", "Given up", "Error"), rows)


@channel.command("test")
@click.argument("name")
def try_channel(name: str) -> None:
    """Send a test message, and try again those that failed."""
    Lineway().call("POST", f"/api/v1/channels/{quote(name, safe='')}/test")
    click.echo("Queued. `lineway channel list` shows whether it was delivered.")


@channel.command("remove")
@click.argument("name")
def remove_channel(name: str) -> None:
    """Remove a channel, with its watches."""
    Lineway().call("DELETE", f"/api/v1/channels/{quote(name, safe='')}")
    print_lines([f"Removed {name}."])


@click.group()
def watch() -> None:
    """Have a channel told when something goes wrong."""


@watch.command("add")
@click.argument("name", shell_complete=suggest_names)
@click.option("--channel", "channel_name", required=True, help="The channel to tell.")
@click.option("--owner", "kind", flag_value="owner", help="NAME is an owner, and not an asset or pipeline.")
@click.option("--tag", "kind", flag_value="tag", help="NAME is a tag: tell when it reaches somewhere new.")
def add_watch(name: str, channel_name: str, kind: str | None) -> None:
    """Watch an asset, a pipeline's outputs or an owner's assets, and all that is upstream."""
    client = Lineway()
    named = {kind: name} if kind else request_fields(complete_name(client, name))
    if "column" in named:
        raise LinewayError(f"{name!r} is a column; watch its table")
    added = client.call("POST", "/api/v1/watches", json={"channel": channel_name, **named})
    print_lines([f"Watch {added['id']} tells {added['channel']} of {added['name']}."])


@watch.command("list")
def list_watches() -> None:
    """List watches."""
    rows = ((each.id, each.kind, each.name, each.channel, each.made_by) for each in Lineway().watches())
    print_table(("Id", "Kind", "Name", "Channel", "Made by"), rows)


@watch.command("remove")
@click.argument("watch_id", metavar="ID", type=int)
def remove_watch(watch_id: int) -> None:
    """Remove a watch."""
    Lineway().call("DELETE", f"/api/v1/watches/{watch_id}")
    click.echo(f"Removed watch {watch_id}.")


@click.command()
@click.argument("name", shell_complete=suggest_names)
@click.argument("by", metavar="HH:MM|none")
@click.option("--time-zone", default="UTC", help="A name such as Europe/Paris.")
@click.option("--weekdays-only", is_flag=True, help="Expect nothing on Saturdays and Sundays.")
def deadline(name: str, by: str, time_zone: str, weekdays_only: bool) -> None:
    """Declare the time of day by which the asset NAME must be written."""
    client = Lineway()
    asset, time = complete_asset(client, name), None if by == "none" else by
    request = {"asset": asset, "by": time, "timeZone": time_zone, "weekdaysOnly": weekdays_only}
    client.call("PUT", "/api/v1/deadlines", json=request)
    print_lines([f"{asset} is due by {by} {time_zone}." if time else f"{asset} has no deadline."])
