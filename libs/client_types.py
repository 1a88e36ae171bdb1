"""Generates the Python client's reply types from the OpenAPI document. `services/web/api_types.py` runs it."""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

TYPES = Path(__file__).parent / "lineway/client/replies.py"
_HEADING = '"""The replies of the API. `python services/web/api_types.py` generates this file: do not edit it."""'
_OPTIONS = """
    --input-file-type openapi --output-model-type msgspec.Struct --target-python-version 3.11 --keyword-only
    --snake-case-field --enum-field-as-literal all --output-datetime-class datetime --collapse-root-models
    --use-schema-description --use-single-line-docstring --disable-future-imports --no-formatters
"""
# The rest, such as lengths and patterns, has been checked by the server.
_SHAPE = {"$ref", "type", "format", "enum", "const", "anyOf", "oneOf", "items", "prefixItems", "additionalProperties"}


def client_types(document: dict[str, Any]) -> str:
    """Returns the source of a class for each reply to a read, and for all that those hold."""
    schemas = document["components"]["schemas"]
    reads = [
        operation["responses"].get("200")
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
        if method == "get" or path.endswith(("/sql/lineage", "/check", "/names/short"))
    ]
    shapes: dict[str, Any] = {}
    while missing := set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps([reads, shapes]))) - set(shapes):
        shapes |= {name: _class_shape(schemas[name]) for name in missing}
    source = json.dumps(document | {"paths": {}, "components": {"schemas": dict(sorted(shapes.items()))}})
    code = _run(source, "datamodel_code_generator", *_OPTIONS.split(), "--custom-file-header", _HEADING)
    code = _run(code, "ruff", "check", "--fix-only", "--unsafe-fixes", "--silent", "--stdin-filename", str(TYPES))
    return _run(code, "ruff", "format", "--stdin-filename", str(TYPES))


def _class_shape(schema: dict[str, Any]) -> dict[str, Any]:
    if "properties" not in schema:
        return _shape(schema)
    if schema.get("additionalProperties"):  # A class would lose the fields that the document does not list.
        return {"type": "object"}
    fields = schema["properties"]
    return {
        "type": "object",
        "description": schema.get("description"),
        "properties": {name: _shape(field) for name, field in fields.items()},
        "required": [name for name in fields if name in schema.get("required", ()) or "default" in fields[name]],
    }


def _shape(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_shape(each) for each in schema]
    return {key: _shape(schema[key]) for key in schema if key in _SHAPE} if isinstance(schema, dict) else schema


def _run(text: str, *command: str) -> str:
    return subprocess.check_output([sys.executable, "-m", *command], input=text, text=True)
