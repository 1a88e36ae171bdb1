"""`lineway unused`: lists what is written but not read, and the columns that nothing uses."""

from collections.abc import Iterator

import click

from lineway.cli.documents import section
from lineway.cli.impact import blind_spot_lines
from lineway.cli.names import complete_asset
from lineway.cli.terminal import counted, print_json, print_lines, tell
from lineway.cli.wording import AS_JSON, Json, format_time
from lineway.client import Lineway

ROUTE = "/api/v1/unused"


@click.command()
@click.argument("name", required=False)
@click.option("--days", default=30, type=click.IntRange(1, 36_500), help="How long an asset must have gone unread.")
@click.option("--limit", default=200, type=click.IntRange(1), help="The most assets in each list.")
@AS_JSON
def unused(name: str | None, days: int, limit: int, as_json: bool) -> None:
    """List the assets that are written but not read, and the columns that nothing uses. With NAME, only its columns.

    \b
    lineway unused --days 90
    lineway unused sales.orders
    """
    client = Lineway()
    if name is None:
        found = {
            "unread": _pages(client, ROUTE, limit, days=days),
            "columns": _pages(client, f"{ROUTE}/columns", limit),
        }
    else:
        found = {"columns": _pages(client, f"{ROUTE}/columns", limit, asset=complete_asset(client, name))}
    if as_json:
        print_json(found)
    else:
        print_lines(list(_lines(found, counted(days, "day")))[1:])
    if any(each["truncated"] for each in found.values()):
        tell("A list was cut short: raise --limit.")


def _pages(client: Lineway, route: str, limit: int, **params: object) -> Json:
    found: Json = {"assets": [], "undecided": []}
    cursor = None
    while True:
        reply = client.get(route, cursor=cursor, **params)
        found, cursor = {field: listed + reply[field] for field, listed in found.items()}, reply["next"]
        longest = max(map(len, found.values()))
        if cursor is None or longest >= limit:
            return {field: listed[:limit] for field, listed in found.items()} | {
                "truncated": cursor is not None or longest > limit
            }


def _lines(found: Json, period: str) -> Iterator[str]:
    unread, columns = found.get("unread", {"assets": [], "undecided": []}), found["columns"]
    yield from section(f"Written, but not read for {period}", map(_unread, unread["assets"]))
    yield from section("Columns that nothing uses", map(_columns, columns["assets"]))
    doubtful = [*map(_unread, unread["undecided"]), *map(_columns, columns["undecided"])]
    yield from section("No use was seen, but a blind spot may hide one", doubtful)
    spots = {str(spot): spot for each in (*unread["undecided"], *columns["undecided"]) for spot in each["blindSpots"]}
    yield from blind_spot_lines({"blindSpots": spots.values()})
    yield ""
    if "unread" in found and not unread["assets"]:
        yield f"No asset is known to have gone unread for {period}. One that is newer than that is not judged."
    if not columns["assets"]:
        yield "No column is known to be unused."
    if unread["assets"] or columns["assets"]:
        yield "Only reads that send events are counted. People's own queries and BI tools may send none."


def _unread(asset: Json) -> str:
    read = f"last read {format_time(asset['lastRead'])}" if asset["lastRead"] else "never read"
    return f"{asset['fqn']}  last written {format_time(asset['lastWritten'])}, {read}{_owners(asset)}"


def _columns(asset: Json) -> str:
    return f"{asset['fqn']}  {', '.join(asset['columns'])}{_owners(asset)}"


def _owners(asset: Json) -> str:
    return f"  owners: {', '.join(asset['owners'])}" if asset["owners"] else ""
