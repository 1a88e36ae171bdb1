"""Writes and reads the change feed. Triggers note the changes of edges and the failures of runs."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import timedelta
from typing import Any

import msgspec
from asyncpg import Record

from lineway.rules.lineage.evidence import Report, decode
from lineway.store.database import Connection, load_queries

Change = dict[str, Any]
_SQL = load_queries(__file__)
_NUL = re.compile(r"(?<!\\)((?:\\\\)*)\\u0000")


def storable_json(value: object) -> str:
    """Postgres cannot store a NUL, which a producer may have put in a name or an error."""
    return _NUL.sub(r"\1\\ufffd", msgspec.json.encode(value).decode())


async def note_changes(connection: Connection, kind: str, changes: Sequence[tuple[int, Mapping[str, object]]]) -> None:
    """Each change is an asset with some further fields. Call this in the transaction that makes the changes."""
    if changes:
        details = [storable_json(detail) for _, detail in changes]
        await connection.execute(_SQL["note"], kind, [asset for asset, _ in changes], details)


async def number_changes(connection: Connection) -> int:
    """Gives positions to the changes that are committed, and returns the last. Call it outside any transaction."""
    return int(await connection.fetchval("SELECT number_changes()"))


async def last_expired(connection: Connection) -> int:
    return int(await connection.fetchval("SELECT expired FROM feed_state"))


async def read_changes(connection: Connection, after: int, limit: int, denied: Collection[int] = ()) -> list[Change]:
    """A change that the restrictions `denied` cover keeps its position, and has the type `hidden`."""
    rows = await connection.fetch(_SQL["read"], after, limit, denied)
    return [change for row in rows for change in _changes(row, range(after + 1, after + limit + 1))]


async def expire_changes(connection: Connection, kept_for: timedelta) -> None:
    while await connection.fetchval(_SQL["expire"], kept_for):
        pass


async def denied_to(connection: Connection, groups: Collection[str]) -> list[int]:
    """Returns the restrictions that shut out an audience which is in these groups."""
    return list(await connection.fetchval(_SQL["denied"], groups))


def _changes(row: Record, wanted: range) -> Iterator[Change]:
    names, detail = msgspec.json.decode(row["names"]), msgspec.json.decode(row["detail"])
    if row["run"]:
        del detail["report"]
        detail["job"] = decode(row["report"], Report).job_name if row["report"] else None
    columns = {"asset": row["assets"]} if row["assets"] else {}
    if row["sources"]:
        columns = {"source": row["sources"], "target": row["assets"], "pipeline": row["pipelines"]}
    count, hidden = max(len(row["assets"]), 1), set(row["hidden"] or ())
    for index, position in enumerate(range(row["position"] - count + 1, row["position"] + 1)):
        if position not in wanted:
            continue
        ids = {field: column[index] for field, column in columns.items()}
        if row["all_hidden"] or not hidden.isdisjoint(ids.values()):
            yield {"position": position, "type": "hidden", "at": row["at"]}
        else:
            named = {field: names.get(str(each)) for field, each in ids.items()}
            yield {"position": position, "type": row["type"], "at": row["at"], **named, **detail}
