"""The settings routes. GET and PUT have OpenMetadata's shapes."""

from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from lineway.admin.restrictions import following_renamed_services
from lineway.api.admin.settings_preview import Preview, preview_of
from lineway.api.database import Db
from lineway.base.models import Model, Text
from lineway.rules.naming.entries import EntryChange, EntryChangedError, apply_changes, undoing
from lineway.rules.naming.settings import LineageSettings, ServiceName, checked_settings
from lineway.rules.naming.settings_edit import MAPPING, SettingsEdit
from lineway.serving.guard import Admin
from lineway.store import audit
from lineway.store.database import Connection, load_queries
from lineway.store.settings import load_settings, lock_settings, save_settings

router = APIRouter(prefix="/system/settings", tags=["settings"])
_SQL = load_queries(__file__)
DryRun = Annotated[bool, Query(alias="dryRun", description="Change nothing; say which assets would move or merge.")]


class SettingsDocument(BaseModel):
    config_type: Literal["openLineageSettings"] = "openLineageSettings"
    config_value: LineageSettings


class Edited(Model):
    before: LineageSettings
    after: LineageSettings
    preview: Preview | None = Field(None, description="Only for a dry run.")


class EntryChanges(Model):
    changes: list[EntryChange] = Field(max_length=1000)


class ChangedEntries(Model):
    changes: list[EntryChange] = Field(description="Those that make a difference, spelled as they are stored.")
    undo: list[EntryChange] = Field(description="The changes that take these back.")
    preview: Preview | None = Field(None, description="Only for a dry run.")


class Mapping(Model):
    namespace: Text
    service: ServiceName


@router.get("/openLineageSettings")
async def get_settings(db: Db) -> SettingsDocument:
    return SettingsDocument(config_value=await load_settings(db))


@router.put("")
async def put_settings(
    admin: Admin, db: Db, document: SettingsDocument, dry_run: DryRun = False
) -> SettingsDocument | Preview:
    """Replaces all settings. Stored lineage is repaired in the background: `pending` shows when that is done."""
    if dry_run:
        return await preview_of(db, document.config_value)
    await _change(db, admin.name, lambda _: document.config_value)
    return document


@router.patch("")
async def edit_settings(admin: Admin, db: Db, edit: SettingsEdit, dry_run: DryRun = False) -> Edited:
    """Changes only what it names, in one step, so nothing that others change meanwhile is lost."""
    if not dry_run:
        return await _change(db, admin.name, edit.applied_to)
    before = await load_settings(db)
    after = edit.applied_to(before)
    return Edited(before=before, after=after, preview=await preview_of(db, after))


@router.post("/entries")
async def change_entries(admin: Admin, db: Db, body: EntryChanges, dry_run: DryRun = False) -> ChangedEntries:
    """Adds, edits and removes mappings, aliases and rules. If any entry is not as `before` says, the answer is 409."""
    try:
        if dry_run:
            after, made = apply_changes(await load_settings(db), body.changes)
            return ChangedEntries(changes=made, undo=undoing(made), preview=await preview_of(db, after))
        edited = await _change(db, admin.name, lambda settings: apply_changes(settings, body.changes)[0])
    except EntryChangedError as error:
        actor = await db.fetchval(_SQL["last_actor"], error.change.setting, error.change.key)
        raise EntryChangedError(error.change, error.found, actor) from None
    _, made = apply_changes(edited.before, body.changes)
    return ChangedEntries(changes=made, undo=undoing(made))


@router.post("/mappings")
async def add_mapping(admin: Admin, db: Db, mapping: Mapping) -> SettingsDocument:
    """Adds or replaces one key of `namespaceToServiceMapping`."""
    edit = SettingsEdit(add=checked_settings({MAPPING: {mapping.namespace: mapping.service}}))
    return SettingsDocument(config_value=(await _change(db, admin.name, edit.applied_to)).after)


async def _change(db: Connection, actor: str, edit: Callable[[LineageSettings], LineageSettings]) -> Edited:
    async with db.transaction():
        before = await lock_settings(db)
        after = edit(before)
        old, new = before.model_dump(), after.model_dump()
        if changes := {name: {"before": old[name], "after": new[name]} for name in new if new[name] != old[name]}:
            async with following_renamed_services(db, actor):
                await save_settings(db, after)
            await audit.record(db, actor, "settings.change", **changes)
    return Edited(before=before, after=after)
