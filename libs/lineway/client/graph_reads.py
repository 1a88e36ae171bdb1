"""The reads that follow edges."""

from collections.abc import Iterable, Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypedDict, Unpack

import msgspec

from lineway.base.errors import LinewayError
from lineway.client import replies
from lineway.client.connection import PREFIX, Connection, P, Time
from lineway.client.joining import join_graphs, join_impacts, join_lists

_MOST_EDGES = 100_000


class Around(TypedDict, total=False):
    """Keeps a list of changes to those within so many edges of an asset. Each depth is 3 by default."""

    asset: str | None
    upstream: int
    downstream: int


class GraphReads(Connection):
    def graph(
        self,
        asset: str | None = None,
        column: str | None = None,
        *,
        pipeline: str | None = None,
        namespace: str | None = None,
        upstream: int = 3,
        downstream: int = 3,
        at: Time | None = None,
        since: Time | None = None,
        past: bool = False,
        columns: bool = False,
        indirect: bool = False,
        limit: int | None = None,
    ) -> replies.Graph:
        """Return what lies around an asset, a column or a pipeline. With `limit`, it is one page of as many edges."""
        start = {"asset": asset, "column": column, "pipeline": pipeline, "namespace": namespace}
        view = {"at": at, "since": since, "past": past, "columns": columns, "indirect": indirect}
        depths = {"upstream": upstream, "downstream": downstream}
        return join_graphs(self._walk(replies.Graph, "/graph", limit, **start, **view, **depths))

    def impact(
        self,
        asset: str,
        column: str | None = None,
        *,
        depth: int | None = None,
        since: Time | None = None,
        limit: int | None = None,
    ) -> replies.Impact:
        """Return all that a change would affect. An empty answer is an all-clear only if it is `complete`."""
        pages = self._walk(replies.Impact, "/impact", limit, asset=asset, column=column, depth=depth, since=since)
        return join_impacts(pages)

    def path(self, source: str, target: str, *, at: Time | None = None) -> replies.Route:
        """Return a shortest path between two assets."""
        return self._get(replies.Route, "/path", source=source, target=target, at=at)

    def edge(
        self, source: str, target: str, *, at: Time | None = None, limit: int | None = None
    ) -> replies.EdgeDetails:
        """Return the column lineage, SQL and last run of each pipeline's edge between two assets."""
        return self._list(replies.EdgeDetails, "/edge", "edges", limit, source=source, target=target, at=at)

    def why(self, source: str, target: str) -> replies.Why:
        """Explain why there is, or is not, an edge between two assets."""
        return self._get(replies.Why, "/why", source=source, target=target)

    def changes(
        self, since: Time, until: Time | None = None, *, limit: int | None = None, **around: Unpack[Around]
    ) -> replies.Changes:
        """List the edges and column edges that came or went, everywhere or around `asset`."""
        period = {"from": since, "to": until, **around}
        return self._list(replies.Changes, "/changes", "changes", limit, **period)

    def edge_history(
        self, since: Time, until: Time | None = None, *, limit: int | None = None, **around: Unpack[Around]
    ) -> replies.EdgeHistory:
        """List each time that an edge came, went or changed, newest first, even if that was undone later."""
        period = {"from": since, "to": until, **around}
        return self._list(replies.EdgeHistory, "/changes/edges", "changes", limit, **period)

    def failed_runs(
        self, since: Time, until: Time | None = None, *, limit: int | None = None, **around: Unpack[Around]
    ) -> replies.FailedRuns:
        """List the runs that failed or were aborted, newest first, each with the step that is to blame."""
        period = {"from": since, "to": until, **around}
        return self._list(replies.FailedRuns, "/changes/failed", "changes", limit, **period)

    def all_changes(self, since: Time, until: Time | None = None, **around: Unpack[Around]) -> replies.AllChanges:
        """Return the failed runs, changes of columns and edges, and stopped edges from one snapshot."""
        period = {"from": since, "to": until, **around}
        return self._get(replies.AllChanges, "/changes/all", **period)

    def schema_changes(
        self, since: Time, until: Time | None = None, *, limit: int | None = None, **around: Unpack[Around]
    ) -> replies.SchemaChanges:
        """List the columns that were added, removed or retyped, and the assets that were dropped."""
        period = {"from": since, "to": until, **around}
        return self._list(replies.SchemaChanges, "/changes/schemas", "changes", limit, **period)

    def stopped_edges(
        self, since: Time, until: Time | None = None, *, limit: int | None = None, **around: Unpack[Around]
    ) -> replies.StoppedEdges:
        """List the current edges that their pipeline's latest complete run did not report."""
        period = {"from": since, "to": until, **around}
        pages = list(self._sized_pages(replies.StoppedEdges, "/changes/stopped", "changes", limit, **period))
        same_tables = {service: others for page in pages for service, others in page.same_tables.items()}
        return msgspec.structs.replace(join_lists(pages, "changes"), same_tables=same_tables)

    def tagged(self, tag: str, *, limit: int | None = None) -> replies.Tagged:
        """Return everywhere that a tag has reached. With `limit`, it is one page of as many columns."""
        return join_lists(self._walk(replies.Tagged, "/tagged", limit, _MOST_EDGES // 2, tag=tag), "columns")

    def sql_lineage(self, sql: str, *, dialect: str | None = None, within: str | None = None) -> replies.SqlLineage:
        """Return a script's column lineage against the known schemas. Nothing is stored."""
        script = {"sql": sql, "dialect": dialect, "within": within}
        return self._request(replies.SqlLineage, "POST", f"{PREFIX}/sql/lineage", json=script)

    def check(
        self, files: Iterable[Mapping[str, str | None]], *, dialect: str | None = None, within: str | None = None
    ) -> replies.SqlCheck:
        """Return what changed SQL would reach. Each file has a `path` and its `sql`, and a lone query its `table`."""
        change = {"files": list(map(dict, files)), "dialect": dialect, "within": within}
        return self._request(replies.SqlCheck, "POST", f"{PREFIX}/sql/check", json=change)

    def unread_sql(self, *, limit: int | None = None) -> replies.UnreadSqlList:
        """List the jobs whose latest SQL could not be wholly followed."""
        return self._list(replies.UnreadSqlList, "/sql/unread", "unread", limit)

    def export(self, *, details: bool = False) -> Iterator[dict[str, Any]]:
        """Stream every asset, pipeline, run and edge from one snapshot. Each has its kind under `record`."""
        return map(msgspec.json.decode, self._lines("/export", details=details))

    def export_parquet(self, folder: str | Path) -> dict[str, int]:
        """Write the whole graph as Parquet files, and count each table's rows. It needs PyArrow."""
        if not find_spec("pyarrow"):
            raise LinewayError("Parquet needs PyArrow in the same environment as Lineway: pip install pyarrow")
        from lineway.client.parquet import write_tables  # PyArrow takes long to import, and may be absent.

        return write_tables(self._lines("/export", details=True), Path(folder))

    def _walk(
        self, kind: type[P], route: str, limit: int | None, most: int = _MOST_EDGES, /, **params: object
    ) -> list[P]:
        """The server walks from the start again for each page, so pages are as large as it allows."""
        if limit is None:
            return list(self._pages(kind, route, **params, limit=most))
        return [self._get(kind, route, **params, limit=limit)]
