"""The graph around an asset, a column or a pipeline, and the path between two assets."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from lineway.query.column_path import ColumnPath
from lineway.query.edges import Edge, EdgeKey, View, assets_with_more, edges_of_pipeline
from lineway.query.lookup import Asset, load_assets
from lineway.query.paging import MAX_OFFSET, Page
from lineway.query.replies import ColumnLineage, Graph, GraphNode, Route, TracedLink
from lineway.query.walk import DOWN, UP, Reach, Step, Walk, walk
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)


async def asset_graph(connection: Connection, view: View, asset: Asset, depths: Mapping[int, int], page: Page) -> Graph:
    starts, view.finds_gone_last = [Reach(asset.id, UP), Reach(asset.id, DOWN)], True
    walked = Walk(connection, view, page)
    await walked.go(starts, depths)
    return await _draw(walked, starts, _explored(starts, walked.steps, depths, walked.page))


async def column_graph(
    connection: Connection, path: ColumnPath, asset: Asset, column: str, depths: Mapping[int, int], page: Page
) -> Graph:
    starts = [Reach(asset.id, UP, column), Reach(asset.id, DOWN, column)]
    walked = Walk(connection, path.view, page, path.follow)
    await walked.go(starts, depths)
    return await _draw(walked, starts, set(), path)


async def pipeline_graph(
    connection: Connection, view: View, pipeline: int, depths: Mapping[int, int], page: Page
) -> Graph:
    """Starts from the pipeline's own edges, at depth 0, and from the assets that it uses without an edge."""
    own = await edges_of_pipeline(connection, view, pipeline, page.needed)
    lone = await connection.fetch(_SQL["without_edges"], pipeline, *view.bounds[:2])
    starts = [Reach(edge.source, UP) for edge in own] + [Reach(edge.target, DOWN) for edge in own]
    loners = [Reach(row["asset"], UP if row["reads"] else DOWN) for row in lone]
    walked = Walk(connection, view, page)
    await walked.take(own)
    await walked.go(starts + loners, depths)
    return await _draw(walked, loners, set())


async def shortest_path(connection: Connection, view: View, source: Asset, target: Asset) -> Route:
    """Searches upstream, because a table has few sources and may have thousands of consumers."""
    steps = await walk(connection, view, [Reach(target.id, UP)], {UP: MAX_OFFSET}, MAX_OFFSET, goal=source.id)
    first_out = {step.edge.source: step.edge for step in reversed(steps) if step.edge.source != target.id}
    path, asset = [], source.id
    while edge := first_out.get(asset):
        path.append(edge)
        asset = edge.target
    assets = await load_assets(connection, [source.id, *(edge.target for edge in path)])
    names = {asset.id: asset.fqn for asset in assets.values()}
    return Route([view.show(edge, names, None) for edge in path], not path and len(steps) == MAX_OFFSET)


def _explored(starts: list[Reach], steps: list[Step], depths: Mapping[int, int], page: Page) -> set[Reach]:
    """Gives the places whose edges the walk has all taken, so that Postgres need not be asked for more."""
    whole = steps[-1].depth - 1 if len(steps) > page.end else max(depths.values())
    last = {direction: min(depth, whole) for direction, depth in depths.items()}
    explored = {start for start in starts if last[start.direction] > 0}
    return explored | {step.reached[0] for step in steps if step.depth < last[step.direction]}


async def _draw(
    walked: Walk, starts: Sequence[Reach], explored: Collection[Reach], path: ColumnPath | None = None
) -> Graph:
    """Makes the reply for one page of a walk's steps."""
    view, steps, page = walked.view, walked.steps, walked.page
    depths = {start.asset: 0 for start in starts}
    so_far: dict[EdgeKey, Edge] = {}
    columns: dict[EdgeKey, list[ColumnLineage] | None] = {}
    for number, step in enumerate(steps[: page.end]):
        edge = step.edge
        key = edge.key
        depths.setdefault(step.far, step.depth * step.direction)
        if number >= page.start and (path or key not in so_far):
            earlier = columns.get(key)
            columns[key] = _united(earlier, step.columns or []) if earlier else step.columns
        so_far[key] = edge

    ends = (asset for target, _, source in columns for asset in (source, target))
    ids = list(dict.fromkeys((*(start.asset for start in starts if page.start == 0), *ends)))
    edges_in: dict[int, int] = defaultdict(int)
    edges_out: dict[int, int] = defaultdict(int)
    for target, _, source in so_far:
        edges_in[target] += 1
        edges_out[source] += 1
    counts_in = [-1 if Reach(asset, UP) in explored else edges_in[asset] for asset in ids]
    counts_out = [-1 if Reach(asset, DOWN) in explored else edges_out[asset] for asset in ids]
    on_path = _columns_on_path(starts, steps[: page.end]) if path else {}
    untraced = path.untraced if path else ()
    rows = await assets_with_more(walked.connection, view, ids, counts_in, counts_out)
    for key in columns if view.finds_gone_last and view.gone else ():
        if (edge := so_far[key]).source in view.gone or edge.target in view.gone:
            columns[key] = view.show_columns(edge, view.columns_of(edge))
    names = {row["id"]: row["fqn"] for row in rows}
    nodes = []
    for row in rows:
        asset, more = row["id"], (row["more_upstream"], row["more_downstream"])
        place = row["fqn"], row["kind"], row["service"], depths.get(asset, 0)
        nodes.append(GraphNode(*place, *more, on_path.get(asset), asset in untraced))
    _, cursor = page.cut(steps)
    edges = [view.show(so_far[key], names, each) for key, each in columns.items()]
    pairs = {(source, target) for target, _, source in columns} if path else ()
    # Beyond the cut, another pipeline may pass the same values on raw, so a reply that is cut calls nothing masked.
    trace = [
        TracedLink(names[source], names[target], replace(link, masking=False) if cursor else link)
        for (source, target, _), link in (path.links.items() if path else ())
        if (source, target) in pairs
    ]
    return Graph(nodes, edges, trace, cursor is not None, cursor)


def _united(*lists: list[ColumnLineage]) -> list[ColumnLineage]:
    return list({(each.source, each.target, each.type): each for columns in lists for each in columns}.values())


def _columns_on_path(starts: Sequence[Reach], steps: Sequence[Step]) -> dict[int, list[str]]:
    spellings: dict[int, dict[str, None]] = defaultdict(dict)
    for reach in starts:
        spellings[reach.asset][reach.column or ""] = None
    for step in steps:
        for column in step.columns or ():
            spellings[step.edge.source][column.source] = spellings[step.edge.target][column.target or ""] = None
    return {asset: list(filter(None, names)) for asset, names in spellings.items()}
