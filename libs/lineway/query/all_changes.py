"""Gathers all that changed in a period, for a document that must be whole."""

from collections.abc import Awaitable, Callable
from typing import Any

from lineway.base.errors import TooLargeError
from lineway.query.changes import Period, stopped_edges
from lineway.query.edge_history import DatedEdgeChange, edge_history
from lineway.query.failed_runs import FailedRun, failed_runs
from lineway.query.replies import Reply, SchemaChange, StoppedEdge
from lineway.query.schemas import schema_changes
from lineway.query.turns import wait_for_large_turn
from lineway.store.database import Connection

MOST_CHANGES = 50_000
# This finds one kind of change. Its reply has `changes` and `next`.
Find = Callable[[Connection, Period, int, str | None], Awaitable[Any]]


class AllChanges(Reply):
    failed: list[FailedRun]
    schemas: list[SchemaChange]
    edges: list[DatedEdgeChange]
    stopped: list[StoppedEdge]


async def all_changes(connection: Connection, period: Period) -> AllChanges:
    await wait_for_large_turn()
    room = MOST_CHANGES

    async def every(find: Find) -> list[Any]:
        nonlocal room
        found: list[Any] = []
        cursor = None
        while True:
            page = await find(connection, period, room + 1, cursor)
            room -= len(page.changes)
            if room < 0:
                raise TooLargeError(f"Over {MOST_CHANGES:,} changes lie in this period; shorten it, or give `asset`")
            found += page.changes
            if not (cursor := page.next):
                return found

    return AllChanges(
        await every(failed_runs), await every(schema_changes), await every(edge_history), await every(stopped_edges)
    )
