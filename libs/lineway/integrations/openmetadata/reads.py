"""The graph around one entity, as OpenMetadata's lineage API gives it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal
from uuid import UUID

from lineway.base.errors import NotFoundError, TooLargeError
from lineway.integrations.openmetadata.entities import ENTITY_TYPES, Payload, Reference
from lineway.integrations.openmetadata.records import SOURCE, ColumnPair, Details, column_lineage, describe, merge_pairs
from lineway.query.edges import Edge, View, edges_of_pipeline
from lineway.query.lookup import Asset, find_asset, find_pipeline, label_key, load_assets
from lineway.query.paging import MAX_COLUMN_EDGES, Page
from lineway.query.runs import sql_of_variants
from lineway.query.walk import DOWN, UP, Reach, Walk
from lineway.rules.naming import fqn
from lineway.rules.naming.ids import fqn_key, name_id
from lineway.store.database import Connection

TypeName = Literal["table", "topic", "container", "dashboard", "pipeline"]
MAX_EDGES = 20_000
_LOW_BITS = (1 << 64) - 1


class LineageEdge(Payload):
    from_entity: str
    to_entity: str
    lineage_details: Details


class EntityLineage(Payload):
    entity: Reference
    nodes: list[Reference]
    upstream_edges: list[LineageEdge]
    downstream_edges: list[LineageEdge]


def reference(entity_type: str, name: str) -> Reference:
    """The id is made from the name. Its first half is the key by which that name is indexed."""
    key = label_key(name) if entity_type == "pipeline" else fqn_key(name)
    entity_id = UUID(int=(key & _LOW_BITS) << 64 | name_id(entity_type, name) & _LOW_BITS)
    short = name.rpartition("/")[2] if entity_type == "container" else fqn.split(name)[-1]
    return Reference(str(entity_id), entity_type, short or name, name)


async def name_of(connection: Connection, entity_type: TypeName, entity_id: UUID) -> str:
    source = "named_pipeline WHERE label_key" if entity_type == "pipeline" else "asset WHERE fqn_key"
    key = int.from_bytes(entity_id.bytes[:8], signed=True)
    for row in await connection.fetch(f"SELECT fqn FROM {source} = $1", key):
        if reference(entity_type, row["fqn"]).id == str(entity_id):
            return str(row["fqn"])
    raise NotFoundError(f"No {entity_type} has the id {entity_id}. Ids are Lineway's own; ask by name to get them.")


async def entity_lineage(
    connection: Connection, entity_type: TypeName, name: str, upstream_depth: int, downstream_depth: int
) -> EntityLineage:
    view, depths = View(columns=True), {UP: upstream_depth, DOWN: downstream_depth}
    edges: dict[int, list[Edge]] = {UP: [], DOWN: []}
    walk = Walk(connection, view, Page(0, MAX_EDGES))
    if entity_type == "pipeline":
        pipeline = await find_pipeline(connection, name)
        entity = reference(
            entity_type, await connection.fetchval("SELECT fqn FROM named_pipeline WHERE id = $1", pipeline)
        )
        # Its own edges are the first step in each direction.
        own = await edges_of_pipeline(connection, view, pipeline, walk.page.needed)
        await walk.take(own)
        edges = {direction: [step.edge for step in walk.steps] if depth else [] for direction, depth in depths.items()}
        starts = [reach for edge in own for reach in (Reach(edge.source, UP), Reach(edge.target, DOWN))]
        depths = {direction: depth - 1 for direction, depth in depths.items()}
    else:
        asset = await find_asset(connection, name)
        entity = _reference_to(asset)
        if entity.type != entity_type:
            raise NotFoundError(f"{name!r} is a {entity.type}, not a {entity_type}")
        starts = [Reach(asset.id, UP), Reach(asset.id, DOWN)]
    for step in await walk.go(starts, depths):
        if step.depth:
            edges[step.direction].append(step.edge)
    every = edges[UP] + edges[DOWN]
    if walk.full:  # The reply has no field that could say it was cut short.
        raise TooLargeError(
            f"That is over {MAX_EDGES:,} edges or {MAX_COLUMN_EDGES:,} column edges; "
            "lower the depth, or use /api/v1/graph"
        )
    assets = await load_assets(connection, {end for edge in every for end in (edge.source, edge.target)})
    nodes = {asset.id: _reference_to(asset) for asset in sorted(assets.values(), key=lambda asset: asset.fqn)}
    queries = await sql_of_variants(connection, {edge.variant for edge in every})
    upstream, downstream = (_merged(edges[direction], view, nodes, queries) for direction in (UP, DOWN))
    return EntityLineage(entity, [node for node in nodes.values() if node != entity], upstream, downstream)


def _reference_to(asset: Asset) -> Reference:
    return reference("dashboard" if asset.kind == "dashboard" else ENTITY_TYPES[asset.kind].name, asset.fqn)


def _merged(
    edges: Iterable[Edge], view: View, nodes: Mapping[int, Reference], queries: Mapping[int, str]
) -> list[LineageEdge]:
    pairs: dict[tuple[int, int], dict[int, Edge]] = defaultdict(dict)
    for edge in edges:
        pairs[edge.source, edge.target][edge.pipeline_id] = edge
    merged = []
    for ends, by_pipeline in pairs.items():
        source, target = (nodes[end] for end in ends)
        # The publisher puts pipelines in the same order.
        writers = sorted(by_pipeline.values(), key=lambda edge: (edge.first_seen, -edge.pipeline_id), reverse=True)
        source_name, target_name = source.fully_qualified_name, target.fully_qualified_name
        column_pairs = [
            ColumnPair(f"{source_name}.{pair.source}", f"{target_name}.{pair.target}", pair.function)
            for pair in merge_pairs(column for edge in writers for column in view.columns_of(edge))
        ]
        details = Details(
            SOURCE,
            describe([fqn.split(edge.pipeline)[-1] for edge in writers]),
            reference("pipeline", writers[0].pipeline),
            queries.get(writers[0].variant),
            column_lineage(column_pairs),
        )
        merged.append(LineageEdge(source.id, target.id, details))
    return merged
