"""Reads a JSON or YAML file that a person wrote or exported."""

import re
from collections.abc import Container, Iterator

import yaml

from lineway.base.errors import LinewayError
from lineway.integrations.files.json_records import JsonRecords
from lineway.integrations.files.opening import TextFile
from lineway.integrations.files.records import MalformedError, Record, Wrapper
from lineway.integrations.files.yaml_records import yaml_records

YAML_SUFFIXES = (".yaml", ".yml")
_OPENS_JSON = re.compile(r"\s*(?:[\[{]|//)")
_LAYOUT_SPACES = re.compile(r"(?:^|(?<=[:,-]))[ \xa0]+")
_PASTING_HINTS = {r"(?m)^```": "remove the lines of ```"}
_JSON_HINTS = _PASTING_HINTS | {
    r",\s*[\]}]": "remove the comma before a closing bracket",
    r":\s*(?:NaN|-?Infinity)\b": "write null for NaN and Infinity",
}
_YAML_HINTS = _PASTING_HINTS | {r"\n\t": "indent with spaces, not tabs"}


def read_records(file: TextFile, list_keys: Container[str] = ()) -> Iterator[Record | Wrapper]:
    """Yield the records of every document. JSON Lines holds several, and so does YAML with `---` between them."""
    is_named_json = file.suffix == ".json" and file.head.strip()  # An empty file is valid only as YAML.
    is_json = is_named_json or (file.suffix not in YAML_SUFFIXES and _OPENS_JSON.match(file.head))
    try:
        if is_json:
            yield from JsonRecords(file.pieces(), list_keys, handwritten=True)
        else:
            yield from yaml_records(map(_with_plain_spaces, file.pieces()), list_keys)
    except MalformedError as error:
        hints = _JSON_HINTS if is_json else _YAML_HINTS
        hint = next((f"; {advice}" for sign, advice in hints.items() if re.search(sign, file.head)), "")
        raise LinewayError(f"{file.name}:{error.line}: {error}{hint}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise LinewayError(f"{file.name}: {error}") from None


def _with_plain_spaces(line: str) -> str:
    """YAML copied from a web page is laid out with no-break spaces, which YAML would take for letters."""
    return _LAYOUT_SPACES.sub(lambda spaces: " " * len(spaces[0]), line) if "\xa0" in line else line
