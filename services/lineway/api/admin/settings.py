"""The settings routes, in OpenMetadata's shapes."""

from collections import defaultdict
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from lineway.api.database import Db
from lineway.auth.guard import READ, Admin
from lineway.binder.assets import affected_addresses
from lineway.binder.neighbourhood import survey
from lineway.naming.settings import LineageSettings, ServiceName
from lineway.runtime.models import Model, Text
from lineway.store import audit
from lineway.store.database import Connection
from lineway.store.settings import load_rules, load_settings, save_settings

router = APIRouter(prefix="/system/settings", tags=["settings"])
DryRun = Annotated[bool, Query(alias="dryRun", description="Change nothing; say which assets would move or merge.")]
_LISTED_MOVES = 1000


class SettingsDocument(BaseModel):
    config_type: Literal["openLineageSettings"] = "openLineageSettings"
    config_value: LineageSettings


class Move(Model):
    change: Literal["move", "merge", "split", "unresolved", "resolved"]
    before: list[str] = Field(description="Today's names. Several merge into one.")
    after: str


class Preview(Model):
    moves: list[Move]
    total: int = Field(description=f"`moves` lists the first {_LISTED_MOVES}, merges first.")


class Mapping(Model):
    namespace: Text
    service: ServiceName


@router.get("/openLineageSettings", dependencies=[READ])
async def get_settings(db: Db) -> SettingsDocument:
    return SettingsDocument(config_value=await load_settings(db))


@router.put("")
async def put_settings(
    admin: Admin, db: Db, document: SettingsDocument, dry_run: DryRun = False
) -> SettingsDocument | Preview:
    """Replaces all settings. Stored lineage is repaired in the background: `pending` shows when that is done."""
    if dry_run:
        return await _preview(db, document.config_value)
    async with db.transaction():
        await _change(db, admin.name, await _locked_settings(db), document.config_value)
    return document


@router.post("/mappings")
async def add_mapping(admin: Admin, db: Db, mapping: Mapping) -> SettingsDocument:
    """Adds or replaces one key of `namespaceToServiceMapping`, whatever others change meanwhile."""
    async with db.transaction():
        before = await _locked_settings(db)
        after = before.with_mapping(mapping.namespace, mapping.service)
        await _change(db, admin.name, before, after)
    return SettingsDocument(config_value=after)


async def _locked_settings(db: Connection) -> LineageSettings:
    await db.execute("SELECT FROM settings FOR UPDATE")
    return await load_settings(db)


async def _change(db: Connection, actor: str, before: LineageSettings, after: LineageSettings) -> None:
    old, new = before.model_dump(), after.model_dump()
    changes = {name: {"before": old[name], "after": value} for name, value in new.items() if value != old[name]}
    await save_settings(db, after)
    await audit.record(db, actor, "settings.change", **changes)


async def _preview(db: Connection, settings: LineageSettings) -> Preview:
    async with db.transaction(isolation="repeatable_read", readonly=True):
        current = await load_rules(db)
        proposed = current.model_copy(update={"settings": settings})
        found = await survey(db, proposed, await affected_addresses(db, current, proposed))
        rows = await db.fetch(
            "SELECT id, fqn, waiting FROM asset WHERE id = ANY ($1) AND observed",
            {binding.asset for binding in found.stored.values()},
        )
    assets = {asset: (name, waiting) for asset, name, waiting in rows}
    origins: dict[tuple[str, bool], set[tuple[str, bool]]] = defaultdict(set)
    destinations: dict[str, set[str]] = defaultdict(set)
    for address, binding in found.stored.items():
        if before := assets.get(binding.asset):
            after = found.landings[address].asset
            origins[after.fqn, after.entry is None and not settings.auto_create_entities].add(before)
            destinations[before[0]].add(after.fqn)
    moves = []
    for (name, waiting), sources in origins.items():
        if sources == {(name, waiting)}:
            continue
        names = sorted(source for source, _ in sources)
        if len(names) > 1:
            moves.append(Move(change="merge", before=names, after=name))
        elif names != [name]:
            moves.append(Move(change="split" if len(destinations[names[0]]) > 1 else "move", before=names, after=name))
        else:
            moves.append(Move(change="unresolved" if waiting else "resolved", before=names, after=name))
    moves.sort(key=lambda move: (move.change != "merge", move.after))
    return Preview(moves=moves[:_LISTED_MOVES], total=len(moves))
