"""Settings as people write them, in a file or on the command line."""

import difflib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lineway.base.errors import LinewayError
from lineway.integrations.files.documents import read_records
from lineway.integrations.files.opening import label, open_text
from lineway.integrations.files.records import Record
from lineway.rules.naming.settings import LineageSettings, checked_settings

DEFAULTS = LineageSettings().model_dump()
_NAMES = {name.lower(): name for name in DEFAULTS}


def setting_name(typed: object) -> str:
    """`path-rules` and `PATH_RULES` are `pathRules`."""
    letters = re.sub(r"[\s_-]", "", str(typed)).lower()
    if letters in _NAMES:
        return _NAMES[letters]
    close = difflib.get_close_matches(letters, _NAMES, n=1)
    hint = f"did you mean {_NAMES[close[0]]}?" if close else f"they are {', '.join(DEFAULTS)}"
    raise LinewayError(f"No setting is named {typed!r}; {hint}")


def read_changes(path: Path) -> dict[str, Any]:
    """Return the settings in a YAML or JSON file: at its top, or under `config_value` as the API gives them."""
    with open_text(path) as file:
        documents = [each.value for each in read_records(file) if isinstance(each, Record)]
    given = documents[0] if len(documents) == 1 else None
    if isinstance(given, dict):
        given = given.get("config_value", given)
    if not isinstance(given, dict) or not given:
        raise LinewayError(f"{label(path)} must hold one block of settings, as `lineway settings get` prints it")
    changes = {setting_name(name): value for name, value in given.items()}
    if len(changes) < len(given):
        raise LinewayError(f"{label(path)} names a setting twice, in two spellings; keep one")
    return changes


def checked(changes: Mapping[str, Any]) -> dict[str, Any]:
    """Validate the settings, and return them as they would be stored."""
    values = {name: tidy(name, value) for name, value in changes.items()}
    return checked_settings(values).model_dump(exclude_unset=True)


def tidy(name: str, value: Any) -> Any:
    if isinstance(value, str):
        value = [value] if isinstance(DEFAULTS[name], list) else value.strip()
    if name == "eventTypeFilter" and isinstance(value, list):
        return [word for item in value for word in str(item).upper().replace(",", " ").split()]
    return value
