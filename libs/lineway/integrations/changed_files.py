"""Turns the paths that a change touches into the files of a check, through dbt's manifest if that is among them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from lineway.base.errors import LinewayError
from lineway.integrations.files.opening import STANDARD_INPUT, plain_suffix, read_text
from lineway.integrations.files.sql_scripts import read_sql
from lineway.rules.sql.dialects import Dialect, dialect_of

File = dict[str, str | None]
_MAX_MANIFEST = 1_000_000_000
_TABLES = ("model", "snapshot")


class _Config(msgspec.Struct):
    materialized: str | None = None


class _Cte(msgspec.Struct):
    id: str


class _Node(msgspec.Struct):
    original_file_path: str
    resource_type: str = "macro"
    relation_name: str | None = None
    language: str = "sql"
    compiled_code: str | None = None
    extra_ctes: list[_Cte] = []
    config: _Config | None = None


class _Metadata(msgspec.Struct):
    dbt_schema_version: str
    adapter_type: str | None = None


class _Manifest(msgspec.Struct):
    metadata: _Metadata
    nodes: dict[str, _Node]
    macros: dict[str, _Node] = {}
    disabled: dict[str, list[_Node]] | None = None


def changed_files(paths: Sequence[Path]) -> tuple[list[File], Dialect | None]:
    """Also gives the dialect, if a manifest shows it."""
    manifests = [path for path in paths if "manifest" in path.name.lower() and plain_suffix(path) == ".json"]
    if len(manifests) > 1:
        raise LinewayError(f"Give one dbt manifest, not {' and '.join(map(str, manifests))}")
    if not manifests:
        return list(map(_plain, paths)), None
    try:
        manifest = msgspec.json.decode(read_text(manifests[0], _MAX_MANIFEST), type=_Manifest)
    except (msgspec.DecodeError, RecursionError) as error:
        raise LinewayError(f"{manifests[0]} is not a dbt manifest: {error}") from None
    dialect = dialect_of(manifest.metadata.adapter_type)
    files = list(_through(manifest, [path for path in paths if path not in manifests]))
    return files, None if dialect == "generic" else dialect


def _plain(path: Path) -> File:
    """A list of changed paths names deleted files too."""
    exists = path == STANDARD_INPUT or path.exists()
    return {"path": path.as_posix(), "sql": read_sql(path) if exists else None}


def _through(manifest: _Manifest, paths: Sequence[Path]) -> Iterator[File]:
    """A macro, a YAML file or a folder can change any model, so then all are checked, as they are with no path."""
    by_path: dict[str, list[str]] = {}
    for id, node in (manifest.nodes | manifest.macros).items():
        by_path.setdefault(_slashed(node.original_file_path), []).append(id)
    disabled = {_slashed(node.original_file_path) for nodes in (manifest.disabled or {}).values() for node in nodes}
    touched: set[str] = set()
    everything = not paths
    for path in paths:
        parts = _slashed(str(path)).split("/")
        endings = ["/".join(parts[start:]) for start in range(len(parts))]  # The project may be in a subfolder.
        ids, suffix = next((by_path[each] for each in endings if each in by_path), []), plain_suffix(path)
        touched.update(ids)
        if suffix in (".yml", ".yaml") or path.is_dir() or any(id in manifest.macros for id in ids):
            everything = True
        elif not ids and (not disabled.isdisjoint(endings) or (suffix in (".csv", ".py") and not path.exists())):
            yield {"path": path.as_posix(), "sql": None}
        elif not ids and suffix == ".sql":
            yield _plain(path)
    for id, node in manifest.nodes.items():
        file = _slashed(node.original_file_path)
        if node.resource_type == "seed" and id in touched:
            yield {"path": file, "sql": f"DELETE FROM {node.relation_name}"}
        if node.resource_type not in _TABLES or (node.config and node.config.materialized == "ephemeral"):
            continue
        if everything or id in touched or any(each.id in touched for each in node.extra_ctes):
            yield {"path": file, "sql": _compiled(node), "table": node.relation_name}
    if any(_is_uncompiled(manifest.nodes[id]) for id in touched & manifest.nodes.keys()):
        raise LinewayError("The manifest has no compiled SQL for a changed model; run `dbt compile` first")


def _compiled(node: _Node) -> str | None:
    if _is_uncompiled(node):
        raise LinewayError(f"The manifest has no compiled SQL for {node.original_file_path}; run `dbt compile` first")
    return node.compiled_code if node.language == "sql" else None


def _is_uncompiled(node: _Node) -> bool:
    return node.resource_type in _TABLES and node.language == "sql" and node.compiled_code is None


def _slashed(path: str) -> str:
    return path.replace("\\", "/")
