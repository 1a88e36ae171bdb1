"""Which assets other settings would move, merge or split."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from lineway.base.models import Model
from lineway.binder.assets import affected_addresses
from lineway.binder.neighbourhood import survey
from lineway.rules.naming.settings import LineageSettings
from lineway.store.database import Connection
from lineway.store.settings import load_rules

_LISTED_MOVES = 1000
_Asset = tuple[str, bool]  # This is an asset's FQN, and whether it waits for the catalog.


class Move(Model):
    change: Literal["move", "merge", "split", "unresolved", "resolved"]
    before: list[str] = Field(description="Today's names. Several merge into one.")
    after: str


class Preview(Model):
    moves: list[Move]
    total: int = Field(description=f"`moves` lists the first {_LISTED_MOVES}, merges first.")


async def preview_of(db: Connection, settings: LineageSettings) -> Preview:
    async with db.transaction(isolation="repeatable_read", readonly=True):
        current = await load_rules(db)
        proposed = current.model_copy(update={"settings": settings})
        found = await survey(db, proposed, await affected_addresses(db, current, proposed))
        rows = await db.fetch(
            "SELECT id, fqn, waiting FROM asset WHERE id = ANY ($1) AND observed",
            {binding.asset for binding in found.stored.values()},
        )
    assets = {row["id"]: (row["fqn"], row["waiting"]) for row in rows}
    origins: dict[_Asset, set[_Asset]] = defaultdict(set)
    destinations: dict[str, set[str]] = defaultdict(set)
    for address, binding in found.stored.items():
        if before := assets.get(binding.asset):
            after = found.destinations[address].asset
            origins[after.fqn, after.entry is None and not settings.auto_create_entities].add(before)
            destinations[before[0]].add(after.fqn)
    moves = sorted(_moves(origins, destinations), key=lambda move: (move.change != "merge", move.after))
    return Preview(moves=moves[:_LISTED_MOVES], total=len(moves))


def _moves(origins: dict[_Asset, set[_Asset]], destinations: dict[str, set[str]]) -> Iterator[Move]:
    for (name, waiting), sources in origins.items():
        if sources == {(name, waiting)}:
            continue
        names = sorted(source for source, _ in sources)
        if len(names) > 1:
            yield Move(change="merge", before=names, after=name)
        elif names != [name]:
            yield Move(change="split" if len(destinations[names[0]]) > 1 else "move", before=names, after=name)
        else:
            yield Move(change="unresolved" if waiting else "resolved", before=names, after=name)
