"""Writes the records of an export as Parquet tables, a batch at a time. docs/python.md describes the tables."""

import io
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
import pyarrow.parquet as pq

_BATCH_BYTES = 16 << 20  # Each batch becomes a row group.
_TEXT, _FLAG, _TIME = pa.string(), pa.bool_(), pa.timestamp("us", "UTC")


def _list_of(**fields: pa.DataType) -> pa.DataType:
    return pa.list_(pa.struct(fields))


_ASSET_COLUMNS = _list_of(name=_TEXT, type=_TEXT, description=_TEXT, depth=pa.int32())
_EDGE_COLUMNS = _list_of(
    source=_TEXT, target=_TEXT, type=_TEXT, subtypes=pa.list_(_TEXT), masking=_FLAG, broken=_FLAG, expression=_TEXT
)
# These are the fields that are kept of each kind of record, by their names in JSON.
_RECORDS = {
    "asset": {
        **dict.fromkeys(("fqn", "kind", "service", "type", "description"), _TEXT),
        "owners": pa.list_(_TEXT),
        "tags": _list_of(key=_TEXT, value=_TEXT, column=_TEXT),
        "dropped": _FLAG,
        "columns": _ASSET_COLUMNS,
    },
    "pipeline": dict.fromkeys(("fqn", "namespace", "name"), _TEXT),
    "run": {
        **dict.fromkeys(("namespace", "runId", "job", "jobType", "engine", "pipeline", "state"), _TEXT),
        **{"childFailed": _FLAG, "startedAt": _TIME, "endedAt": _TIME, "error": _TEXT},
    },
    "edge": {
        **dict.fromkeys(("source", "target", "pipeline", "basis"), _TEXT),
        **{"current": _FLAG, "firstSeen": _TIME, "lastSeen": _TIME, "supersededAt": _TIME, "columns": _EDGE_COLUMNS},
    },
}
_NAMES_IN_TABLES = {
    **{"runId": "run_id", "jobType": "job_type", "childFailed": "child_failed", "startedAt": "started_at"},
    **{"endedAt": "ended_at", "current": "is_current", "firstSeen": "first_seen", "lastSeen": "last_seen"},
    "supersededAt": "superseded_at",
}


def write_tables(lines: Iterable[bytes], folder: Path) -> dict[str, int]:
    """Return how many rows each table has. The files of an earlier export stay until all the new ones are whole."""
    folder.mkdir(parents=True, exist_ok=True)
    empty = dict(table for kind in _RECORDS for table in _tables(kind, pa.schema(_RECORDS[kind]).empty_table()))
    counts = dict.fromkeys(empty, 0)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as draft, ExitStack() as files:
        paths = {name: Path(draft, f"{name}.parquet") for name in empty}
        writers = {
            name: files.enter_context(pq.ParquetWriter(path, empty[name].schema, compression="zstd"))
            for name, path in paths.items()
        }
        for kind, batch in _batches(lines):
            for name, table in _tables(kind, _parse(kind, batch)):
                writers[name].write_table(table)
                counts[name] += len(table)
        files.close()
        for path in paths.values():
            path.replace(folder / path.name)
    return counts


def _batches(lines: Iterable[bytes]) -> Iterator[tuple[str, bytearray]]:
    """Yield runs of lines of one kind. Each line starts with its kind, as in `{"record":"edge",`."""
    kind, batch = b"", bytearray()
    for line in lines:
        next_kind = line.split(b'"', 4)[3]
        if batch and (next_kind != kind or len(batch) > _BATCH_BYTES):
            yield kind.decode(), batch
            batch = bytearray()
        kind = next_kind
        batch += line
    if batch:
        yield kind.decode(), batch


def _parse(kind: str, batch: bytearray) -> pa.Table:
    fields = pyarrow.json.ParseOptions(pa.schema(_RECORDS[kind]), unexpected_field_behavior="ignore")
    # A line may not span blocks, and an asset with many columns has a long one.
    blocks = pyarrow.json.ReadOptions(block_size=len(batch) + 1)
    return pyarrow.json.read_json(io.BytesIO(batch), blocks, fields).combine_chunks()


def _tables(kind: str, records: pa.Table) -> Iterator[tuple[str, pa.Table]]:
    kept = records.select([name for name in records.column_names if name != "columns"])
    yield f"{kind}s", kept.rename_columns([_NAMES_IN_TABLES.get(name, name) for name in kept.column_names])
    if kind == "asset":
        owners, columns = _unnest(records)
        starts = records["columns"].combine_chunks().offsets.take(owners)
        position = pc.subtract(pa.array(range(1, len(owners) + 1), pa.int32()), starts)
        yield "columns", pa.table({"asset": records["fqn"].take(owners), "position": position} | columns)
    elif kind == "edge":
        owners, columns = _unnest(records)
        edges = {name: records[name].take(owners) for name in ("source", "target", "pipeline")}
        ends = {f"{end}_column": columns.pop(end) for end in ("source", "target")}
        yield "column_edges", pa.table(edges | ends | columns)


def _unnest(records: pa.Table) -> tuple[pa.Array, dict[str, pa.Array]]:
    """Return, for all items of `columns`, the number of each one's record and the values of each field."""
    lists = records["columns"].combine_chunks()
    items = lists.flatten()
    return pc.list_parent_indices(lists), {field.name: items.field(field.name) for field in items.type}
