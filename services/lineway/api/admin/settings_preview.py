"""Which assets and pipelines other settings would move, merge or split."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal

from asyncpg import Record
from pydantic import Field

from lineway.base.models import Model
from lineway.binder.assets import affected_addresses
from lineway.binder.neighbourhood import survey
from lineway.rules.naming.fqn import quote
from lineway.rules.naming.pipeline_rules import PipelineRules
from lineway.rules.naming.pipelines import pipeline_label
from lineway.rules.naming.settings import LineageSettings
from lineway.store.database import Connection, load_queries
from lineway.store.settings import load_rules

_SQL = load_queries(__file__)
_LISTED_MOVES = 1000
_Named = tuple[str, bool]  # This is an FQN, and whether its asset waits for the catalog.


class Move(Model):
    change: Literal["move", "merge", "split", "unresolved", "resolved"]
    before: list[str] = Field(description="Today's names. Several merge into one.")
    after: str


class Preview(Model):
    moves: list[Move]
    total: int = Field(description=f"`moves` lists the first {_LISTED_MOVES}, merges first.")
    pipeline_moves: list[Move] = Field(description="What a change of `pipelineRules` does, listed likewise.")
    pipeline_total: int


async def preview_of(db: Connection, settings: LineageSettings) -> Preview:
    async with db.transaction(isolation="repeatable_read", readonly=True):
        current = await load_rules(db)
        proposed = current.model_copy(update={"settings": settings})
        found = await survey(db, proposed, await affected_addresses(db, current, proposed))
        rows = await db.fetch(_SQL["assets"], {binding.asset for binding in found.stored.values()})
        rules_differ = settings.pipeline_rules != current.settings.pipeline_rules
        pipelines = await db.fetch(_SQL["pipelines"]) if rules_differ else []
    assets = {row["id"]: (row["fqn"], row["waiting"]) for row in rows}
    moves = _sorted_moves(
        (before, (after.fqn, after.entry is None and not settings.auto_create_entities))
        for address, binding in found.stored.items()
        if (before := assets.get(binding.asset)) and (after := found.destinations[address].asset)
    )
    renames = await asyncio.to_thread(_sorted_moves, _pipeline_names(pipelines, current.settings, settings))
    return Preview(
        moves=moves[:_LISTED_MOVES],
        total=len(moves),
        pipeline_moves=renames[:_LISTED_MOVES],
        pipeline_total=len(renames),
    )


def _pipeline_names(
    pipelines: list[Record], current: LineageSettings, proposed: LineageSettings
) -> Iterator[tuple[_Named, _Named]]:
    service = quote(current.default_pipeline_service)
    both = [PipelineRules(each.pipeline_rules) for each in (current, proposed)]
    for row in pipelines:
        namespace, name = row["namespace"], row["name"]
        old, new = (pipeline_label(namespace, rules.name_for(namespace, name) or name) for rules in both)
        yield (f"{service}.{old}", False), (f"{service}.{new}", False)


def _sorted_moves(names: Iterable[tuple[_Named, _Named]]) -> list[Move]:
    """`names` gives what each address or pipeline is called now, and what it would be called."""
    origins: dict[_Named, set[_Named]] = defaultdict(set)
    destinations: dict[str, set[str]] = defaultdict(set)
    for before, after in names:
        origins[after].add(before)
        destinations[before[0]].add(after[0])
    return sorted(_moves(origins, destinations), key=lambda move: (move.change != "merge", move.after))


def _moves(origins: dict[_Named, set[_Named]], destinations: dict[str, set[str]]) -> Iterator[Move]:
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
