"""`lineway tags` and `lineway tag`: show where tags have reached, and give or stop one."""

from collections import defaultdict
from collections.abc import Iterator

import click

from lineway.base.errors import LinewayError
from lineway.cli import documents
from lineway.cli.documents import Branch, section
from lineway.cli.impact import blind_spot_lines
from lineway.cli.lineage import COLUMN
from lineway.cli.names import complete_name
from lineway.cli.terminal import counted, print_json, print_lines, print_table, printable
from lineway.cli.wording import AS_JSON, Json
from lineway.client import Lineway

ROUTE = "/api/v1/tags"
_ENDS = {
    "masked": "Masked on the way into",
    "stopped": "Stopped by a person at",
    "untraced": "May also be in these, and beyond them",
}


@click.command()
@click.argument("tag", required=False)
@click.option("--on", "name", metavar="NAME", help="List the tags of this asset or column, inherited ones included.")
@click.option("--limit", default=10_000, type=click.IntRange(1, 50_000), help="With TAG: the most columns to list.")
@AS_JSON
def tags(tag: str | None, name: str | None, limit: int, as_json: bool) -> None:
    """List everywhere that TAG has reached, with the paths and blind spots. With no TAG, list the tags.

    \b
    lineway tags pii
    lineway tags --on marts.customers
    """
    if tag is not None and name is not None:
        raise click.UsageError("Give either TAG or --on")
    client = Lineway()
    if name is not None:
        named = _asset_or_column(client, name)
        reply = client.get("/api/v1/asset/tags", fqn=named["asset"], column=named.get("column"))
    else:
        reply = client.get(ROUTE) if tag is None else client.get("/api/v1/tagged", tag=tag, limit=limit)
    if as_json:
        print_json(reply)
    elif tag is not None:
        print_lines(_reach_lines(reply))
    elif name is None:
        print_lines(reply["tags"] or ["Nothing has a tag. Give one with `lineway tag NAME TAG`."])
    elif rows := _held_rows(reply):
        print_table(["Tag", "Column", "From"], rows)
    else:
        click.echo("No tag is known to have reached it.")


@click.command()
@click.argument("name")
@click.argument("tag_name", metavar="TAG")
@COLUMN
@click.option("--stop", is_flag=True, help="Say that it does not have the tag, so that the tag goes no further.")
@click.option("--remove", is_flag=True, help="Take back a person's tag or stop.")
@click.option("--reason", default="", help="It is kept in the audit trail.")
def tag(name: str, tag_name: str, column: str | None, stop: bool, remove: bool, reason: str) -> None:
    """Give TAG to the asset or column NAME. It follows the values downstream.

    \b
    lineway tag customers.email pii
    lineway tag marts.domains.domain pii --stop --reason 'Only the part after the @'
    """
    client = Lineway()
    named = _asset_or_column(client, name, column) | {"tag": tag_name}
    if remove:
        said = client.call("DELETE", ROUTE, params=named)
        done = f"Removed the {'stop of' if said['stop'] else 'tag'} {said['tag']} from"
    else:
        said = client.call("PUT", ROUTE, json=named | {"stop": stop, "reason": reason})
        done = f"Stopped {said['tag']} at" if stop else f"Gave {said['tag']} to"
    click.echo(printable(f"{done} {_place(said)}"))


def _asset_or_column(client: Lineway, name: str, column: str | None = None) -> dict[str, str]:
    named = complete_name(client, name, column)
    if "asset" not in named:
        raise LinewayError(f"{name!r} is a pipeline; give one of its tables, which `lineway show` lists")
    return named


def _held_rows(reply: Json) -> list[tuple[str, str, str]]:
    rows = [
        (each["tag"], each["column"] or "*", _place(each["via"]) if each["via"] else ", ".join(each["sources"]))
        for each in reply["tags"]
    ]
    return rows + [(each["tag"], each["column"] or "*", "stopped by a person") for each in reply["stops"]]


def _reach_lines(reply: Json) -> Iterator[str]:
    branches = defaultdict(list)
    for each in reply["columns"]:
        if via := each["via"]:
            branches[_place(via)].append(Branch(_place(each), f"[{via['pipeline']}]"))
    origins = [each for each in reply["columns"] if not each["inherited"]]
    for origin in origins:
        yield f"{_place(origin)}  ({', '.join(origin['sources'])})"
        yield from documents.as_tree(_place(origin), branches)
    for field, heading in _ENDS.items():
        steps = (f"{_place(each)}  from {_place(each['via'])}  [{each['via']['pipeline']}]" for each in reply[field])
        yield from section(heading, steps)
    yield from blind_spot_lines(reply)
    assets = counted(len({each["asset"] for each in reply["columns"]}), "asset")
    inherited = counted(len(reply["columns"]) - len(origins), "column")
    summary = f"{reply['tag']} is in {assets}, and is inherited by {inherited}."
    yield from ["", summary] if origins else [f"Nothing is known to have the tag {reply['tag']}."]
    if not reply["complete"]:
        yield "The answer is not complete: see its blind spots."


def _place(named: Json) -> str:
    return ".".join(filter(None, [named["asset"], named["column"]]))
