"""Reads a JSON or YAML file that a person wrote or exported."""

import json
from collections import Counter
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any

import yaml

from lineway.files.opening import plain_suffix
from lineway.runtime.errors import LinewayError

_KEPT_TAGS = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")


class _TextLoader(yaml.CSafeLoader):
    """Scalars stay text: a column called `no` or `010` is neither false nor eight."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag in _KEPT_TAGS]
        for first, resolvers in yaml.CSafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        keys = [key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
        _refuse_repeats(keys, f" in the block at line {node.start_mark.line + 1}")
        return super().construct_mapping(node, deep)


def parse_documents(text: str, name: str) -> list[Any]:
    """Every document in the text: there are several in JSON Lines, and in YAML with `---` between them."""
    try:
        suffix = plain_suffix(Path(name))
        if suffix == ".json" or (suffix not in (".yaml", ".yml") and text.lstrip().startswith(("{", "["))):
            return _json_documents(text)
        return [document for document in yaml.load_all(text, _TextLoader) if document is not None]
    except json.JSONDecodeError as error:
        raise LinewayError(f"{name}:{error.lineno}: not valid JSON: {error.msg} (column {error.colno})") from None
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "; indent with spaces, not tabs" if "\n\t" in text else ""
        raise LinewayError(f"{name}{line}: not valid YAML: {error.problem}{hint}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise LinewayError(f"{name}: {error}") from None


def _json_documents(text: str) -> list[Any]:
    decoder = json.JSONDecoder(object_pairs_hook=_object, parse_int=str, parse_float=str)
    documents, position = [], 0
    while position < len(text):
        if text[position].isspace():
            position += 1
        else:
            document, position = decoder.raw_decode(text, position)
            documents.append(document)
    return documents


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        _refuse_repeats((key for key, _ in pairs), " in one object")
    return members


def _refuse_repeats(keys: Iterable[str], where: str) -> None:
    for key, count in Counter(keys).items():
        if count > 1:
            raise ValueError(f"{key!r} is given {count} times{where}; keep one")
