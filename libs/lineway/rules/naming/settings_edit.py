"""An edit changes only the settings that it names, so two admins who edit at once do not undo each other."""

from typing import Any, Final, Literal

from pydantic import ConfigDict, Field

from lineway.base.errors import LinewayError
from lineway.base.models import Model, Text
from lineway.rules.naming.settings import LineageSettings, checked_settings, mapping_key

MAPPING: Final = "namespaceToServiceMapping"
Collection = Literal[
    "namespaceToServiceMapping", "eventTypeFilter", "pathRules", "tableAliases", "pipelineRules", "tagRules"
]


class SettingsEdit(Model):
    """Removals come first, then replacements, then additions."""

    model_config = ConfigDict(extra="forbid")

    remove: dict[Collection, list[Text]] = Field({}, description="Items of lists, or keys. Each must be there.")
    replace: LineageSettings | None = Field(None, description="Only the settings that it names are replaced.")
    add: LineageSettings | None = Field(None, description="Items for lists, and pairs for mappings.")

    def applied_to(self, settings: LineageSettings) -> LineageSettings:
        values = settings.model_dump()
        for collection, entries in self.remove.items():
            values[collection] = _without(collection, values[collection], entries)
        values |= _given_values(self.replace)
        for name, added in _given_values(self.add).items():
            if isinstance(added, dict):
                values[name] |= added
            elif isinstance(added, list):
                values[name] = list(dict.fromkeys(values[name] + added))
            else:
                raise LinewayError(f"{name} is not a list or a mapping; replace it instead of adding to it")
        return checked_settings(values)


def _given_values(settings: LineageSettings | None) -> dict[str, Any]:
    return settings.model_dump(exclude_unset=True) if settings else {}


def _without(name: str, current: list[str] | dict[str, str], entries: list[str]) -> list[str] | dict[str, str]:
    if isinstance(current, list):
        entries = checked_settings({name: entries}).model_dump()[name]
    unwanted = set(map(mapping_key, entries) if name == MAPPING else entries)
    if missing := unwanted.difference(current):
        raise LinewayError(f"{name} has no {min(missing)!r}; see `lineway settings get {name}`")
    kept = [each for each in current if each not in unwanted]
    return kept if isinstance(current, list) else {key: current[key] for key in kept}
