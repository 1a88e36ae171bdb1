"""Finds the jobs that make a table, and the SQL with which they last did."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from asyncpg import Record

from lineway.query.profiles import job_profiles
from lineway.rules.lineage.evidence import unstamp
from lineway.rules.reading.scripts import VIEW_JOB
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)
_CREATES, _REFRESHES = re.compile(r"\bcreate\s", re.I), re.compile(r"\brefresh materialized view\b", re.I)
_VARIANTS_CONSULTED = 5


class StoredSql(NamedTuple):
    texts: Sequence[str] = ()  # The newest comes first.
    reads: Collection[int] = ()
    wrapped: bool = False  # The texts are what dbt makes of a snapshot's query.


async def load_writers(connection: Connection, assets: Collection[int]) -> dict[int, list[Record]]:
    found = defaultdict(list)
    for row in await connection.fetch(_SQL["writers"], assets):
        found[row["asset"]].append(row)
    return found


async def last_definition(connection: Connection, writers: Sequence[Record]) -> StoredSql:
    """A job's own text comes before the catalog's, which the database has rewritten. A refresh defines nothing."""
    completed = [row for row in writers if row["defines"] and row["completed"]]
    completed.sort(key=lambda row: (row["job_type"] != VIEW_JOB, row["completed"]), reverse=True)
    for row in completed[:_VARIANTS_CONSULTED]:
        steps = [] if row["query"] or not row["key"] else await connection.fetch(_SQL["statements"], row["key"])
        ids = [unstamp(each["query"], int) for each in steps or [row] if each["query"]]
        texts = [each["text"] for each in await connection.fetch(_SQL["texts"], ids) if each["text"]]
        if not any(map(_REFRESHES.search, texts)):
            reads = {each["asset"] for each in await connection.fetch(_SQL["reads"], row["variant"])}
            texts = list(filter(_CREATES.search, texts)) if steps else texts
            return StoredSql(texts, reads, bool(steps) and row["job_type"] == "SNAPSHOT")
    return StoredSql()


async def tables_of_file(connection: Connection, path: str, sources: Collection[int]) -> list[str]:
    """Gives the tables that the dbt model in this file has written. It is sought among the readers of its sources."""
    rows = await connection.fetch(_SQL["models_reading"], sources)
    profiles = await job_profiles(connection, {row["job"] for row in rows})
    files = ((row["fqn"], profiles[row["job"]].location) for row in rows)
    return sorted({table for table, file in files if file and f"/{path}".endswith(f"/{file}")})
