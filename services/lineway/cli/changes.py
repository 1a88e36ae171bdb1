"""`lineway changes`: lists the columns and edges that have changed since some time."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import click

from lineway.cli.documents import section
from lineway.cli.names import complete_asset
from lineway.cli.terminal import print_json, print_lines, tell
from lineway.cli.wording import AS_JSON, Json, column_edges, format_time, outcome, run_command, schema_difference
from lineway.client import Lineway

_AGO = re.compile(r"(\d{1,5})([mhd])")
_UNITS = {"m": "minutes", "h": "hours", "d": "days"}
_SIGNS = {"added": "+", "removed": "-", "changed": "~"}
_ROUTES = {"schemas": "/changes/schemas", "edges": "/changes", "stopped": "/changes/stopped"}


@click.command()
@click.argument("name", required=False)
@click.option("--since", default="1d", metavar="TIME", help="An ISO 8601 time, or how long ago: 30m, 12h, 7d.")
@click.option("--until", metavar="TIME", help="The end of the period, in the same form. Default: now.")
@click.option("-u", "--upstream", default=3, type=click.IntRange(0, 10_000), help="With NAME: how far upstream.")
@click.option("-d", "--downstream", default=3, type=click.IntRange(0, 10_000), help="With NAME: how far downstream.")
@click.option("--limit", default=200, type=click.IntRange(1, 1000), help="The most rows in each list.")
@AS_JSON
def changes(name: str | None, since: str, until: str | None, as_json: bool, **options: int) -> None:
    """List the columns and edges that came or went, everywhere or around the asset NAME.

    \b
    lineway changes --since 7d
    lineway changes marts.revenue --upstream 10 --downstream 0
    """
    client = Lineway()
    asset = None if name is None else complete_asset(client, name)
    params = {"from": _time(since), "to": _time(until) if until else None, "asset": asset, **options}
    replies = {key: client.get(f"/api/v1{route}", **params) for key, route in _ROUTES.items()}
    found: Json = {key: reply["changes"] for key, reply in replies.items()} | {"failed": []}
    found["sameTables"] = replies["stopped"]["sameTables"]
    if name is None and until is None:
        replies["failed"] = client.get("/api/v1/pipelines", state="FAIL", limit=options["limit"])
        found["failed"] = replies["failed"]["pipelines"]
    if as_json:
        print_json(found)
    else:
        print_lines(list(_lines(found))[1:] or ["No column or edge changed in this period."])
    if any(reply["next"] for reply in replies.values()):
        tell("A list was cut short: raise --limit, shorten the period, or give a NAME.")


def _time(text: str) -> str:
    ago = _AGO.fullmatch(text.strip().lower())
    return (datetime.now(UTC) - timedelta(**{_UNITS[ago[2]]: int(ago[1])})).isoformat() if ago else text


def _lines(found: Json) -> Iterator[str]:
    yield from section(
        "Has a database moved? If so, give both addresses one service with `lineway settings map`",
        (f"{service} has the same tables as {', '.join(others)}" for service, others in found["sameTables"].items()),
    )
    yield from section("Columns", map(_schema_change, sorted(found["schemas"], key=lambda each: each["at"])))
    edges = sorted(found["edges"], key=lambda each: (each["change"], each["target"], each["source"]))
    yield from section("Edges", (line for change in edges for line in _edge_change(change)))
    yield from section(
        "Edges that their pipeline's latest complete run did not report",
        (f"{_ends(each)}  last seen {format_time(each['lastSeen'])}" for each in found["stopped"]),
    )
    yield from section(
        "Pipelines whose last run failed",
        (f"{each['fqn']}  {outcome(each['lastRun'])}  ({run_command(each['lastRun'])})" for each in found["failed"]),
    )


def _schema_change(change: Json) -> str:
    what = "dropped" if change["dropped"] else ", ".join(schema_difference(change))
    return f"{format_time(change['at'])}  {change['fqn']}  {what}"


def _ends(edge: Json) -> str:
    return f"{edge['source']} → {edge['target']}  [{edge['pipeline']}]"


def _edge_change(change: Json) -> Iterator[str]:
    yield f"{_SIGNS[change['change']]} {_ends(change)}"
    if change["change"] == "changed":
        yield from (f"    - {each}" for each in column_edges(change["removedColumns"]))
        yield from (f"    + {each}" for each in column_edges(change["addedColumns"]))
