"""`lineway unused`: lists what is written but not read, and the columns that nothing uses."""

from collections.abc import Iterable, Iterator, Sequence

import click
from msgspec import Struct

from lineway.cli.blind_spots import blind_spot_lines
from lineway.cli.documents import section
from lineway.cli.names import complete_asset, suggest_names
from lineway.cli.short_names import Names, print_with_short_names
from lineway.cli.terminal import counted, print_json, tell
from lineway.cli.wording import AS_JSON, format_time
from lineway.client import Lineway
from lineway.client.replies import AssetColumns, UnreadAsset, UnreadAssets, UnusedColumns

_Entry = UnreadAsset | AssetColumns


class Listing(Struct):
    assets: Sequence[_Entry]
    undecided: Sequence[_Entry]
    truncated: bool


@click.command()
@click.argument("name", required=False, shell_complete=suggest_names)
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
    found = {"unread": _cut(client.unused(days=days, limit=limit), limit)} if name is None else {}
    asset = None if name is None else complete_asset(client, name)
    found["columns"] = _cut(client.unused_columns(asset, limit=limit), limit)
    if as_json:
        print_json(found)
    else:
        print_with_short_names(client, lambda names: list(_lines(found, counted(days, "day"), names))[1:])
    if any(each.truncated for each in found.values()):
        tell("A list was cut short: raise --limit.")


def _cut(reply: UnreadAssets | UnusedColumns, limit: int) -> Listing:
    truncated = bool(reply.next) or max(len(reply.assets), len(reply.undecided)) > limit
    return Listing(reply.assets[:limit], reply.undecided[:limit], truncated)


def _lines(found: dict[str, Listing], period: str, names: Names) -> Iterator[str]:
    unread, columns = found.get("unread", Listing([], [], False)), found["columns"]
    doubtful = [*unread.undecided, *columns.undecided]
    yield from section(f"Written, but not read for {period}", _entries(unread.assets, names))
    yield from section("Columns that nothing uses", _entries(columns.assets, names))
    yield from section("No use was seen, but a blind spot may hide one", _entries(doubtful, names))
    yield from blind_spot_lines((spot for each in doubtful for spot in each.blind_spots), names)
    yield ""
    if "unread" in found and not unread.assets:
        yield f"No asset is known to have gone unread for {period}. One that is newer than that is not judged."
    if not columns.assets:
        yield "No column is known to be unused."
    if unread.assets or columns.assets:
        yield "Only reads that send events are counted. People's own queries and BI tools may send none."


def _entries(entries: Iterable[_Entry], names: Names) -> Iterator[str]:
    return names.by_service((each.fqn, f"{names.asset(each.fqn)}  {_details(each)}") for each in entries)


def _details(entry: _Entry) -> str:
    owners = f"  owners: {', '.join(entry.owners)}" if entry.owners else ""
    if isinstance(entry, AssetColumns):
        return ", ".join(entry.columns) + owners
    read = f"last read {format_time(entry.last_read)}" if entry.last_read else "never read"
    return f"last written {format_time(entry.last_written)}, {read}{owners}"
