"""Changes single entries of the settings, each only if it still has the value that the admin saw."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import Field

from lineway.base.errors import ConflictError, LinewayError
from lineway.base.models import Text
from lineway.rules.naming.settings import MAX_RULES, LineageSettings, checked_settings, mapping_key
from lineway.rules.naming.settings_edit import MAPPING

Setting = Literal["namespaceToServiceMapping", "tableAliases", "pathRules", "pipelineRules"]
ALIASES: Setting = "tableAliases"
PATH_RULES: Setting = "pathRules"


@dataclass(frozen=True)
class EntryChange:
    """Null stands for no entry. A path rule is a key whose value is the empty string."""

    setting: Setting
    key: Text
    before: Text | None
    after: Text | None
    position: Annotated[int | None, Field(ge=0, le=MAX_RULES, description="A new path rule's place, from 0.")] = None

    @property
    def command(self) -> list[str]:
        """These are the words of the `lineway` command that makes the change."""
        if self.after is None:
            return ["lineway", "settings", "set", self.setting, "--remove", self.key]
        if self.setting == MAPPING:
            return ["lineway", "settings", "map", self.key, self.after]
        entry = self.key if self.setting == PATH_RULES else f"{self.key}={self.after}"
        return ["lineway", "settings", "set", self.setting, "--add", entry]


class EntryChangedError(ConflictError):
    def __init__(self, change: EntryChange, found: str | None, actor: str | None = None) -> None:
        self.change, self.found = change, found
        done = f"removed {change.key}" if found is None else f"set {change.key} to {found}"
        done = f"added {change.key}" if found == "" else done
        super().__init__(f"{actor or 'Someone'} has already {done}. Nothing was changed")


def apply_changes(
    settings: LineageSettings, changes: Iterable[EntryChange]
) -> tuple[LineageSettings, list[EntryChange]]:
    """Returns the new settings, and the changes that make a difference, spelled as they are stored."""
    values, made = settings.model_dump(), []
    rules: list[str] = values[PATH_RULES]
    for change in map(_normalised, changes):
        entries = dict.fromkeys(rules, "") if change.setting == PATH_RULES else values[change.setting]
        if (found := entries.get(change.key)) != change.before:
            raise EntryChangedError(change, found)
        if change.after == found:
            continue
        if change.setting != PATH_RULES:
            entries[change.key] = change.after
            if change.after is None:
                del entries[change.key]
        elif change.after is None:
            change = replace(change, position=rules.index(change.key))
            rules[:] = [rule for rule in rules if rule != change.key]
        else:
            rules.insert(len(rules) if change.position is None else change.position, change.key)
        made.append(change)
    return checked_settings(values), made


def undoing(changes: list[EntryChange]) -> list[EntryChange]:
    return [replace(change, before=change.after, after=change.before) for change in reversed(changes)]


def _normalised(change: EntryChange) -> EntryChange:
    # A key that is there already is kept as it is, since it may have been stored with spaces around it.
    key = change.key.strip() if change.before is None else change.key
    after = change.after and change.after.strip()
    if not key:
        raise LinewayError(f"An entry of {change.setting} needs a key")
    if change.setting == PATH_RULES:
        key, after = checked_settings({PATH_RULES: [key]}).path_rules[0], None if after is None else ""
    return replace(change, key=mapping_key(key) if change.setting == MAPPING else key, after=after)
