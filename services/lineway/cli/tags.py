"""`lineway tags` and `lineway tag`: show where tags have reached, and give or stop one."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import click

from lineway.cli import documents
from lineway.cli.blind_spots import blind_spot_lines
from lineway.cli.documents import Branch, section
from lineway.cli.lineage import COLUMN
from lineway.cli.names import complete_asset_or_column, request_fields, suggest_names
from lineway.cli.short_names import Names, print_with_short_names, with_short_names
from lineway.cli.terminal import counted, print_json, print_lines, print_table
from lineway.cli.wording import AS_JSON
from lineway.client import Lineway
from lineway.client.replies import AssetTags, Tagged, TaggedColumn, Via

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
    if tag is not None:
        reach = client.tagged(tag, limit=limit)
        return print_json(reach) if as_json else print_with_short_names(client, partial(_reach_lines, reach))
    if name is None:
        known, hint = client.tags(), ["Nothing has a tag. Give one with `lineway tag NAME TAG`."]
        return print_json(known) if as_json else print_lines(known.tags or hint)
    hit = complete_asset_or_column(client, name)
    held = client.asset_tags(hit.fqn, hit.column)
    if as_json:
        return print_json(held)
    if rows := with_short_names(client, partial(_held_rows, held)):
        return print_table(["Tag", "Column", "From"], rows)
    return click.echo("No tag is known to have reached it.")


@click.command()
@click.argument("name", shell_complete=suggest_names)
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
    named = request_fields(complete_asset_or_column(client, name, column)) | {"tag": tag_name}
    if remove:
        said = client.call("DELETE", ROUTE, params=named)
        done = f"Removed the {'stop of' if said['stop'] else 'tag'} {said['tag']} from"
    else:
        said = client.call("PUT", ROUTE, json=named | {"stop": stop, "reason": reason})
        done = f"Stopped {said['tag']} at" if stop else f"Gave {said['tag']} to"
    print_lines([f"{done} {Names().asset(said['asset'], said['column'])}"])


def _held_rows(held: AssetTags, names: Names) -> Iterator[tuple[str, str, str]]:
    for each in held.tags:
        origin = names.reached_from(each.asset, each.via.asset, each.via.column) if each.via else None
        yield each.tag, each.column or "*", origin or ", ".join(each.sources)
    yield from ((stop.tag, stop.column or "*", "stopped by a person") for stop in held.stops)


def _reach_lines(reach: Tagged, names: Names) -> Iterator[str]:
    branches = defaultdict(list)
    for each in reach.columns:
        if via := each.via:
            label = names.reached_from(via.asset, each.asset, each.column)
            branches[_place(via)].append(Branch(_place(each), label, f"[{names.pipeline(via.pipeline)}]"))
    origins = [each for each in reach.columns if not each.inherited]
    for origin in origins:
        yield f"{names.reached_from('', origin.asset, origin.column)}  ({', '.join(origin.sources)})"
        yield from documents.as_tree(_place(origin), branches)
    for field, heading in _ENDS.items():
        steps = ((end.asset, _step(end, end.via, names)) for end in getattr(reach, field))
        yield from section(heading, names.by_service(steps))
    yield from blind_spot_lines(reach.blind_spots, names)
    assets = counted(len({each.asset for each in reach.columns}), "asset")
    inherited = counted(len(reach.columns) - len(origins), "column")
    summary = f"{reach.tag} is in {assets}, and is inherited by {inherited}."
    yield from ["", summary] if origins else [f"Nothing is known to have the tag {reach.tag}."]
    if not reach.complete:
        yield "The answer is not complete: see its blind spots."


def _step(end: TaggedColumn, via: Via, names: Names) -> str:
    origin = names.reached_from(end.asset, via.asset, via.column)
    return f"{names.asset(end.asset, end.column)}  from {origin}  [{names.pipeline(via.pipeline)}]"


def _place(named: TaggedColumn | Via) -> str:
    return ".".join(filter(None, [named.asset, named.column]))
