"""`config_override`: read from a dict, JSON or a dict as Jinja prints it, and validated."""

import ast
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from lineway_airflow.compat import AirflowException

FIELDS = ("arguments", "envVars", "sparkConf", "javaOptions", "resourceTags")
MOST_CHARACTERS = 1_000_000


class InvalidOverride(AirflowException):
    """Names the field at fault and never quotes a value, which may be a secret."""

    def __init__(self, problem: str) -> None:
        super().__init__(f"config_override{problem}")


@dataclass(frozen=True, repr=False)
class RunConfig:
    """`arguments` is None to keep the job's own; an empty list replaces them with none."""

    arguments: list[str] | None = None
    env_vars: dict[str, str] = field(default_factory=dict)
    spark_conf: dict[str, str] = field(default_factory=dict)
    java_options: str | None = None
    tags: dict[str, str] = field(default_factory=dict)


def parse_override(override: object) -> RunConfig:
    value = _decode(override) if isinstance(override, str) else override
    if value is None:
        return RunConfig()
    if not isinstance(value, Mapping):
        raise InvalidOverride(f" must be a dict, not {type(value).__name__}")
    for name in value:
        if name not in FIELDS:
            raise InvalidOverride(f" has no field {name!r}; its fields are {', '.join(FIELDS)}")
    arguments, java_options = value.get("arguments"), value.get("javaOptions")
    return RunConfig(
        arguments=None if arguments is None else _arguments(arguments),
        env_vars=text_map(value.get("envVars"), "envVars"),
        spark_conf=text_map(value.get("sparkConf"), "sparkConf"),
        java_options=None if java_options is None else _text(java_options, "javaOptions"),
        tags=_tags(value.get("resourceTags")),
    )


def text_map(value: object, name: str) -> dict[str, str]:
    if value is None:
        return {}
    if not isinstance(value, Mapping) or not all(isinstance(key, str) and key for key in value):
        raise InvalidOverride(f".{name} must be a dict whose keys are names")
    return {key: _text(item, f"{name}[{key!r}]") for key, item in value.items()}


def _decode(text: str) -> Any:
    if len(text) > MOST_CHARACTERS:
        raise InvalidOverride(f" is longer than {MOST_CHARACTERS:,} characters")
    text = text.lstrip("\ufeff").strip()
    if not text:
        return None
    for read in (json.loads, ast.literal_eval):
        try:
            return read(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    raise InvalidOverride(" is neither JSON nor a Python dict of plain values")


def _arguments(value: object) -> list[str]:
    if not isinstance(value, list | tuple):
        raise InvalidOverride(f".arguments must be a list, not {type(value).__name__}")
    return [_text(item, f"arguments[{index}]") for index, item in enumerate(value)]


def _tags(value: object) -> dict[str, str]:
    if value is None:
        return {}
    if not isinstance(value, list) or not all(
        isinstance(tag, Mapping) and set(tag) == {"key", "value"} for tag in value
    ):
        raise InvalidOverride(".resourceTags must be a list of dicts, each with a key and a value")
    return {_text(tag["key"], "resourceTags"): _text(tag["value"], "resourceTags") for tag in value}


def _text(value: object, name: str) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | int | float):
        return str(value)
    raise InvalidOverride(f".{name} must be text, a number or a boolean, not {type(value).__name__}")
