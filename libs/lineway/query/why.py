"""Why there is, or is not, an edge between two assets."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from lineway.base.times import EARLIEST, LATEST
from lineway.query.assets import edge_details
from lineway.query.changes import Period, stopped_edges
from lineway.query.edges import View, edges_beside, edges_between
from lineway.query.graph import shortest_path
from lineway.query.lookup import Asset, load_assets
from lineway.query.namesakes import namesakes
from lineway.query.paging import Page
from lineway.query.remedies import Remedy, settings_remedy
from lineway.query.replies import GraphEdge, Reply, note
from lineway.query.run_replies import EdgeDetail, RunSummary
from lineway.query.runs import asset_runs
from lineway.query.walk import DOWN, UP, Reach, walk
from lineway.rules.naming.joining import changes_to_join
from lineway.store.database import Connection, load_queries
from lineway.store.settings import load_rules

_SQL = load_queries(__file__)
_LISTED = 50
_NAMESAKES_SOUGHT, _EDGES_TRIED = 500, 10_000
_NAMESAKE = (
    "The source's data reaches a table with the same name as one that leads to the target. If these are one table, "
    "as when a database has moved or has two host names, join them; past lineage follows."
)

Reason = Literal[
    "exists",
    "stopped",
    "superseded",
    "suppressed",
    "indirect",
    "unconnected",
    "backwards",
    "namesake",
    "same pipeline",
    "failed",
    "never written",
    "never read",
    "other sources",
]


class Finding(Reply):
    reason: Reason
    text: str
    assets: Annotated[Sequence[str], note("The assets that the text points to.")] = ()
    run: RunSummary | None = None
    fix: Annotated[Sequence[Sequence[str]], note("Commands, each as a list of its words.")] = ()
    remedy: Annotated[Remedy | None, note("The same change as `fix`, for a client to apply.")] = None


class Why(Reply):
    source: str
    target: str
    findings: Annotated[list[Finding], note("The answer, then the likely causes.")]
    edges: Annotated[list[EdgeDetail], note("The direct edges, past ones too.")]
    path: Annotated[list[GraphEdge], note("A shortest path, if no direct edge is current.")]


async def why(connection: Connection, source: Asset, target: Asset) -> Why:
    pair = _Pair(connection, source, target)
    edges = (await edge_details(connection, source, target, Page(0, _LISTED))).edges
    if any(edge.current for edge in edges):
        findings = [Finding("exists", "This edge exists."), *[each async for each in pair.stopped()]]
        return Why(source.fqn, target.fqn, findings, edges, [])
    route = await shortest_path(connection, View(), source, target)
    findings = [each async for each in pair.suppressions()]
    if edges:
        text = "This edge is in the past: its job has since replaced the target from other sources, or was retired."
        findings.append(Finding("superseded", text))
    if route.edges:
        steps = f"{len(route.edges)} steps"
        findings.append(Finding("indirect", f"No job links them directly, but data gets there in {steps}."))
    elif not findings:
        onward = "the search for a longer path gave up" if route.truncated else "no path joins them"
        findings.append(Finding("unconnected", f"No event links them directly, and {onward}."))
    if not route.edges:
        findings += [each async for each in pair.namesakes()]
    if findings[0].reason == "unconnected":
        findings += [each async for each in pair.causes()]
    if not route.edges:
        findings += [each async for each in pair.other_sources()]
    return Why(source.fqn, target.fqn, findings, edges, route.edges)


@dataclass
class _Pair:
    connection: Connection
    source: Asset
    target: Asset

    async def stopped(self) -> AsyncIterator[Finding]:
        source, target = self.source, self.target
        keys = {edge.key for edge in await edges_between(self.connection, View(), source.id, target.id)}
        period = Period(EARLIEST, LATEST, keys, {source.id, target.id})
        for edge in (await stopped_edges(self.connection, period, _LISTED, None)).changes:
            text = f"{edge.pipeline} has since completed a run without it."
            if edge.source == source.fqn and edge.job_stopped:
                retire = ["lineway", "correct", "retire-job", edge.job_namespace, edge.job]
                remedy = Remedy(
                    "Retire the job", {"kind": "retire-job", "namespace": edge.job_namespace, "job": edge.job}
                )
                yield Finding("stopped", f"{text} If its job is gone for good, retire it.", fix=[retire], remedy=remedy)
            elif edge.source == source.fqn:
                yield Finding("stopped", f"{text} Its job still runs, but reads or writes other datasets.")

    async def suppressions(self) -> AsyncIterator[Finding]:
        for row in await self.connection.fetch(_SQL["suppressions"], self.source.id, self.target.id):
            text = f"Jobs report this edge, but {row['made_by']} has suppressed it"
            text += f": {row['reason']}" if row["reason"] else "."
            undo = ["lineway", "correct", "undo", str(row["id"])]
            yield Finding("suppressed", text, fix=[undo], remedy=Remedy("Restore the edge", undo=row["id"]))

    async def namesakes(self) -> AsyncIterator[Finding]:
        """Finds the table nearest the target at which the source's data arrives under another name."""
        nearest = list(await self._reached(self.target, UP))[:_NAMESAKES_SOUGHT]
        upstream = await load_assets(self.connection, nearest)
        alike = await namesakes(self.connection, upstream.values())
        downstream = await self._reached(self.source, DOWN) if alike else {}
        for table in (upstream[each] for each in nearest if each in alike):
            others = [other for other in alike[table.id] if other.id in downstream]
            if others and (table, others) != (self.target, [self.source]):
                names = [each.fqn for each in (*others, table)]
                changes = changes_to_join(await load_rules(self.connection), [each.fqn for each in (table, *others)])
                remedy = settings_remedy("Join the tables", changes) if changes else None
                yield Finding("namesake", _NAMESAKE, names, fix=[each.command for each in changes], remedy=remedy)
                return

    async def _reached(self, start: Asset, direction: int) -> dict[int, None]:
        """Gives `start` and the assets that it reaches, nearest first."""
        depths = {direction: _EDGES_TRIED}
        steps = await walk(self.connection, View(), [Reach(start.id, direction)], depths, _EDGES_TRIED)
        return dict.fromkeys([start.id, *(step.far for step in steps)])

    async def causes(self) -> AsyncIterator[Finding]:
        connection, source, target = self.connection, self.source, self.target
        if (await shortest_path(connection, View(), target, source)).edges:
            yield Finding("backwards", "Data flows the other way.")
            return
        add_edge = [["lineway", "correct", "add-edge", source.fqn, target.fqn]]
        if shared := await connection.fetchrow(_SQL["shared_pipeline"], source.id, target.id):
            text = f"The pipeline {shared['fqn']} reads the one and writes the other, but "
            if shared["same_run"]:
                text += "its column lineage ties that input to other outputs."
            else:
                text += "never in one step. Lineway cannot see data that passes between steps in memory."
            remedy = Remedy("Add the edge", {"kind": "add-edge", "source": source.fqn, "target": target.fqn})
            yield Finding("same pipeline", text, fix=add_edge, remedy=remedy)
        (used,) = await connection.fetch(_SQL["used"], source.id, target.id)
        if not used["written"]:
            yield Finding("never written", "No job has reported writing the target. Does its job send events here?")
        elif not used["read"]:
            yield Finding("never read", "No job has reported reading the source.")
        for use in (await asset_runs(connection, target, "write", 1, None)).runs:
            if use.run.state in ("FAIL", "ABORT"):
                text = "The last run that wrote the target failed, perhaps before it had reported all its inputs."
                yield Finding("failed", text, run=use.run)

    async def other_sources(self) -> AsyncIterator[Finding]:
        edges, _ = await edges_beside(self.connection, View(), [self.target.id], [], _LISTED)
        if assets := await load_assets(self.connection, {edge.source for edge in edges}):
            yield Finding("other sources", "The target is built from these.", sorted(a.fqn for a in assets.values()))
