"""Tells the channels that watch a tag where it has newly arrived."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

import msgspec

from lineway.query.lookup import load_assets
from lineway.query.tag_spread import Arrival
from lineway.rules.naming.ids import storable
from lineway.store.database import Connection, load_queries
from lineway.store.feed import denied_to
from lineway.watch.delivery import queue_message

_SQL = load_queries(__file__)
_LISTED, _LINES = 100, 20


async def tell_watches(connection: Connection, tag: str, new: Sequence[Arrival]) -> None:
    """Queues one message for each channel. What restrictions hide from a channel is counted, and not named."""
    if not new:
        return
    assets = await load_assets(connection, {place.asset for each in new for place in (each, each.source) if place})
    for channel in await connection.fetch(_SQL["channels"], tag):
        denied = await denied_to(connection, channel["groups"])
        hidden = set(await connection.fetchval(_SQL["hidden"], assets.keys(), denied))
        names = {asset.id: asset.fqn for asset in assets.values() if asset.id not in hidden}
        listed = [each for each in new if each.asset in names][:_LISTED]
        places = [_described(each, names) | {"via": _via(each, names)} for each in listed]
        lines = [_line(each, names) for each in listed[:_LINES]]
        lines += [f"and {more:,} more"] if (more := len(new) - len(lines)) and lines else []
        summary = f"{tag} has reached {len(new):,} new {'place' if len(new) == 1 else 'places'}"
        data = {"summary": summary, "tag": tag, "columns": places, "count": len(new), "lines": lines}
        await _queue(connection, channel["name"], "tag.reached", data)


async def tell_too_wide(connection: Connection, tag: str, limit: int) -> None:
    summary = f"{tag} is in {limit:,} places or more, so its watch tells nothing until it is in fewer"
    for channel in await connection.fetch(_SQL["channels"], tag):
        await _queue(connection, channel["name"], "tag.too-wide", {"summary": summary, "tag": tag})


async def _queue(connection: Connection, channel: str, kind: str, data: Mapping[str, object]) -> None:
    message = msgspec.json.encode({"type": kind, "timestamp": datetime.now(UTC), "data": data})
    await queue_message(connection, channel, message.decode())


def _described(arrival: Arrival, names: dict[int, str]) -> dict[str, object]:
    return {"asset": names[arrival.asset], "column": arrival.column and storable(arrival.column)}


def _via(arrival: Arrival, names: dict[int, str]) -> dict[str, object] | None:
    return _described(arrival.source, names) if arrival.source and arrival.source.asset in names else None


def _line(arrival: Arrival, names: dict[int, str]) -> str:
    shown = (each for each in (arrival, arrival.source) if each and each.asset in names)
    return storable("- " + ", from ".join(".".join(filter(None, [names[each.asset], each.column])) for each in shown))
